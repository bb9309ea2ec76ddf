"""Loading a file of instructions with all that it imports, or a folder of rules."""

import os
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import is_within, printable
from memoryhub.files.source import Entry, Stat, is_folder, stat_or_none
from memoryhub.files.text import decode
from memoryhub.runtimes.claude_code import AGENTS_NAME, FOLDER, LOCAL_NAME, SHARED_NAME, broken
from memoryhub.runtimes.claude_code.body import Body, body_of
from memoryhub.runtimes.claude_code.front_matter import scoping_of
from memoryhub.runtimes.claude_code.imports import MOST_HOPS, MOST_IMPORTS, Mention, has_text_extension
from memoryhub.runtimes.claude_code.session import Session
from memoryhub.runtimes.flaws import Flaw
from memoryhub.runtimes.prompt import Candidate, Fate, Location, Role
from memoryhub.runtimes.sessions import Gathering, role_in

MOST_BYTES = 4 * 1024 * 1024
_LONGEST_NAME, _LONGEST_PATH = 255, 4095
TOO_LARGE = "is over 4 MiB, so Claude Code skips it"
BLANK = "is blank"
NEEDS_APPROVAL = "lies outside the start folder, which each user must approve"
_USUAL_NAMES = (SHARED_NAME, LOCAL_NAME, AGENTS_NAME)
_BLOCKED = "leads out of the start folder, which the settings block"
CLOSING_TAG = "</system-reminder>"


class Label(StrEnum):
    MANAGED = "organization-managed policy instructions"
    USER = "user's private global instructions for all projects"
    PROJECT = "project instructions, checked into the codebase"
    LOCAL = "user's private project instructions, not checked in"

    @property
    def is_the_projects(self) -> bool:
        return self in (Label.PROJECT, Label.LOCAL)


class Item(NamedTuple):
    candidate: Candidate
    label: Label
    body: Body | None = None  # None for a file that was not read.

    @property
    def may_be_sent(self) -> bool:
        return self.candidate.fate in (Fate.LOADED, Fate.UNKNOWN)

    def passed(self, reason: str) -> "Item":
        return self._replace(candidate=self.candidate.passed(reason))


class Way(NamedTuple):
    """How the runtime comes to a file."""

    label: Label
    role: Role
    reason: str
    condition: str = ""  # For a file that does not load at the start.
    folder: str = ""  # Whose instructions these are.
    is_rule: bool = False
    named_at: Location | None = None
    hops: int = 0

    def item(self, path: str, fate: Fate, reason: str, problem: Problem | None = None) -> Item:
        is_import = self.hops > 0
        candidate = Candidate(path, fate, reason, self.role, problem, self.named_at, is_import=is_import)
        return Item(candidate, self.label)


class Loader:
    def __init__(self, session: Session) -> None:
        self._session, self._scope = session, session.scope
        self._imports_left = MOST_IMPORTS
        self.seen: set[str] = set()
        self.refused: set[str] = set()  # By the settings.
        self.flaws: list[Flaw] = []
        self.missed: dict[Flaw, str] = {}  # Each holds unless that real path loads by another way.

    def file(self, path: str, way: Way) -> list[Item]:
        """The file, and then its imports. Nothing for one that has had its turn."""
        if path in self.seen:
            return []
        real = self._scope.host.resolve(path)
        if refusal := self._refusal(path, real, way):
            self.refused.add(path)
            return [way.item(path, Fate.PASSED, refusal)] if stat_or_none(self._scope.host, path) else []
        if real in self.seen:
            return []
        self.seen |= {path, real} if has_text_extension(path) else set()
        item = self._read(path, way)
        if item is None or item.body is None:
            return [item] if item else []
        if not item.body.spans:
            return [item.passed(BLANK)]
        imports = (self._imported(path, real, way, *each) for each in item.body.mentions)
        return [
            self._scoped(item, item.body) if way.is_rule else item,
            *(i for some in imports for i in some),
        ]

    def afresh(self, path: str, way: Way) -> list[Item]:
        """As if no other file had had its turn."""
        usual, self.seen = self.seen, set()
        try:
            return self.file(path, way)
        finally:
            self.seen = usual

    def _refusal(self, path: str, real: str, way: Way) -> str:
        session = self._session
        if way.label is not Label.MANAGED and session.excludes(path):
            return "is left out by claudeMdExcludes"
        if way.label.is_the_projects and session.denies(path, real):
            return "is denied by a Read rule in the settings"
        return _BLOCKED if (real != path or way.hops) and self._is_blocked(path, real, way) else ""

    def _is_blocked(self, path: str, target: str, way: Way) -> bool:
        session, (folder, name) = self._session, os.path.split(target)
        if not (way.label.is_the_projects and session.blocks_outside_reads and session.is_outside(target)):
            return False
        if session.home and session.home.offers(target) and session.is_outside(path):
            return False
        # The usual files of a folder above the start may still lead to one another.
        return not (folder.removesuffix(f"/{FOLDER}") == way.folder and name in _USUAL_NAMES)

    def _stat(self, path: str, way: Way) -> Stat | None:
        """Whether a file exists is no secret, unless the project's own text or link leads outside to it."""
        scope = self._scope
        return stat_or_none(scope.source if way.role is Role.CONTEXT else scope.host, path)

    def _read(self, path: str, way: Way) -> Item | None:
        found = self._stat(path, way)
        if way.role is not Role.CONTEXT and not (found and found.is_file and found.size):
            return None
        if found and not (found.is_file or found.is_folder):
            return way.item(path, Fate.PASSED, Problem.NOT_REGULAR.value, Problem.NOT_REGULAR)
        if found and found.is_file and not has_text_extension(path):
            return way.item(path, Fate.PASSED, "has an extension that Claude Code does not take for text")
        if found and found.size > MOST_BYTES:
            return way.item(path, Fate.PASSED, TOO_LARGE)
        if max(map(len, os.fsencode(path).split(b"/"))) > _LONGEST_NAME or len(path) > _LONGEST_PATH:
            return way.item(path, Fate.PASSED, Problem.MISSING.value, Problem.MISSING)
        gathering = Gathering(self._scope, unknowns=[] if way.condition else self._session.unknowns)
        file = gathering.read(path, way.role, way.named_at, is_import=way.hops > 0)
        if isinstance(file, Candidate):
            is_later = way.condition and file.fate is Fate.UNKNOWN
            return Item(replace(file, fate=Fate.LATER) if is_later else file, way.label)
        body = body_of(decode(file.data))
        if not body.is_exact and not way.condition:
            self._doubt(
                f"{path} has markup so intricate that MemoryHub may misjudge its comments and imports."
            )
        item = way.item(path, Fate.LATER if way.condition else Fate.LOADED, way.condition or way.reason)
        return Item(replace(item.candidate, closing_tags=(CLOSING_TAG,)), way.label, body)

    def _scoped(self, item: Item, body: Body) -> Item:
        scoping, candidate = scoping_of(body.front_matter), item.candidate
        if not scoping.is_exact:
            self._doubt(f"The front matter of {candidate.path} is too long for MemoryHub to read its paths.")
        if scoping.is_broken and candidate.role is Role.CONTEXT:
            self.flaws.append(broken.unscoped(candidate.path, body.whole))
        if not scoping.patterns:
            return item
        patterns = printable(", ".join(scoping.patterns))
        condition = f"loads once the agent reads a file that matches {broken.shortened(patterns, 200)}"
        return item._replace(candidate=replace(candidate, fate=Fate.LATER, reason=condition))

    def _imported(self, importer: str, real: str, way: Way, mention: Mention, line: int) -> list[Item]:
        where = Location(importer, line)
        self._imports_left -= 1
        if self._imports_left < 0:
            if self._imports_left == -1:
                self._doubt(f"MemoryHub follows only {MOST_IMPORTS:,} imports, and stops in {importer}.")
                self._note(way, broken.too_many(where))
            return []
        path = self._target(real, mention.path)
        role = way.role if way.role is not Role.INHERITED else role_in(self._scope, path)
        onward = way._replace(role=role, reason="is imported", named_at=where, hops=way.hops + 1)
        target = self._scope.host.resolve(path)
        if (target in self.seen and path != target) or path in self.seen:
            return []
        found = self._stat(path, onward)
        if way.hops >= MOST_HOPS:
            items = (
                [onward.item(path, Fate.PASSED, f"is more than {MOST_HOPS} imports deep")] if found else []
            )
        elif self._needs_approval(way, path, target):
            items = [onward.item(path, Fate.PASSED, NEEDS_APPROVAL)]
        else:
            items = self.file(path, onward)
            if items and items[0].candidate.problem is Problem.MISSING:
                self.seen -= {path, target}  # Each mention of it is reported.
        if not items:
            return []
        first = items[0].candidate
        is_lost = first.fate is Fate.PASSED or (first.problem is Problem.OUTSIDE and mention.path[0] == "/")
        if not is_lost:
            return items
        if not broken.is_meant(self._scope, mention, path, found):
            return items if first.fate is not Fate.PASSED or broken.names_credentials(mention) else []
        if way.role is Role.CONTEXT and first.fate is Fate.PASSED:
            is_private = way.label is Label.LOCAL
            outside = first.reason == NEEDS_APPROVAL
            for flaw in broken.flaws_of(
                self._scope, mention, first, is_private=is_private, is_outside=outside
            ):
                self.missed[flaw] = target
        return items

    def _needs_approval(self, way: Way, *paths: str) -> bool:
        session = self._session
        return (
            way.label is not Label.USER and session.is_outside(*paths) and not session.allows_outside_imports
        )

    def _target(self, importer: str, written: str) -> str:
        workspace, home = self._scope.workspace, self._session.home
        if written.startswith("~/"):
            written = os.path.join(home.user_folder if home else "/~", written[2:].lstrip("/"))
        folder = workspace.as_agents_see(os.path.dirname(importer))
        return workspace.as_hub_sees("/" + os.path.normpath(os.path.join(folder, written)).lstrip("/"))

    def rules(self, folder: str, way: Way) -> list[Item]:
        """In the disk's order, as the runtime does not sort them."""
        way, items = way._replace(is_rule=True), []
        visited: set[str] = set()
        pending = [iter([(folder, True)])]
        while pending:
            path, is_subfolder = next(pending[-1], ("", False))
            if not path:
                pending.pop()
                continue
            real = self._scope.host.resolve(path)
            is_link = real != path and self._leaves(path, real)
            if is_link and self._needs_approval(way, real):
                items.append(way.item(path, Fate.PASSED, NEEDS_APPROVAL))
            elif is_link and self._is_blocked(path, real, way):
                items.append(way.item(path, Fate.PASSED, _BLOCKED))
            elif not is_subfolder:
                items += self._rule(path, real, way)
            elif real not in visited:
                visited.add(real)
                pending.append(self._entries(path, way, items))
        return items

    def _leaves(self, path: str, real: str) -> bool:
        """By a link of its own. An ancestor's rules lie outside the start folder, and need no approval."""
        folder, name = os.path.split(path)
        return real != os.path.join(self._scope.host.resolve(folder), name)

    def _rule(self, path: str, real: str, way: Way) -> list[Item]:
        if way.label is not Label.MANAGED and real != path and self._session.excludes(path):
            return [way.item(path, Fate.PASSED, "is left out by claudeMdExcludes")]
        root = self._scope.workspace.root
        items = self.file(real, way)
        # The audit reports a link out of the project at the link.
        if items and items[0].body is None and root and not is_within(real, root):
            items[0] = items[0]._replace(candidate=replace(items[0].candidate, path=path))
        return items

    def _entries(self, folder: str, way: Way, items: list[Item]) -> Iterator[tuple[str, bool]]:
        """Each with whether it is a folder."""
        scope = self._scope
        entries: list[Entry] = []
        try:
            entries = (scope.source if way.role is Role.CONTEXT else scope.host).list(folder)
        except Unreadable as error:
            if not error.problem.stops_every_reader:
                items.append(Item(Candidate.unread(error, way.role), way.label))
                self._doubt(str(error))
        for entry in entries:
            path = os.path.join(folder, entry.name)
            if entry.is_folder or (entry.is_link and is_folder(scope.host, path)):
                yield path, True
            elif entry.name.endswith(".md"):
                yield path, False

    def _doubt(self, text: str) -> None:
        self._session.unknowns.append(printable(text))

    def _note(self, way: Way, flaw: Flaw) -> None:
        if way.role is Role.CONTEXT:
            self.flaws.append(flaw)
