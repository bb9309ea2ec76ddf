"""What the real runtimes produced, against what the commands print."""

import json

import pytest

from tests.cases.sandbox import Sandbox, case_name, load_cases


def assert_fields(box, result, expected):
    found = json.loads(result.stdout)
    assert {name: found[name] for name in expected} == {
        name: box.fill(value) if isinstance(value, str) else value for name, value in expected.items()
    }


@pytest.mark.parametrize("case", load_cases("pizzapi", "keys"), ids=case_name)
def test_pizzapi_key(tmp_path, case):
    assert Sandbox(tmp_path).run("key", "--literal", case["path"]).stdout == case["expect"] + "\n"


@pytest.mark.parametrize("case", load_cases("pizzapi", "inject"), ids=case_name)
def test_pizzapi_memory(tmp_path, case):
    box = Sandbox(tmp_path, case)
    if case["index"] is not None:
        box.write(box.store / "MEMORY.md", case["index"])
    assert_fields(box, box.run("preview", "pizzapi", box.workspace, "--json"), case["expect"])
    assert box.run("preview", "pizzapi", box.workspace).stdout_bytes == case["expect"]["injected"].encode()


@pytest.mark.parametrize("case", load_cases("digitorn"), ids=case_name)
def test_digitorn(tmp_path, case):
    box, expected = Sandbox(tmp_path, case), case["expect"]
    arguments = ["preview", "digitorn", box.root / case["manifest"], "--agent", case["agent"], "--json"]
    if "cwd" in case:
        (box.root / case["cwd"]).mkdir(parents=True, exist_ok=True)
        arguments += ["--daemon-cwd", box.root / case["cwd"]]
    for name, value in case.get("env", {}).items():
        arguments += ["--env", f"{name}={box.fill(value)}"]
    if expected.get("rejected"):
        assert "app.yaml:" in box.run(*arguments, exits=(2,)).stderr
    else:
        source = expected["source"] and f"@ROOT@/{expected['source']}"
        assert_fields(box, box.run(*arguments), expected | {"source": source})


@pytest.mark.parametrize("case", load_cases("digitorn-go"), ids=case_name)
def test_digitorn_go(tmp_path, case):
    box = Sandbox(tmp_path, case)
    options = ["--agent", case["agent"], "--workdir", box.root / case["workdir"], "--json"]
    assert_fields(
        box, box.run("preview", "digitorn-go", box.root / case["manifest"], *options), case["expect"]
    )
