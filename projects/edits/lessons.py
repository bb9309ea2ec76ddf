"""The looks on which lessons are promoted and stores are seeded."""

from collections.abc import Collection
from dataclasses import replace

from memoryhub.files.overlay import Overlay
from projects.checkouts import pending
from projects.checkouts.looking import Look


def counting(look: Look, runtimes: Collection[str]) -> Look:
    """With these runtimes in use too: a newcomer has no store yet, and a repository shows no sign of one."""
    if all(look.survey.reader(runtime) for runtime in runtimes):
        return look
    workspace = replace(look.workspace, counted=tuple(sorted({*look.workspace.counted, *runtimes})))
    return replace(look, survey=replace(look.survey, workspace=workspace)).with_drafts({})


def with_waiting(look: Look) -> Look:
    """With the edits that wait for a sync or a merge. Plan on it, and apply the plan to `look`."""
    if not (drafts := pending.awaited(look)):
        return look
    return replace(look.with_drafts(drafts), disk=Overlay(look.disk, drafts))
