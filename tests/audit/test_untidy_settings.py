"""The policy file and the baseline, as people save them."""

from unicodedata import normalize

import pytest

from memoryhub.audit.baseline import parse_baseline
from memoryhub.audit.policy import Policy
from memoryhub.audit.policy_file import parse_policy
from memoryhub.files.errors import HubError
from memoryhub.runtimes.workspace import Workspace

BASELINE = '{"version": 1,\r\n"findings": [{"project": "café", "fingerprint": "ab"}]}\r\n'


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("on_disk", ["NFC", "NFD"])
def test_a_policy_finds_a_folder_with_an_accent(codec, on_disk):
    policy = parse_policy("p", '[projects."café"]\r\nsecret = "off"'.encode(codec))
    workspace = Workspace("key", "/home", normalize(on_disk, "/code/café"))
    assert policy.policy_for(workspace) == Policy({"secret": None})


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_a_baseline_is_read_as_windows_saves_it(codec):
    assert parse_baseline("b", BASELINE.encode(codec)) == {("café", "ab")}


def test_a_merge_conflict_in_a_baseline_is_named_by_its_line():
    with pytest.raises(HubError, match="line 2 is not valid JSON"):
        parse_baseline("b", BASELINE.replace("\n", "\n<<<<<<< HEAD\n", 1).encode())
