"""JSON and CSV, with one record for each finding."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
Extras = Mapping[str, Sequence[object]]  # Further columns, each with a value for every finding.


def record_of(finding: Finding) -> dict[str, Any]:
    record = {column: getattr(finding, column) for column in _COLUMNS}
    # An agent names its own topic files, so even a path can hold a key.
    return record | {"path": mask(finding.path), "manifests": [mask(path) for path in finding.manifests]}


def _records(findings: Iterable[Finding], more: Extras | None) -> Iterator[dict[str, Any]]:
    for number, finding in enumerate(findings):
        yield record_of(finding) | {name: values[number] for name, values in (more or {}).items()}


def as_json(
    findings: Iterable[Finding],
    problems: Sequence[str] = (),
    more: Extras | None = None,
    excluded: Sequence[str] = (),
) -> str:
    """`problems` say what the audit could not search, and `excluded` which paths the policy left out."""
    report: dict[str, object] = {"findings": list(_records(findings, more))}
    if problems:
        report["problems"] = list(problems)
    if excluded:
        report["excluded"] = [mask(path) for path in excluded]
    return json.dumps(report, indent=2) + "\n"


def as_csv(findings: Iterable[Finding], more: Extras | None = None) -> str:
    columns = (*_COLUMNS, "manifests", *(more or ()))
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    for record in _records(findings, more):
        record["manifests"] = "; ".join(record["manifests"])
        writer.writerow(_cell(record[column]) for column in columns)
    return output.getvalue()


def _cell(value: object) -> str:
    text = "" if value is None else visible(str(value))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
