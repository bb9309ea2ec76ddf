"""How `preview` tells of a prompt's files: as a list for people, and as JSON."""

import os
from collections.abc import Iterator
from typing import Any

from memoryhub.audit.hit import counted
from memoryhub.files.paths import is_within, printable
from memoryhub.runtimes.adapter import Reader, Scope
from memoryhub.runtimes.flaws import FlawKind
from memoryhub.runtimes.outline import Node, Outline, outline_of
from memoryhub.runtimes.prompt import Budget, Candidate, Cut, Fate, Prompt
from memoryhub.runtimes.sizes import size_of


def as_fields(prompt: Prompt) -> dict[str, Any]:
    """They have the names that the API's previews use."""
    return {
        "files": [file._asdict() for file in prompt.files],
        "assumptions": prompt.assumptions,
        "budgets": [budget._asdict() for budget in prompt.budgets],
        "candidates": [
            {
                "path": printable(each.path),
                "fate": each.fate,
                "reason": printable(each.reason),
                "cut_line": each.cut.line if each.cut else None,
                "imported_by": printable(each.imported_at.path) if each.imported_at else None,
            }
            for each in prompt.candidates
        ],
    }


def as_lines(prompt: Prompt, scope: Scope) -> Iterator[str]:
    outline = _outline(prompt, scope)
    yield "At the start" if outline.first else "At the start: no file"
    yield from (_line(node, scope) for node in outline.first)
    for title, nodes in (("Later", outline.later), ("Not loaded", outline.skipped)):
        if nodes:
            yield from ("", title, *(_line(node, scope) for node in nodes))
    yield ""
    for budget in prompt.budgets:
        names = (_short(each.path, scope) for each in prompt.candidates if budget in each.budgets)
        yield f"{_meter(budget)}: {', '.join(names)}"
    size = size_of(prompt)
    total = counted(size.bytes, "byte") if size.is_complete else f"At least {counted(size.bytes, 'byte')}"
    yield f"{total} in all, an estimated {counted(size.tokens, 'token')}."


def lists_some(prompt: Prompt, scope: Scope) -> bool:
    outline = _outline(prompt, scope)
    return bool(outline.first or outline.later or outline.skipped)


def _outline(prompt: Prompt, scope: Scope) -> Outline:
    """With other agents' instructions in the start folder and above, which people expect to load."""
    resolve = scope.source.resolve
    known = {resolve(each.path) for each in prompt.candidates if os.path.isabs(each.path)}
    ignored = [
        Candidate(path, Fate.PASSED, "is not a file that this session looks for")
        for path in scope.workspace.files
        if path.endswith(".md") and is_within(scope.cwd or "/", os.path.dirname(path))
        if resolve(path) not in known
    ]
    return outline_of([*prompt.candidates, *ignored], resolve)


def cuts_in(prompt: Prompt, scope: Scope) -> Iterator[str]:
    for each in prompt.candidates:
        if each.cut and each.fate is not Fate.LATER:
            yield f"{_short(each.path, scope)} loses {_lost(each.cut)}."


def ignored_settings(reader: Reader, scope: Scope) -> Iterator[str]:
    for flaw in reader.flaws:
        if flaw.kind is FlawKind.IGNORED_SETTING:
            line = f":{flaw.where.line}" if flaw.where.line else ""
            yield f"{_short(flaw.where.path, scope)}{line}: {flaw.message}"


def _line(node: Node, scope: Scope) -> str:
    candidate, reason = node.candidate, node.candidate.reason
    if at := candidate.imported_at:
        where = f"imported at {_short(at.path, scope)}:{at.line or 1}"
        reason = f"is {where}" if reason.startswith("is imported") else f"{reason} ({where})"
    mark = _mark(candidate, is_import=node.depth > 0)
    return f"{'  ' * (node.depth + 1)}{_short(candidate.path, scope)} {reason}{mark}"


def _mark(candidate: Candidate, *, is_import: bool) -> str:
    if candidate.cut:
        return f"  [cut: loses {_lost(candidate.cut)}]"
    if candidate.fate is Fate.UNKNOWN:
        return "  [unknown]"
    return "  [not loaded]" if is_import and candidate.fate is Fate.PASSED else ""


def _lost(cut: Cut) -> str:
    first, last = cut.line, max(cut.lines.stop - 1, cut.line)
    lines = f"line {first:,}" if first == last else f"lines {first:,} to {last:,}"
    return f"part of {lines}" if first == last and cut.column else lines


def _meter(budget: Budget) -> str:
    level = ", over the limit" if budget.over else ", near the limit" if budget.near else ""
    return f"{budget.used:,} of {budget.limit:,} {budget.unit}{level}"


def _short(path: str, scope: Scope) -> str:
    if not os.path.isabs(path):
        return path
    for folder, prefix in ((scope.workspace.root, ""), (os.path.expanduser("~"), "~/")):
        if folder and folder != "/" and is_within(path, folder):
            return prefix + os.path.relpath(path, folder)
    return path
