"""The report for programs."""

import json
from typing import Any

from memoryhub.audit.reporters.records import record_of
from memoryhub.curation.prompt_diff.difference import Difference, FileChange, Patch, PromptChange
from memoryhub.curation.prompt_diff.wording import title_of


def as_json(difference: Difference) -> str:
    report = {
        "prompts": [_prompt(change) for change in difference.prompts if change.patch.lines],
        # A project's key is made from the path of this clone.
        "findings": [
            {name: value for name, value in record_of(finding).items() if name != "project"}
            for finding in difference.findings
        ],
        "facts": [
            {"path": fact.path, "line": fact.line, "kind": fact.kind, "sentence": fact.sentence}
            for fact in difference.facts
        ],
        "other_effects": [_prompt(change) for change in difference.prompts if not change.patch.lines],
        "files": list(map(_file, difference.files)),
        "compared": difference.compared,
        "unknowns": difference.unknowns,
        "notes": difference.notes,
    }
    return json.dumps(report, indent=2) + "\n"


def _prompt(change: PromptChange) -> dict[str, Any]:
    return {
        "runtime": change.runtime,
        "reader": change.reader,
        "manifest": change.manifest,
        "agent": change.agent or None,
        "folder": change.folder or None,
        "status": change.status,
        **_patch(title_of(change), change.patch),
        "files": [file._asdict() for file in change.files],
        "past_cut": [line._asdict() for line in change.past_cut],
        "notes": change.notes,
        "exact": not change.unknowns,
        "unknowns": change.unknowns,
        "assumptions": change.assumptions,
    }


def _file(change: FileChange) -> dict[str, Any]:
    return {"path": change.path, "status": change.status, "notes": change.notes} | _patch(
        change.path, change.patch
    )


def _patch(name: str, patch: Patch) -> dict[str, Any]:
    lines = [f"--- before/{name}", f"+++ after/{name}", *patch.lines] if patch.lines else []
    return {"diff": "".join(f"{line}\n" for line in lines), "gained": patch.gained, "lost": patch.lost}
