"""A machine's workspaces as its own disk shows them, and as a hub does that has only their snapshots."""

import os
from dataclasses import replace
from unittest import mock

from memoryhub.audit.engine import audit
from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk
from memoryhub.runtimes.discovery import discover
from memoryhub.runtimes.homes import with_own_homes
from memoryhub.runtimes.prompt import text_of
from memoryhub.runtimes.survey import survey
from memoryhub.sync.capturing import capture
from memoryhub.sync.snapshot import Layout, Snapshot

AGENTS = ("claude-code", "codex", "gemini")


def living_in(home):
    return mock.patch.dict(os.environ, {"HOME": str(home)})


def captured(home, *folders):
    with living_in(home):
        homes = with_own_homes(Disk(), {})
        found = discover(Disk(), map(str, folders), homes["store"], Bounds(), other_homes=homes)
        return [capture(workspace, Bounds()) for workspace in found.workspaces]


def on_the_wire(taken):
    return taken.layout.model_dump_json().encode() + b"".join(taken.contents.values())


def as_discovered(taken):
    return replace(taken.layout.workspace, unsent_secrets=())


def on_the_machine(taken, home, counted=(), start=None):
    with living_in(home):
        return _answers(Disk(), as_discovered(taken), counted, start)


def on_the_hub(taken, counted=(), start=None):
    layout = Layout.model_validate_json(taken.layout.model_dump_json(exclude_defaults=True))
    with living_in("/srv/hub"):
        return _answers(Snapshot(layout, taken.contents), layout.workspace, counted, start)


def _answers(source, workspace, counted, start):
    surveyed = survey(source, replace(workspace, counted=counted), Bounds(), start=start)
    prompts = {reader.runtime.id: reader.main_prompt for reader in surveyed.sessions if reader.prompts}
    return {
        "prompts": {runtime: text_of(prompt.whole) for runtime, prompt in prompts.items()},
        "doubts": {runtime: (prompt.unknowns, prompt.assumptions) for runtime, prompt in prompts.items()},
        "fates": [(r.runtime.id, c.path, c.fate, c.reason, c.cut) for r, c in surveyed.candidates()],
        "errors": [str(reader.error) for reader in surveyed.readers],
        "files": [(path, each.text, each.reach) for path, each in surveyed.documents.items()],
        "findings": [] if start else audit(surveyed),
    }
