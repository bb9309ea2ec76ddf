"""Rules on memory that does not get to the model: past a cap, or in the wrong place."""

import os
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches

from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import WHO, Hit, counted, listing
from memoryhub.audit.rules.apps import memory_value, python_apps, uses_root
from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import is_within
from memoryhub.files.source import is_file, is_folder
from memoryhub.runtimes.adapter import Kind, Reader
from memoryhub.runtimes.digitorn import MEMORY_FILE
from memoryhub.runtimes.digitorn.adapter import RULES_FOLDER
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.digitorn.memory import APPS_FOLDER, Basis
from memoryhub.runtimes.prompt import Budget, Fate, Role
from memoryhub.runtimes.survey import Document, Reach, Survey


def _usage(budget: Budget) -> str:
    return f"{budget.used:,} of {budget.limit:,} {budget.unit}"


def truncated_memory(survey: Survey) -> Iterator[Hit]:
    for document in survey.texts:
        for reader, candidate in document.uses:
            if candidate and (cut := candidate.cut):
                usage = listing(_usage(budget) for budget in candidate.budgets if budget.over)
                lost = f"{counted(cut.lost_lines, 'line')} ({counted(len(cut.lost.strip()), 'character')})"
                yield Hit(
                    document.path,
                    cut.line,
                    f"From here on, {lost} {'is' if cut.lost_lines == 1 else 'are'} lost to {WHO}"
                    + (f": the memory takes {usage}." if usage else "."),
                    "Shorten the file, or put what matters first.",
                    evidence=cut.lost.strip(),
                    reach=document.reach_at(cut.line, cut.column),
                    readers=(reader,),
                )


def near_limit(survey: Survey) -> Iterator[Hit]:
    for reader in survey.readers:
        # A section's files can share one budget: speak of it once, and not at all if one is cut.
        candidates = reader.candidates
        spoken = {(c.named_at, c.budgets) for c in candidates if c.cut}
        for candidate in candidates:
            budget = max(candidate.budgets, key=lambda budget: budget.share, default=None)
            shared = (candidate.named_at, candidate.budgets)
            if budget and budget.near and candidate.loads and shared not in spoken:
                spoken.add(shared)
                told = " The model is already told that it is truncated." if budget.over else ""
                yield Hit(
                    os.path.normpath(candidate.path),
                    None,
                    f"The memory of {WHO} takes {_usage(budget)}. Nothing is lost yet.{told}",
                    "Trim it, or move detail to other files, before new text is cut.",
                    reach=Reach.INJECTED,
                    readers=(reader,),
                )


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


def _misspellings(name: str) -> list[str]:
    """What a shift key, a space bar or Notepad makes of a name. Listing folders would send them to a hub."""
    stem, suffix = os.path.splitext(name)
    cases = [name.lower(), name.upper(), stem.title() + suffix, stem + suffix.upper()]
    return [
        each for each in (*cases, f"{name} ", f" {name}", f"{stem} {suffix}", f"{name}.txt") if each != name
    ]


def misnamed(survey: Survey) -> Iterator[tuple[Reader, str, str]]:
    """For each reader left without memory: a file that all but has the name it looks for, and that name."""
    for reader in survey.readers:
        tried = [candidate for candidate in reader.candidates if candidate.role is Role.MEMORY]
        if any(candidate.problem is not Problem.MISSING or candidate.named_at for candidate in tried):
            continue
        for folder, name in (os.path.split(candidate.path) for candidate in tried):
            if os.path.isabs(folder) and is_folder(survey.source, folder):
                paths = (os.path.normpath(os.path.join(folder, each)) for each in _misspellings(name))
                yield from ((reader, path, name) for path in paths if is_file(survey.source, path))


def unloaded_memory(survey: Survey) -> Iterator[Hit]:
    for reader, path, name in misnamed(survey):
        yield Hit(
            path,
            None,
            f'This file is named "{os.path.basename(path)}", and only "{name}" loads for {WHO}.',
            f"Rename it to exactly {name}.",
            reach=Reach.UNLOADED,
            readers=(reader,),
        )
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
