"""SARIF 2.1.0, for code scanning."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote

from memoryhub import __version__
from memoryhub.audit.catalog import RULES, explanation
from memoryhub.audit.finding import Finding
from memoryhub.audit.reporters.records import Extras
from memoryhub.audit.secrets import mask
from memoryhub.files.paths import is_within

_BY_STATE: dict[object, dict[str, object]] = {
    **{state: {"suppressions": [{"kind": "external", "status": "accepted"}]} for state in ("waived", "off")},
    "closed": {"baselineState": "absent"},
}


def as_sarif(
    findings: Iterable[Finding],
    roots: Sequence[str],
    problems: Sequence[str] = (),
    more: Extras | None = None,
) -> str:
    """Each path is relative to the nearest of `roots`; one outside them all, to its own folder."""
    bases = {root: "SRCROOT" if n == 0 else f"SRCROOT{n + 1}" for n, root in enumerate(dict.fromkeys(roots))}
    used: dict[str, str] = {}
    order = {rule: index for index, rule in enumerate(RULES)}
    results = []
    seen: Counter[tuple[str, str]] = Counter()
    for number, finding in enumerate(findings):
        extras = {name: values[number] for name, values in (more or {}).items()}
        above = [root for root in bases if is_within(finding.path, root)]
        base = max(above, key=len, default=os.path.dirname(finding.path))
        used.setdefault(base, bases.get(base) or f"FOLDER{len(used) + 1}")
        relative = os.path.relpath(finding.path, base)
        place: dict[str, Any] = {"artifactLocation": {"uri": _uri(relative), "uriBaseId": used[base]}}
        if finding.line:
            place["region"] = {"startLine": finding.line}
        decoded = f" It reads: {finding.decoded}" if finding.decoded else ""
        seen[finding.path, finding.fingerprint] += 1
        # GitHub follows an alert by this one alone. A hash of the line could give a secret away.
        line_hash = f"{finding.fingerprint}:{seen[finding.path, finding.fingerprint]}"
        results.append(
            {
                "ruleId": finding.rule,
                "ruleIndex": order[finding.rule],
                "level": finding.severity,
                "message": {"text": _plain(f"{finding.message} {finding.fix}{decoded}")},
                "locations": [{"physicalLocation": place}],
                "partialFingerprints": {
                    "memoryhub/v1": finding.fingerprint,
                    "primaryLocationLineHash": line_hash,
                },
                "properties": {"project": finding.project, "reach": finding.reach, **extras},
                **_BY_STATE.get(extras.get("state"), {}),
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
    """In a SARIF message, brackets make a link and braces a placeholder. Anyone may have written the text."""
    escaped = re.sub(r"(\\*)([][]?)", lambda m: f"{m[1] * 2}\\{m[2]}" if m[2] else m[0], text)
    return escaped.replace("{", "{{").replace("}", "}}")
