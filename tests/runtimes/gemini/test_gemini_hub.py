"""`make conformance` checks the command line. A hub reads less, and must agree wherever it says "exact"."""

import json
from dataclasses import replace

from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk
from memoryhub.runtimes.survey import survey
from tests.cases.sandbox import Sandbox
from tests.conformance.gemini_cases import random_cases
from tests.runtimes.gemini.helpers import gemini


def _is_read_by_a_hub(name, spec):
    is_record = name.endswith((".json", ".project_root"))
    return name.startswith(("ws/", "home/.gemini/tmp/")) or is_record or "dir" in spec


def test_exact_preview_on_a_hub_is_that_of_the_command_line(tmp_path_factory):
    compared = 0
    for case in random_cases(seed=0, count=110):
        files = {name: spec for name, spec in case["files"].items() if _is_read_by_a_hub(name, spec)}
        box = Sandbox(tmp_path_factory.mktemp("case"), {"files": files})
        start = str(box.root / case["cwd"])
        for workspace in (each for each in gemini.workspaces(box) if each.root == str(box.workspace)):
            surveyed = survey(Disk(), replace(workspace, counted=("gemini",)), Bounds(), start=start)
            prompt = surveyed.reader("gemini").main_prompt
            if prompt.exact and not any("has trusted" in each for each in prompt.assumptions):
                printed = json.loads(box.run("preview", "gemini", start, "--json").stdout)
                assert prompt.text == printed["injected"], case["name"]
                compared += 1
    assert compared > 20
