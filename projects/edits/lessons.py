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
    paths = filter(
        None, map(look.workspace.path_of, pending.waiting(look.checkout).values_list("name", flat=True))
    )
    if not (drafts := {path: look.backend.text_now(look, path) for path in set(paths)}):
        return look
    return replace(look.with_drafts(drafts), disk=Overlay(look.disk, drafts))
