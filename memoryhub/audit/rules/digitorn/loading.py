"""Rules on memory that lies where no app looks, or that no app should load."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

from memoryhub.audit.declaring import rule, widens
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import WHO, Hit, listing
from memoryhub.audit.rules.attempts import attempts_of, hit_by_name
from memoryhub.audit.rules.digitorn.apps import exposure, memory_value, python_apps, uses_root
from memoryhub.audit.rules.loading import unloaded_memory
from memoryhub.files.errors import Unreadable
from memoryhub.files.paths import is_within
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.digitorn import MEMORY_FILE
from memoryhub.runtimes.digitorn.adapter import RULES_FOLDER
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.digitorn.memory import APPS_FOLDER, Basis
from memoryhub.runtimes.prompt import Fate, Role
from memoryhub.runtimes.survey import Document, Reach, Survey

_DEVELOPER_NOTES = ("claude.md", "claude.local.md", "readme.md")


def _app_id_of(path: str) -> str | None:
    """The `<id>` in `.digitorn/apps/<id>/.digitorn.md`."""
    above, name = os.path.split(os.path.dirname(path))
    return name if above.endswith(f"/{APPS_FOLDER}") else None


def _unsought(survey: Survey) -> list[Document]:
    """Memory files where no app looks. None while some app might, for all that is known."""
    if any(reader.error for reader in survey.readers):
        return []
    if any(app.root.path is None and uses_root(app) for app in python_apps(survey)):
        return []
    return [
        document
        for document in survey.documents.values()
        if document.kind is Kind.DIGITORN and document.text.strip() and not document.uses
    ]


@widens(unloaded_memory)
def unsought_memory(survey: Survey) -> Iterator[Hit]:
    automatic = [app for app in python_apps(survey) if memory_value(app) == "auto"]
    for document in _unsought(survey):
        folder = os.path.dirname(document.path)
        if (app_id := _app_id_of(document.path)) is not None:
            apps = [app for app in automatic if app.name == app_id]
        else:
            apps = [app for app in automatic if is_within(app.manifest.folder, folder)]
            # Beside an app that pins another file or has memory off, it is unused on purpose.
            if not apps and not any(app.manifest.folder == folder for app in survey.readers_of(App)):
                apps = automatic
        if apps:
            roots = listing(survey.workspace.short(app.root.path or "") for app in apps)
            roots = "the workspace root" if roots == "." else roots
            by_default = all(app.root.basis is Basis.MANIFEST for app in apps)
            cause = " With no workdir, an app looks only in its manifest's folder." if by_default else ""
            yield Hit(
                document.path,
                None,
                f"No app loads this file: the memory of {WHO} comes from {roots}.{cause}",
                "Move the file there, or set runtime.workdir to the absolute path of its own root.",
                reach=Reach.UNLOADED,
                readers=tuple(apps),
            )


@rule("unknown-app", Severity.WARNING, title="A memory folder matches no app")
def unknown_app(survey: Survey) -> Iterator[Hit]:
    ids = sorted({app.name for app in survey.readers_of(App)})
    for document in _unsought(survey):
        app_id = _app_id_of(document.path)
        if app_id is None or app_id in ids:
            continue
        by_lower_case = {known.lower(): known for known in ids}
        if nearest := get_close_matches(app_id.lower(), by_lower_case, n=1, cutoff=0.5):
            fix = f"Did you mean {by_lower_case[nearest[0]]}? Rename the folder to the app's id."
        else:
            fix = f"Rename the folder to an app's id ({listing(ids)}), or delete it."
        yield Hit(
            document.path,
            None,
            f"No manifest in the project has the app_id {app_id}, so nothing here loads this file.",
            fix
            if ids
            else "If the app's manifest is kept elsewhere, check that its workdir is this project.",
            reach=Reach.UNLOADED,
            severity=None if ids else Severity.NOTE,
        )


@rule("shadowed-memory", Severity.NOTE, title="An app's own file replaces the shared one")
def shadowed_memory(survey: Survey) -> Iterator[Hit]:
    for app in python_apps(survey):
        tried = [candidate for candidate in app.candidates if candidate.role is Role.MEMORY]
        if len(tried) != 2 or tried[0].fate is not Fate.LOADED:
            continue
        own, shared = (survey.document_at(candidate.path) for candidate in tried)
        if own and shared and shared.text.strip() and own.real_path != shared.real_path:
            yield Hit(
                shared.path,
                None,
                f"This file does not load for {WHO}: an app's own file in {APPS_FOLDER} replaces it, "
                "and the two are not merged.",
                f"Copy what each app needs from this {MEMORY_FILE} into its own.",
                reach=shared.reach,
                readers=(app,),
            )


@rule("ignored-rules-folder", Severity.WARNING, title="Nothing loads .digitorn/rules")
def ignored_rules_folder(survey: Survey) -> Iterator[Hit]:
    apps = survey.readers_of(App)
    roots = [survey.workspace.root, *(app.manifest.folder for app in apps), *(app.root.path for app in apps)]
    # A pin or a Go section can name one of these files, and then it does load.
    loaded = {survey.source.resolve(c.path) for _, c in survey.candidates() if c.loads or c.cut}
    for root in dict.fromkeys(filter(None, roots)):
        folder = os.path.normpath(os.path.join(root, RULES_FOLDER))
        if idle := sorted(
            path for path in _files_in(survey, folder) if survey.source.resolve(path) not in loaded
        ):
            names = [os.path.relpath(path, folder) for path in idle]
            yield Hit(
                folder,
                None,
                f"Digitorn never reads this folder, so no agent gets {listing(names)}.",
                f"Move the rules into {MEMORY_FILE}.",
                evidence="\n".join(names),
                reach=Reach.UNLOADED,
            )


def _files_in(survey: Survey, top: str) -> Iterator[str]:
    folders = [top]
    while folders:
        folder = folders.pop()
        with suppress(Unreadable):
            for entry in survey.source.list(folder):
                if entry.is_folder:
                    folders.append(os.path.join(folder, entry.name))
                elif not entry.name.startswith("."):
                    yield os.path.join(folder, entry.name)


@rule("developer-notes-loaded", Severity.WARNING, title="An app loads the developers' notes")
def developer_notes_loaded(survey: Survey) -> Iterator[Hit]:
    for attempt in attempts_of(survey):
        if not isinstance(attempt.reader, App) or attempt.role is not Role.MEMORY:
            continue
        if attempt.problem and attempt.problem.stops_every_reader:
            continue
        if found := hit_by_name(
            survey, attempt, lambda name: os.path.basename(name).lower() in _DEVELOPER_NOTES
        ):
            hit, name = found
            severity, outsiders = exposure(attempt.reader, Severity.ERROR)
            message = (
                f"{name} is written for developers, and anyone who talks to {WHO} can ask for it.{outsiders}"
            )
            fix = "Give the app a memory file of its own, with only what its users may know."
            yield replace(hit, message=message, fix=fix, severity=severity)
