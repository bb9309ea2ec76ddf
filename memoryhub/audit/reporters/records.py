"""JSON and CSV, with one record for each finding."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

from memoryhub.audit.finding import Finding
from memoryhub.audit.secrets import mask
from memoryhub.audit.visible import visible

_COLUMNS = (
    "rule",
    "severity",
    "project",
    "path",
    "line",
    "reach",
    "message",
    "fix",
    "fingerprint",
    "decoded",
)
# Spreadsheets also take the full-width forms for the start of a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def record_of(finding: Finding) -> dict[str, Any]:
    record = {column: getattr(finding, column) for column in _COLUMNS}
    # An agent names its own topic files, so even a path can hold a key.
    return record | {"path": mask(finding.path), "manifests": [mask(path) for path in finding.manifests]}


def as_json(findings: Iterable[Finding], problems: Sequence[str] = ()) -> str:
    """`problems` say what the audit could not search."""
    report: dict[str, object] = {"findings": list(map(record_of, findings))}
    if problems:
        report["problems"] = list(problems)
    return json.dumps(report, indent=2) + "\n"


def as_csv(findings: Iterable[Finding]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    for record in map(record_of, findings):
        writer.writerow(_cell(record[column]) for column in _COLUMNS)
    return output.getvalue()


def _cell(value: object) -> str:
    text = "" if value is None else visible(str(value))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
