import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cases import sandbox
from tests.cases.sandbox import Sandbox, case_name

CASES = json.loads(Path(sandbox.__file__).with_name("pizzapi.json").read_text("utf-8"))["tools"]
EDITED = [{"edited": "MEMORY.md"}]
NO_TOPIC = {"error": "detail needs a topic to be saved in; nothing was saved"}

# For each recorded bug, what the user meant: the results, and the store afterwards.
MEANT = {
    "save-glues-onto-unterminated-line": (
        [{"saved": True, "cap": {"lines": 5, "bytes": 30, "overLimit": False, "nearLimit": False}}],
        {"MEMORY.md": "# Project Memory\n\n- old\n- new\n"},
    ),
    "save-detail-without-topic": ([NO_TOPIC, NO_TOPIC], {}),
    "save-topic-named-memory": (
        [{"error": "MEMORY.md is the index, so detail needs another topic; nothing was saved"}],
        {},
    ),
    "edit-dollar-ampersand": (EDITED, {"MEMORY.md": "- use s/x/$&/ here\n"}),
    "edit-dollar-dollar": (EDITED, {"MEMORY.md": "- pid echo $$\n"}),
    "edit-dollar-backtick": (EDITED, {"MEMORY.md": "- first\n- regex `^a$`\n- last\n"}),
    "edit-dollar-quote": (EDITED, {"MEMORY.md": "- first\n- IFS=$'\\n'\n- last\n"}),
    "recap-containing-heading": (
        [{"saved": True}, {"recap": "done A\n## Next\ndo B"}],
        {"recaps.md": "\n## @NOW@\ndone A\n ## Next\ndo B\n"},
    ),
}


@pytest.mark.parametrize("case", CASES, ids=case_name)
def test_recorded_case(tmp_path, case):
    box, expect = Sandbox(tmp_path, case), case["expect"]
    results, after = MEANT[case["name"]] if "upstream_bug" in case else (expect["results"], expect["after"])

    def general(data):
        text = data.decode().replace(str(box.store), "@DIR@")
        return re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", "@NOW@", text)

    for name, text in case["before"].items():
        box.write(box.store / name, {"text": text})
    for call, want in zip(case["calls"], results, strict=True):
        options = ("--workspace", box.workspace, "--args", json.dumps(call["args"]))
        done = box.run("tool", call["tool"], *options, exits=(int("error" in want),))
        assert json.loads(general(done.stdout_bytes)) == want
    assert {path.name: general(path.read_bytes()) for path in box.store.glob("*")} == after


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["forget"], "memory_save"),
        (["recap", "--args", "{"], "not JSON"),
        (["recap", "--args", "[" * 100_000], "not JSON"),
        (["memory_list", "--workspace", "nowhere"], "does not exist"),
        (["memory_append", "--args", json.dumps({"topic": "x" * 300, "text": "a"})], "name"),
    ],
)
def test_what_cannot_be_done_exits_2(tmp_path, arguments, message):
    done = Sandbox(tmp_path).run("tool", *arguments, exits=(2,))
    assert message in done.stderr
    assert done.stdout == ""


def test_it_reads_stdin_and_loads_nothing_heavy(tmp_path):
    box = Sandbox(tmp_path)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "memoryhub", "tool", "recap", "--args", "-"],
        input='{"summary": "é"}'.encode(),
        env={"HOME": str(box.home)},
        cwd=box.workspace,
        capture_output=True,
        check=True,
    )
    assert done.stdout == b'{"saved":true}\n'
    assert (box.store / "recaps.md").read_bytes().endswith("\né\n".encode())
    assert not re.search(rb"\| +(django|mcp|yaml|rich|sqlite3)\b", done.stderr)
    assert [path.name for path in box.home.iterdir()] == [".pizzapi"]
