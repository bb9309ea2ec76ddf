"""A checkout as the planner of standards sees it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache

from memoryhub.curation.standards import Drafts, Ground
from memoryhub.files.git.repository import Repository
from memoryhub.files.git.running import GitError
from memoryhub.files.overlay import Overlay
from memoryhub.files.recording import Recording
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.survey import Survey, open_document, survey
from memoryhub.sync.writable import plain_path
from projects.checkouts.looking import Look
from projects.checkouts.work_tree import names_in_git


def ground_of(
    look: Look,
    runtimes: tuple[str, ...],
    laid_over: Drafts | None = None,
    locks: Mapping[str, str] | None = None,
) -> Ground:
    """`locks` has a reason, by path, to leave a file alone that could be written."""
    names = look.checkout.held_blocks.values_list("name", flat=True)
    remembered = {path for name in names if (path := plain_path(look.workspace, name))}

    def surveyor(drafts: Drafts, counted: tuple[str, ...], start: str | None) -> Survey:
        drafts = {**(laid_over or {}), **drafts}
        absent = [runtime for runtime in counted if not look.survey.reader(runtime)]
        if not (drafts or absent or start):
            # A copy, since a lock must not show on the look's own documents.
            found = replace(look.survey, documents={p: replace(d) for p, d in look.survey.documents.items()})
        else:
            workspace = replace(look.workspace, counted=(*look.workspace.counted, *counted))
            found = survey(
                Overlay(Recording(look.disk), drafts), workspace, look.folders.bounds, look.given, start=start
            )
        for path in remembered - found.documents.keys():
            if (idle := open_document(found.source, path, Kind.INSTRUCTIONS, "")) and idle.file:
                found.documents[path] = idle
        look.backend.lock_documents(found)
        for document in found.documents.values():
            if document.loads and is_protected(document.real_path):
                document.lock = "It is read-only."
            document.lock = (locks or {}).get(document.real_path) or document.lock
        return found

    @cache
    def is_protected(real_path: str) -> bool:
        return look.backend.is_write_protected(look, real_path)

    def ignored(paths: Collection[str]) -> list[str]:
        root, names = names_in_git(look, paths)
        try:
            found = Repository(root).ignored(set(names.values()))
        except GitError:
            return []
        return [path for path, name in names.items() if name in found]

    return Ground(surveyor, runtimes, ignored)
