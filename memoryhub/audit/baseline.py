"""Findings that a team has accepted, so that only new ones fail."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence

from memoryhub.audit.finding import Finding
from memoryhub.audit.secrets import mask
from memoryhub.files.errors import HubError
from memoryhub.files.paths import is_within
from memoryhub.runtimes.workspace import Workspace

_VERSION = 1
Baseline = frozenset[tuple[str, str]]  # A project's label, and a fingerprint.


def labels_of(workspaces: Iterable[Workspace], folders: Sequence[str], baseline_path: str) -> dict[str, str]:
    """By key, a name for each project that outlives a move of the checkout, which the key does not.

    It is the way to the project from the one that holds the baseline. A baseline kept in no project
    does not move with them, and then it is the way from the audited folder.
    """
    roots = {workspace.key: workspace.root for workspace in workspaces if workspace.root}
    holders = [root for root in roots.values() if is_within(baseline_path, root)]
    top = max(holders, key=len, default=os.path.commonpath([*folders, *roots.values()]))
    return {key: os.path.relpath(root, top) for key, root in roots.items()}


def dump_baseline(found: Iterable[tuple[Workspace, Finding]], labels: Mapping[str, str]) -> str:
    """Sorted and without line numbers, so that it changes only when the findings do."""
    entries = sorted(
        {
            (labels[workspace.key], _name(workspace, finding.path), finding.rule, finding.fingerprint)
            for workspace, finding in found
        }
    )
    records = [dict(zip(("project", "path", "rule", "fingerprint"), e, strict=True)) for e in entries]
    return json.dumps({"version": _VERSION, "findings": records}, indent=2) + "\n"


def parse_baseline(path: str, data: bytes) -> Baseline:
    try:
        content = json.loads(data)
        if content["version"] == _VERSION:
            return frozenset((entry["project"], entry["fingerprint"]) for entry in content["findings"])
    except json.JSONDecodeError as error:
        # Writing it anew would accept every new finding, so a slip or a merge conflict is pointed out.
        raise HubError(
            f"{path} is not a baseline: line {error.lineno} is not valid JSON. "
            "Correct it, or write one with --write-baseline."
        ) from None
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise HubError(f"{path} is not a baseline. Write one with --write-baseline.")


def _name(workspace: Workspace, path: str) -> str:
    name = workspace.name_of(path)
    return mask(f"outside/{os.path.basename(path)}" if name.startswith("outside") else name)
