"""Which context files Gemini finds when a session starts."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import ancestors, is_within, printable
from memoryhub.files.source import stat_or_none
from memoryhub.runtimes.flaws import Flaw, FlawKind
from memoryhub.runtimes.gemini import extensions, settings
from memoryhub.runtimes.gemini.jsonfile import is_truthy
from memoryhub.runtimes.gemini.notes import Notes, shortened
from memoryhub.runtimes.gemini.paths import percent_decoded, plain, under, utf16_order
from memoryhub.runtimes.gemini.setup import Setup
from memoryhub.runtimes.gemini.stores import STORES, store_of
from memoryhub.runtimes.prompt import Candidate, Fate, Location, Role

_MOST_LOOKUPS = 5000  # Names times folders. Settings can list any number of both.
_INCLUDED = ".".join(settings.INCLUDED)
_MISSED = "is not found, because Gemini decodes the % escapes in the path of the start folder"
# What Gemini keeps beside the user's own context file.
_CREDENTIALS = ("oauth_creds.json", "mcp-oauth-tokens.json", "a2a-oauth-tokens.json")


class Found(NamedTuple):
    path: str
    role: Role
    reason: str
    named_at: Location | None = None

    def candidate(self, fate: Fate, reason: str) -> Candidate:
        return Candidate(self.path, fate, reason, self.role, named_at=self.named_at)


class Finder:
    def __init__(self, setup: Setup, notes: Notes) -> None:
        self._setup, self._place, self._scope, self._notes = setup, setup.place, setup.place.scope, notes
        self._lookups = 0
        self._boundaries: dict[str, str] = {}
        self._firsts: dict[object, str] = {}
        cwd = self._scope.cwd
        self._start = cwd and self._as_searched(cwd)
        # The session's own.
        self.folders = list(dict.fromkeys([self._start, *self._included(cwd)])) if cwd and self._start else []

    def boundary(self, folder: str) -> str:
        """The nearest folder upwards that holds a marker, or else the folder itself."""
        if folder not in self._boundaries:
            marked = (
                above
                for above in ancestors(folder)
                for marker in self._setup.markers
                if self._may_look() and stat_or_none(self._scope.host, plain(f"{above}/{marker}"))
            )
            self._boundaries[folder] = next(marked, folder)
        return self._boundaries[folder]

    def personal(self) -> list[Found]:
        for name, where in self._setup.names.items():
            if where and name in _CREDENTIALS:
                message = f"Gemini would load ~/.gemini/{name}, the user's sign-in tokens, into its prompt."
                fix = "Remove the name. If this has ever run, sign out and in again."
                self._notes.flaws.append(Flaw(FlawKind.SENSITIVE_FILE, where, message, fix, name))
        home = self._place.home
        return list(self._named_in(home, Role.PERSONAL, "is the user's own context file")) if home else []

    def of_extensions(self) -> list[Found]:
        paths = extensions.context_files(self._setup, self._notes)
        found = (Found(path, Role.PERSONAL, "is an extension's context file") for path in paths)
        return [each for each in found if self._exists(each)]

    def of_project(self) -> list[Found]:
        found = [each for folder in self.folders for each in self._down_to(folder)]
        if (cwd := self._scope.cwd) and cwd != self._start:
            reached = {each.path for each in found}
            missed = (each for each in self._down_to(cwd) if each.path not in reached)
            self._notes.candidates += [each.candidate(Fate.PASSED, _MISSED) for each in missed]
        unique = {each.path: each for each in self.unique(found, {})}
        return sorted(unique.values(), key=lambda each: utf16_order(self._place.seen(each.path)))

    def private(self) -> list[Found]:
        workspace, cwd = self._scope.workspace, self._scope.cwd
        store = workspace.store_in(STORES.area)
        if store is None:
            return []
        folder, role = store.path, Role.MEMORY
        if cwd and cwd != workspace.root:
            folder = store_of(self._scope.host, store.home, workspace.as_agents_see(cwd))
            role = Role.MEMORY if self._place.is_local else Role.PERSONAL
        index = Found(os.path.join(folder, STORES.index), role, "is the index of private memory")
        older = list(self._named_in(folder, role, f"is private memory while there is no {STORES.index}"))
        if not self._exists(index):
            if role is Role.MEMORY:
                self._notes.candidates.append(Candidate.unread(Unreadable(index.path, Problem.MISSING)))
            return older
        self._notes.candidates += [
            each.candidate(Fate.PASSED, f"is hidden by {STORES.index}")
            for each in older
            if each.path != index.path
        ]
        return [index]

    def later(self, at_start: Iterable[Found]) -> list[Found]:
        """Those that discovery found in the folders below. They load when a tool touches a file there."""
        taken = {each.path for each in at_start}
        found = {
            path: Found(
                path,
                Role.CONTEXT,
                f"loads when a tool reads, lists or changes files in {self._short(folder)}/",
                self._setup.names[name],
            )
            for path in self._scope.workspace.files
            for folder, name in [os.path.split(path)]
            if name in self._setup.names and path not in taken
            if any(folder != top and is_within(folder, top) for top in self.folders)
        }
        return [each for each in found.values() if self.unique([each], dict(self._firsts))]

    def unique(self, found: Iterable[Found], firsts: dict[object, str] | None = None) -> list[Found]:
        """A file loads under the first of its names only. `firsts` is by default the whole prompt's."""
        firsts, kept = self._firsts if firsts is None else firsts, []
        for each in found:
            first = firsts.setdefault(self._identity(each.path), each.path)
            if first == each.path:
                kept.append(each)
            else:
                reason = f"is the same file as {self._short(first)}, which loads once"
                self._notes.candidates.append(each.candidate(Fate.PASSED, reason))
        return kept

    def _identity(self, path: str) -> object:
        """Hard links are one file too, but a snapshot and a draft have no inodes."""
        found = stat_or_none(self._scope.source, path)
        return found if found and found.inode else self._scope.source.resolve(path)

    def _as_searched(self, folder: str) -> str:
        """Gemini decodes a folder's path, so for `My%20Shop` it searches `My Shop`."""
        seen = self._scope.workspace.as_agents_see(folder)
        decoded = percent_decoded(seen)
        if "\0" in decoded:
            self._notes.stop(f"the path {shortened(seen)} has %00 in it")
            return folder
        return folder if decoded == seen else self._scope.host.resolve(self._place.resolved(folder, decoded))

    def _down_to(self, folder: str) -> Iterator[Found]:
        top, chain = self.boundary(folder), []
        for above in ancestors(folder):
            if above == self._place.home:
                break
            chain.append(above)
            if above == top:
                break
        for each in reversed(chain):
            is_above = self._start is not None and is_within(self._start, each)
            role = Role.CONTEXT if self._place.is_own(each) or not is_above else Role.INHERITED
            reason = "is a context file" if is_above else f"is on the way to a folder in {_INCLUDED}"
            yield from self._named_in(each, role, reason)

    def _named_in(self, folder: str, role: Role, reason: str) -> Iterator[Found]:
        for name, where in self._setup.names.items():
            if not self._may_look():
                return
            found = Found(under(folder, name), role, reason, where)
            if not is_within(found.path, folder) and not self._place.is_local:
                if where and role is not Role.CONTEXT:  # The project cannot send MemoryHub round the disk.
                    self._notes.unknowns.append("The project's context.fileName leads out of its folders.")
                    continue
                if not where and not self._place.is_own(found.path):
                    found = found._replace(role=Role.PERSONAL)
            if self._exists(found):
                yield found

    def _exists(self, found: Found) -> bool:
        """Or may: a path out of the project can dangle here and work on a developer's machine."""
        is_users = found.role in (Role.PERSONAL, Role.INHERITED)
        try:
            (self._scope.host if is_users else self._scope.source).stat(found.path)
        except Unreadable as error:
            return error.problem not in (Problem.MISSING, Problem.LOOP, Problem.BAD_NAME)
        return True

    def _included(self, cwd: str) -> Iterator[str]:
        for value, where in self._setup.settings.joined(settings.INCLUDED):
            if not is_truthy(value) or not self._may_look():
                continue
            if not isinstance(value, str):
                self._notes.stop(f"{_INCLUDED} is not a list of folders", where, "List folders.", _INCLUDED)
            elif (text := self._setup.filled(value)) is not None:
                written = self._place.with_home(text)
                path = written and self._place.resolved(cwd, written)
                if path and self._may_include(path, where):
                    yield from self._checked(path, value, where)
                else:
                    self._leave_out(value, where)

    def _may_include(self, path: str, where: Location | None) -> bool:
        if self._place.is_local:
            return True
        if where is None and not self._place.is_own(path):  # Another project of the user's.
            return False
        try:
            self._scope.source.stat(path)
        except Unreadable as error:
            return error.problem is not Problem.OUTSIDE
        return True

    def _checked(self, path: str, written: str, where: Location | None) -> Iterator[str]:
        try:
            problem = "" if self._scope.source.stat(path).is_folder else "is not a folder"
        except Unreadable as error:
            if not error.problem.stops_every_reader:
                self._notes.unknowns.append(printable(str(error)))
                return
            problem = error.reason
        if problem:
            name = shortened(written) if where or self._place.is_local else "a path of the user's"
            fix = "Remove it from the list, or commit the folder."
            self._notes.stop(f"{_INCLUDED} names {name}, which {problem}", where, fix, shortened(written))
        else:
            yield self._scope.source.resolve(self._as_searched(path))

    def _leave_out(self, written: str, where: Location | None) -> None:
        self._notes.unknowns.append(f"{_INCLUDED} names a folder outside the project, which is not read.")
        if where:
            name = shortened(written)
            message = (
                f"Gemini would load the context files of {name}, which is outside the project, and let its "
                "tools work there. MemoryHub does not read them, so they are unchecked."
            )
            fix = "Move the setting to your own ~/.gemini/settings.json, or allow the folder (--allow-root)."
            self._notes.flaws.append(Flaw(FlawKind.PATH_ESCAPE, where, message, fix, name))

    def _may_look(self) -> bool:
        self._lookups += 1
        if self._lookups == _MOST_LOOKUPS:
            self._notes.unknowns.append(f"MemoryHub stopped looking after {_MOST_LOOKUPS:,} file names.")
        return self._lookups < _MOST_LOOKUPS

    def _short(self, path: str) -> str:
        return printable(self._scope.workspace.short(path))
