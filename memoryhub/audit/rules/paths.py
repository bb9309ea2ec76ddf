"""Rules on where settings and links lead."""

import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import WHO, Hit
from memoryhub.audit.passages import overrides_in
from memoryhub.audit.rules.apps import exposure, uses_root
from memoryhub.files.confined import is_sensitive
from memoryhub.files.errors import Problem
from memoryhub.files.paths import ancestors, is_within
from memoryhub.files.source import stat_or_none
from memoryhub.runtimes.adapter import Kind, Reader
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.prompt import Fate, Location, Role
from memoryhub.runtimes.survey import Reach, Survey

_DEVELOPER_NOTES = ("claude.md", "claude.local.md", "readme.md")
_BLOCKS_US = (
    *(Problem.DENIED, Problem.NOT_REGULAR, Problem.TOO_LARGE),
    *(Problem.FAILED, Problem.BAD_NAME, Problem.NOT_SENT),
)
_HOW_TO_READ = {
    Problem.DENIED: "Let the user who runs MemoryHub read it.",
    Problem.TOO_LARGE: "Shorten it, or split it.",
    Problem.BAD_NAME: "Give it a shorter name.",
    Problem.NOT_SENT: "Run `memoryhub audit` on that machine, or load a Markdown file instead.",
}


class _Attempt(NamedTuple):
    """A runtime's try at opening a path."""

    reader: Reader
    path: str
    problem: Problem | None
    reason: str
    named_at: Location | None = None
    role: Role = Role.MEMORY
    reach: Reach = Reach.INJECTED


def _attempts(survey: Survey) -> Iterator[_Attempt]:
    for reader in survey.readers:
        for c in reader.candidates:
            if c.role not in (Role.INHERITED, Role.PERSONAL) and (c.problem or c.fate is not Fate.PASSED):
                yield _Attempt(reader, c.path, c.problem, c.reason, c.named_at, c.role)
        for path in reader.on_demand:
            if (document := survey.document_at(path)) and (error := document.error):
                yield _Attempt(reader, path, error.problem, error.reason, reach=Reach.ON_DEMAND)
        if reader.error and reader.error.problem:
            reason = reader.error.reason.removeprefix("it ")
            yield _Attempt(reader, reader.error.where.path, reader.error.problem, reason, role=Role.TEMPLATE)


def _name(survey: Survey, path: str) -> str:
    """A path as it is said in this project, so that it is the same in another checkout."""
    if not os.path.isabs(path):
        return path
    root = survey.workspace.root
    return path.removeprefix(f"{root}/") if root and is_within(path, root) else survey.workspace.short(path)


def _target(survey: Survey, path: str) -> str:
    """Where a path leads, which is not yet known under an unknown root."""
    return survey.source.resolve(path) if os.path.isabs(path) else path


def _stable_target(survey: Survey, link: str) -> str:
    # The folders that a link and its target share may move with the checkout.
    target = _target(survey, link)
    return os.path.relpath(target, os.path.commonpath([link, target]))


def _link_out(survey: Survey, path: str) -> str | None:
    """The link of the project's own through which a path leaves it."""
    for step in reversed(list(ancestors(path))) if os.path.isabs(path) else ():
        folder, name = os.path.split(step)
        starts_inside = step == survey.workspace.store or survey.source.contains(folder)
        is_link = name != ".." and survey.source.resolve(step) != os.path.join(_target(survey, folder), name)
        if starts_inside and is_link and not survey.source.contains(step):
            return step
    return None


def _outside_workdir(survey: Survey, attempt: _Attempt) -> App | None:
    """The app, if the path is out of reach only because its whole workdir is."""
    app = attempt.reader
    if not isinstance(app, App) or not app.root.path or attempt.role is not Role.MEMORY:
        return None
    if survey.source.contains(app.root.path) or not (app.manifest.is_for_go or uses_root(app)):
        return None
    return app if is_within(os.path.normpath(attempt.path), os.path.normpath(app.root.path)) else None


def path_escape(survey: Survey) -> Iterator[Hit]:
    fix = "Move the file into the project, or allow its folder as an extra root (--allow-root)."
    unread = "MemoryHub does not read it, so it is unchecked."

    def at_link(link: str, reach: Reach, readers: tuple[Reader, ...], severity: Severity | None) -> Hit:
        loads = f"{WHO} would load whatever is there." if readers else "Nothing loads it now."
        message = f"This link leads out of the project, to {_target(survey, link)}. {loads} {unread}"
        return Hit(link, None, message, fix, _stable_target(survey, link), reach, readers, severity)

    reported = set()
    for attempt in _attempts(survey):
        if attempt.problem is not Problem.OUTSIDE or _outside_workdir(survey, attempt):
            continue
        if link := _link_out(survey, attempt.path):
            reported.add(link)
            yield at_link(link, attempt.reach, (attempt.reader,), None)
        else:
            name = _name(survey, attempt.path)
            path, line = attempt.named_at or (attempt.path, None)
            message = f"{WHO} would load {name}, which is outside the project. {unread}"
            yield Hit(path, line, message, fix, _as_written(survey, attempt), readers=(attempt.reader,))
    for document in survey.documents.values():
        escapes = document.error and document.error.problem is Problem.OUTSIDE
        if escapes and (link := _link_out(survey, document.path)) and link not in reported:
            # Instructions that neither runtime loads are another tool's, and may be shared on purpose.
            yield at_link(
                link, Reach.UNLOADED, (), Severity.NOTE if document.kind is Kind.INSTRUCTIONS else None
            )


def _as_written(survey: Survey, attempt: _Attempt) -> str:
    """The Go runtime folds `..` away, which would tie a fingerprint to the folders around the checkout."""
    app, name = attempt.reader, _name(survey, attempt.path)
    if isinstance(app, App) and app.manifest.is_for_go and app.root.path and os.path.isabs(name):
        relative = os.path.relpath(name, app.root.path)
        written = repr([app.manifest.data, *(agent.fields for agent in app.manifest.agents)])
        return relative if relative in written else name
    return name


def _by_name(survey: Survey, attempt: _Attempt, matches: Callable[[str], bool]) -> tuple[Hit, str] | None:
    """A hit without its words, at the setting or link that leads to a matching name; and that name."""
    name, target = _name(survey, attempt.path), _name(survey, _target(survey, attempt.path))
    readers = (attempt.reader,)
    if matches(name) and attempt.named_at:
        return Hit(*attempt.named_at, "", "", _as_written(survey, attempt), readers=readers), name
    if matches(target):
        return Hit(attempt.path, None, "", "", os.path.basename(target), attempt.reach, readers), target
    return None


def sensitive_file_loaded(survey: Survey) -> Iterator[Hit]:
    named = [
        # The runtime takes this for a path wherever the file exists, and a `.env` is rarely in a checkout.
        _Attempt(o.reader, os.path.join(survey.workspace.root, o.value), None, "", Location(o.path, o.line))
        for o in overrides_in(survey)
        if o.key == "appendSystemPrompt" and survey.workspace.root and len(o.value.split()) == 1
    ]
    for attempt in (*_attempts(survey), *named):
        found = _by_name(survey, attempt, is_sensitive)
        if not found and attempt.problem is Problem.SENSITIVE:
            found = _by_name(survey, attempt, lambda name: True)
        if found:
            hit, name = found
            message = f"{WHO} would load {name}, a credentials file, and send it to the model's provider."
            fix = "Load a Markdown file instead. If this has ever run, rotate what the file holds."
            yield replace(hit, message=message, fix=fix)


def developer_notes_loaded(survey: Survey) -> Iterator[Hit]:
    for attempt in _attempts(survey):
        if not isinstance(attempt.reader, App) or attempt.role is not Role.MEMORY:
            continue
        if attempt.problem and attempt.problem.stops_every_reader:
            continue
        if found := _by_name(
            survey, attempt, lambda name: os.path.basename(name).lower() in _DEVELOPER_NOTES
        ):
            hit, name = found
            severity, outsiders = exposure(attempt.reader, Severity.ERROR)
            message = (
                f"{name} is written for developers, and anyone who talks to {WHO} can ask for it.{outsiders}"
            )
            fix = "Give the app a memory file of its own, with only what its users may know."
            yield replace(hit, message=message, fix=fix, severity=severity)


def unreadable(survey: Survey) -> Iterator[Hit]:
    for attempt in _attempts(survey):
        readers = (attempt.reader,)
        if attempt.problem is Problem.OUTSIDE and (app := _outside_workdir(survey, attempt)):
            path, line = app.root.where or (app.manifest.path, None)
            message = f"The memory of {WHO} is unchecked: {app.root.path} is outside the allowed roots."
            fix = "Allow that folder as an extra root (--allow-root), or move the workdir into the project."
            yield Hit(path, line, message, fix, app.root.workdir, readers=readers)
            continue
        # Digitorn moves on from a folder or a loop. In a store, either breaks PizzaPi's memory.
        in_store = is_within(attempt.path, survey.workspace.store)
        if attempt.problem and (
            attempt.problem in _BLOCKS_US
            or (in_store and attempt.problem in (Problem.DIRECTORY, Problem.LOOP))
        ):
            no_file = attempt.named_at if attempt.problem is Problem.BAD_NAME else None
            path, line = no_file or (os.path.normpath(attempt.path), None)
            message = f"The file {attempt.reason}, so what {WHO} would get from it is unchecked."
            fix = _HOW_TO_READ.get(attempt.problem, "Replace it with a regular file.")
            yield Hit(
                path, line, message, fix, attempt.problem.name, None if no_file else attempt.reach, readers
            )


def inherited_instructions(survey: Survey) -> Iterator[Hit]:
    for reader, candidate in survey.candidates():
        if candidate.role is Role.INHERITED and candidate.fate is not Fate.PASSED:
            yield Hit(
                candidate.path,
                None,
                f"{WHO} also loads this file from above the workspace. The audit does not read it.",
                "Check that it is meant for every project below it.",
                evidence=os.path.relpath(candidate.path, survey.workspace.root),
                reach=Reach.INJECTED,
                readers=(reader,),
            )


def loose_permissions(survey: Survey) -> Iterator[Hit]:
    for document in survey.texts:
        if document.file is None or document.reach is Reach.UNLOADED:
            continue
        folder = stat_or_none(survey.source, os.path.dirname(document.real_path))
        if document.file.stat.mode & stat.S_IWOTH:
            how, target = f"write this file (mode {stat.S_IMODE(document.file.stat.mode):o})", "the file"
        elif folder and folder.mode & stat.S_IWOTH and not folder.mode & stat.S_ISVTX:
            how, target = (
                f"replace this file (its folder has mode {stat.S_IMODE(folder.mode):o})",
                "its folder",
            )
        else:
            continue
        readers = tuple(use.reader for use in document.uses if use.reach is not Reach.UNLOADED)
        message = f"Any user of the machine can {how}, and so instruct {WHO}."
        yield Hit(
            document.path, None, message, f"Run chmod o-w on {target}.", target, document.reach, readers
        )
