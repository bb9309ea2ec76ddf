"""Which files of instructions Claude Code loads, and in what order."""

import os
import re
from collections.abc import Iterator

from memoryhub.files.paths import ancestors, is_within, printable
from memoryhub.files.source import is_file
from memoryhub.runtimes.claude_code import AGENTS_NAME, FOLDER, LOCAL_NAME, RULES_FOLDER, SHARED_NAME
from memoryhub.runtimes.claude_code.body import verbatim
from memoryhub.runtimes.claude_code.loading import Item, Label, Loader, Way
from memoryhub.runtimes.claude_code.session import Session
from memoryhub.runtimes.claude_code.settings import NO_FILES
from memoryhub.runtimes.prompt import Candidate, Fate, Role
from memoryhub.runtimes.sessions import role_in

MANAGED_SETTING = "<managed-settings>"
HIDDEN_BY = "is hidden by"

_SHARED_FILES = (SHARED_NAME, f"{FOLDER}/{SHARED_NAME}")
_AGENTS_FILES = (AGENTS_NAME, f"{FOLDER}/{AGENTS_NAME}")
_IN_FOLDER = re.compile(
    rf"(.*?)/(?:{re.escape(RULES_FOLDER)}(?:/.*)?|(?:{re.escape(FOLDER)}/)?(?:CLAUDE|AGENTS|CLAUDE\.local)\.md)",
    re.DOTALL,
)


class Instructions:
    def __init__(self, session: Session) -> None:
        self._session, self._scope = session, session.scope
        self.loader = Loader(session)
        self._users_file = session.home and os.path.join(session.home.path, SHARED_NAME)
        self._taken_by_agents: set[str] = set()  # The runtime looks for AGENTS.md in a pass of its own.

    def items(self) -> list[Item]:
        """Those of the start, in the order in which they are sent; then those of subfolders."""
        session, cwd = self._session, self._scope.cwd
        managed, user = list(self._managed()), list(self._user())
        folders = list(ancestors(cwd))[-2::-1] if cwd else []
        rest = [item for folder in folders for item in self._of_folder(folder)]
        sent = [item for item in (*managed, *user, *rest) if item.may_be_sent]
        hider = self._hider(sent, folders)
        for folder in folders:
            place = _first_below(folder, rest)
            rest[place:place] = self._agents_files(folder, sent, hider)
        rest += self._of_subfolders(sent, hider)
        if session.switch(NO_FILES):
            return _turned_off([*managed, *user, *rest], f"is turned off by {NO_FILES}")
        if session.instruction_files == "managed-only":
            return [*managed, *_turned_off([*user, *rest], "is turned off: instructionFiles is managed-only")]
        return [*managed, *user, *rest]

    def _managed(self) -> Iterator[Item]:
        if (folder := self._session.managed_folder) is None:
            return
        way = Way(Label.MANAGED, Role.PERSONAL, "is managed by the organization")
        yield from self.loader.file(os.path.join(folder, SHARED_NAME), way)
        texts = [each.get("claudeMd") for owner, each in self._session.layers if owner == "managed"]
        if text := next(filter(None, reversed(texts)), ""):
            candidate = Candidate(MANAGED_SETTING, Fate.LOADED, way.reason, Role.PERSONAL)
            yield Item(candidate, Label.MANAGED, verbatim(text))
        yield from self.loader.rules(os.path.join(folder, RULES_FOLDER), way)

    def _user(self) -> Iterator[Item]:
        if home := self._session.home:
            way = Way(Label.USER, Role.PERSONAL, "is the user's own")
            yield from self.loader.file(os.path.join(home.path, SHARED_NAME), way)
            yield from self.loader.rules(os.path.join(home.path, "rules"), way)

    def _way(self, folder: str, condition: str) -> Way:
        where = "the start folder" if folder == self._scope.cwd else "a folder above the start"
        return Way(Label.PROJECT, role_in(self._scope, folder), f"is in {where}", condition, folder)

    def _of_folder(self, folder: str, condition: str = "") -> Iterator[Item]:
        way = self._way(folder, condition)
        if not self._is_main_checkouts(folder):
            for name in _SHARED_FILES:
                yield from self.loader.file(os.path.join(folder, name), way)
            rules = os.path.join(folder, RULES_FOLDER)
            yield from self.loader.rules(rules, way._replace(reason="is a rule"))
        yield from self.loader.file(os.path.join(folder, LOCAL_NAME), way._replace(label=Label.LOCAL))

    def _is_main_checkouts(self, folder: str) -> bool:
        """A worktree inside its main checkout has its own copy of what is committed."""
        session, seen = self._session, self._scope.workspace.as_agents_see
        if not (session.checkout and session.root and is_within(seen(session.checkout), session.root)):
            return False
        return is_within(seen(folder), session.root) and not is_within(folder, session.checkout)

    def _hider(self, items: list[Item], folders: list[str]) -> str | None:
        """The file of one of `folders` that keeps AGENTS.md from loading, however it came to load itself."""
        if self._session.instruction_files == "claude-md-and-agents-md":
            return None
        resolve = self._scope.host.resolve
        loaded = {resolve(item.candidate.path) for item in items} - {self._users_file}
        usual = (
            os.path.join(up, name)
            for up in reversed(folders)
            for name in (*(() if self._is_main_checkouts(up) else _SHARED_FILES), LOCAL_NAME)
        )
        hiders = [path for path in usual if loaded and resolve(path) in loaded]
        hiders = [path for path in hiders if path != self._users_file and path not in self.loader.refused]
        rules = (i.candidate.path for i in items if i.label.is_the_projects and not i.candidate.is_import)
        hiders += (path for path in rules if os.path.basename(path) in (SHARED_NAME, LOCAL_NAME))
        return next(iter(hiders), None)

    def _agents_files(
        self, folder: str, sent: list[Item], hider: str | None, condition: str = ""
    ) -> Iterator[Item]:
        scope, way = self._scope, self._way(folder, condition)
        refusal = hider and f"{HIDDEN_BY} {printable(scope.workspace.short(hider))}"
        if self._session.instruction_files == "claude-md":
            refusal = "is turned off in the settings"
        for path in (os.path.join(folder, name) for name in _AGENTS_FILES):
            if self._is_main_checkouts(folder):
                continue
            if not refusal:
                yield from self._without_repeats(self.loader.afresh(path, way), sent)
            elif is_file(scope.host, path) and scope.host.resolve(path) not in self.loader.seen:
                yield way.item(path, Fate.PASSED, refusal)

    def _without_repeats(self, items: list[Item], others: list[Item]) -> Iterator[Item]:
        resolve = self._scope.host.resolve
        loading = [other for other in others if items and _was_found(other)]
        paths = {other.candidate.path for other in loading}
        twins = {i.body.text: i.candidate.path for i in loading if i.body and i.label.is_the_projects}
        for item in items:
            real, twin = resolve(item.candidate.path), item.body and twins.get(item.body.text)
            is_loaded = item.candidate.path in paths or (real in paths and real == self._users_file)
            is_taken = real in self._taken_by_agents
            if is_loaded and not item.candidate.is_import:
                self._taken_by_agents.add(real)
            if is_loaded or is_taken:
                continue
            if not twin:
                self._taken_by_agents.update([real] if _was_found(item) else [])
                yield item
            elif resolve(twin) != real:
                yield item.passed(f"has the same text as {os.path.basename(twin)}")

    def _of_subfolders(self, sent: list[Item], hider: str | None) -> Iterator[Item]:
        workspace, cwd = self._scope.workspace, self._scope.cwd
        folders = {found[1] for found in map(_IN_FOLDER.fullmatch, workspace.files) if found}
        for folder in sorted(each for each in folders if cwd and each != cwd and is_within(each, cwd)):
            condition = f"loads once the agent reads a file in {printable(workspace.short(folder))}/"
            items = list(self._of_folder(folder, condition))
            own_hider = self._hider(list(filter(_was_found, items)), [folder])
            items += self._agents_files(folder, sent + items, hider or own_hider, condition)
            yield from (item for item in items if item.candidate.is_import or not _is_absent(item))


def _first_below(folder: str, items: list[Item]) -> int:
    """Where its AGENTS.md goes. A linked rule counts where its target lies, an import with its importer."""
    origins: dict[str, str] = {}
    for index, item in enumerate(items):
        if item.may_be_sent:
            path, named_at = item.candidate.path, item.candidate.named_at
            origins[path] = origin = origins.get(named_at.path, named_at.path) if named_at else path
            owner = origin.rpartition(f"/{FOLDER}/")[0] or os.path.dirname(origin)
            if owner != folder and is_within(owner, folder):
                return index
    return len(items)


def _was_found(item: Item) -> bool:
    return item.candidate.fate is not Fate.PASSED


def _is_absent(item: Item) -> bool:
    return item.candidate.fate is Fate.PASSED and item.candidate.problem is not None


def _turned_off(items: list[Item], reason: str) -> list[Item]:
    return [
        Item(Candidate(c.path, Fate.PASSED, reason, c.role, None, c.named_at, is_import=c.is_import), label)
        for c, label, _ in items
        if c.fate is not Fate.PASSED
    ]
