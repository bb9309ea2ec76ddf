"""The model-labelled cases, through the command line."""

import json

import pytest

from tests.cases.sandbox import Sandbox, case_name, load_cases


@pytest.mark.parametrize(
    "case",
    [*load_cases("audit"), *load_cases("audit-digitorn", "audit"), *load_cases("audit-agents", "audit")],
    ids=case_name,
)
def test_case(tmp_path, case):
    box = Sandbox(tmp_path, case)
    result = box.run("audit", box.workspace, "--format", "json", exits=(0, 1))
    findings = json.loads(result.stdout)["findings"]
    for wanted in case["expect"]:
        if "path" in wanted:
            wanted = {**wanted, "path": str(box.root / box.fill(wanted["path"]))}
        assert any(wanted.items() <= finding.items() for finding in findings), findings
    for finding in findings:
        assert finding["project"] == box.store.name
        assert all(finding[field] for field in ("message", "fix", "fingerprint"))
        assert finding["rule"] not in case.get("absent", ())
        assert case["expect"] or finding["severity"] == "note"
    assert result.exit_code == any(finding["severity"] == "error" for finding in findings)
    assert not [secret for secret in box.secrets if secret in result.output]
