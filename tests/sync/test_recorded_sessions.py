"""Each recorded case of Claude Code, Codex and Gemini gives a hub what it gives the machine."""

import pytest

from memoryhub.sync.asking import start_folders
from tests.cases.sandbox import Sandbox, case_name, load_cases
from tests.sync.sessions import AGENTS, captured, on_the_hub, on_the_machine

CASES = [
    *(case for agent in AGENTS for case in load_cases(agent, agent)),
    *load_cases("claude-code", "claude-any-order"),
    *load_cases("audit-agents", "audit"),
]


@pytest.mark.parametrize("case", CASES, ids=case_name)
def test_a_hub_sees_what_the_machine_does(tmp_path, case):
    box = Sandbox(tmp_path, case)
    for taken in captured(box.home, box.root):
        for counted in ((), AGENTS):
            assert on_the_hub(taken, counted) == on_the_machine(taken, box.home, counted)
        for start in start_folders(taken.layout.workspace):
            assert on_the_hub(taken, AGENTS, start) == on_the_machine(taken, box.home, AGENTS, start)
