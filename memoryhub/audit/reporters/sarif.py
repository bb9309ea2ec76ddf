"""SARIF 2.1.0, for code scanning."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote

from memoryhub import __version__
from memoryhub.audit.catalog import RULES, explanation
from memoryhub.audit.finding import Finding
from memoryhub.audit.secrets import mask
from memoryhub.files.paths import is_within


def as_sarif(findings: Iterable[Finding], roots: Sequence[str], problems: Sequence[str] = ()) -> str:
    """Each path is relative to the nearest of `roots`; one outside them all, to its own folder."""
    bases = {root: "SRCROOT" if n == 0 else f"SRCROOT{n + 1}" for n, root in enumerate(dict.fromkeys(roots))}
    used: dict[str, str] = {}
    order = {rule: index for index, rule in enumerate(RULES)}
    results = []
    for finding in findings:
        above = [root for root in bases if is_within(finding.path, root)]
        base = max(above, key=len, default=os.path.dirname(finding.path))
        used.setdefault(base, bases.get(base) or f"FOLDER{len(used) + 1}")
        relative = os.path.relpath(finding.path, base)
        place: dict[str, Any] = {"artifactLocation": {"uri": _uri(relative), "uriBaseId": used[base]}}
        if finding.line:
            place["region"] = {"startLine": finding.line}
        decoded = f" It reads: {finding.decoded}" if finding.decoded else ""
        results.append(
            {
                "ruleId": finding.rule,
                "ruleIndex": order[finding.rule],
                "level": finding.severity,
                "message": {"text": _plain(f"{finding.message} {finding.fix}{decoded}")},
                "locations": [{"physicalLocation": place}],
                "partialFingerprints": {"memoryhub/v1": finding.fingerprint},
                "properties": {"project": finding.project, "reach": finding.reach},
            }
        )
    notices = [{"level": "error", "message": {"text": _plain(problem)}} for problem in problems]
    run = {
        "tool": {"driver": {"name": "MemoryHub", "version": __version__, "rules": list(map(_rule, RULES))}},
        "invocations": [{"executionSuccessful": not problems, "toolExecutionNotifications": notices}],
        "originalUriBaseIds": {
            name: {"uri": f"file://{_uri(base.rstrip('/'))}/"} for base, name in used.items()
        },
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule_id: str) -> dict[str, Any]:
    rule, text = RULES[rule_id], explanation(rule_id)
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": " ".join(text.partition("\n\n")[0].split())},
        "help": {"text": text, "markdown": text},
        "defaultConfiguration": {"level": rule.severity},
    }


def _uri(path: str) -> str:
    return quote(os.fsencode(mask(path)))


def _plain(text: str) -> str:
    """In a SARIF message, brackets make a link. Messages quote text that anyone may have written."""
    return text.replace("[", "\\[").replace("]", "\\]")
