"""What the release sent, against what `preview` prints."""

import pytest

from tests.cases.sandbox import Sandbox, case_name, load_cases
from tests.runtimes.codex.helpers import codex


@pytest.mark.parametrize("case", load_cases("codex", "codex"), ids=case_name)
def test_preview_is_what_the_release_sent(tmp_path, case):
    box = Sandbox(tmp_path, case)
    found = codex.preview(box, case["cwd"])
    assert found["injected"] == box.fill(case["expect"]["injected"])
    assert found["exact"]
    assert all(file["text"] in found["injected"] for file in found["files"])
