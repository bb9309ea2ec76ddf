"""Asking a repository's history which commit removed a path or a command."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from memoryhub.files.errors import Unreadable
from memoryhub.files.git.running import GitError, as_records, literally, records, run
from memoryhub.files.git.tree import EMPTY_BLOBS, LINK, Tree
from memoryhub.files.git.working_tree import WorkingTree
from memoryhub.files.paths import ancestors, is_within
from memoryhub.files.references import (
    DEFINED_IN,
    UNKNOWN_COMMANDS,
    Commands,
    Named,
    Reference,
    Removal,
    commands_in,
    may_define,
)

MOST_COMMITS = 10_000
_MOST_VERSIONS = 300  # Of a file that defines commands.
_MOST_FETCHED = 200  # Files of one commit, to tell a rename with changes from a deletion.
_MOST_RENAMES = 4  # Of one path, one after another.
_NAMES_PER_CALL = 1000
_CHANGE = re.compile(
    r"(?P<commit>[0-9a-f]+)\0"
    r"|:(?P<mode>\d+) \d+ (?P<old>\w+) (?P<new>\w+) (?P<status>\w+)\0(?P<path>[^\0]*)\0"
)


class _Change(NamedTuple):
    commit: str
    mode: str  # Before.
    old: str
    new: str
    status: str
    path: str


class Removals:
    """For one short look at what a tree lacks. Every question can raise `GitError`."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._repository = tree.repository
        self._moves: dict[str, dict[str, str]] = {}
        self._commands: dict[Named, list[Commands]] = {}

    def of(self, references: Collection[Reference]) -> dict[Reference, Removal]:
        if not self._tree.commit or not references:
            return {}
        paths = [each for each in references if each.kind is Named.PATH and not self._may_exist(each)]
        commands = [each for each in references if each.kind is not Named.PATH]
        names = {path for each in paths for path in each.paths}
        deleted = self._deletions(names) | self._uncommitted(names)
        changes = [*self._changes({name for each in commands for name in DEFINED_IN[each.kind]}, "DM")]
        if not (deleted or changes or self._is_working) or not self._repository.tells_its_past:
            return {}
        return self._removed_paths(paths, deleted) | dict(self._removed_commands(commands, changes))

    @property
    def _is_working(self) -> bool:
        return isinstance(self._tree, WorkingTree)

    @cached_property
    def _commits(self) -> bytes:
        return self._repository.run("rev-list", "--no-merges", f"-{MOST_COMMITS}", self._tree.commit, "--")

    def _changes(self, names: Collection[str], kinds: str) -> Iterator[_Change]:
        """Newest first. Unlike `git log`, diff-tree runs no program that a repository's settings name."""
        asked = ("diff-tree", "--stdin", "-z", "-r", "-t", "--no-renames", f"--diff-filter={kinds}")
        ordered = sorted(names)
        for start in range(0, len(ordered), _NAMES_PER_CALL):
            some = literally(ordered[start : start + _NAMES_PER_CALL])
            yield from _parsed(self._repository.run(*asked, *some, given=self._commits))

    # Paths

    def _deletions(self, paths: Collection[str]) -> dict[str, str]:
        """The newest commit that deleted each."""
        # Git's time grows with the number of names, and many of these share a folder that is missing.
        tops = {next(a for a in ancestors(path) if self._is_first_missing(a)) for path in paths}
        commits: dict[str, str] = {}
        for change in self._changes(tops, "D"):
            if change.path in paths:
                commits.setdefault(change.path, change.commit)
        return commits

    def _is_first_missing(self, path: str) -> bool:
        return "/" not in path or os.path.dirname(path) in self._present

    def _uncommitted(self, names: Collection[str]) -> dict[str, str]:
        committed = _with_folders(
            self._repository.everything_in(self._tree.commit) if self._is_working else ()
        )
        return dict.fromkeys(committed.intersection(names), "")

    @cached_property
    def _present(self) -> set[str]:
        return _with_folders(self._tree.entries)

    @cached_property
    def _by_last_step(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._present:
            paths.setdefault(os.path.basename(path), []).append(path)
        return paths

    def _may_exist(self, reference: Reference) -> bool:
        """A note often leaves out the start of a path. Links and submodules hide what is below them."""
        end = "/" + re.sub(r"^(\.\./)+", "", reference.name)
        above = (self._tree.entries.get(each) for path in reference.paths for each in ancestors(path))
        return (
            not self._present.isdisjoint(reference.paths)
            or any(entry and (entry.kind == "commit" or entry.mode == LINK) for entry in above)
            or any(path.endswith(end) for path in self._by_last_step.get(os.path.basename(end), ()))
        )

    def _removed_paths(
        self, references: list[Reference], deleted: dict[str, str]
    ) -> dict[Reference, Removal]:
        gone = {each: path for each in references for path in reversed(each.paths) if path in deleted}
        built = self._built(gone)
        gone = {each: path for each, path in gone.items() if each not in built}
        new_names = self._names_now({path: deleted[path] for path in gone.values()})
        return {each: Removal(deleted[path], path, new_names.get(path, "")) for each, path in gone.items()}

    def _built(self, gone: dict[Reference, str]) -> set[Reference]:
        """Those that git ignores, as it does what a build makes: there, or under a folder further down."""
        places = [(each, "", path) for each, path in gone.items()]
        for each in gone:
            first, _, rest = each.name.partition("/")
            below = set(self._by_last_step.get(first, ()) if rest else ())
            places += [(each, folder, f"{folder}/{rest}") for folder in below - self._tree.entries.keys()]
        ignored = self._ignored({name for _, *names in places for name in names if name})
        return {each for each, folder, path in places if path in ignored and folder not in ignored}

    def _ignored(self, paths: Collection[str]) -> set[str]:
        """By the tree's own rules, since a commit has no work tree."""
        rules = {os.path.join(folder, ".gitignore") for path in paths for folder in ("", *ancestors(path))}
        if not paths:
            return set()
        given = as_records(f"./{path}{end}" for path in paths for end in ("", "/"))
        try:
            with TemporaryDirectory(prefix="memoryhub-") as folder:
                for name in rules & self._tree.entries.keys():
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, name).write_bytes(self._read(name) or b"")
                asked = ("check-ignore", "--no-index", "-z", "--stdin")
                listed = run(
                    folder, *asked, given=given, allowed=(0, 1), git_dir=self._repository.layout.git_dir
                )
        except OSError as error:
            raise GitError(f"A temporary folder for git cannot be written: {error.strerror}.") from None
        return set(map(os.path.normpath, records(listed)))

    def _names_now(self, deleted: dict[str, str]) -> dict[str, str]:
        """Of those that were renamed to something that the tree has."""
        found: dict[str, str] = {}
        trails = {path: path for path in deleted}
        for _ in range(_MOST_RENAMES):
            moved = {
                first: self._moved(last, deleted[last]) for first, last in trails.items() if deleted.get(last)
            }
            found |= {first: new for first, new in moved.items() if new in self._present}
            trails = {first: new for first, new in moved.items() if new and first not in found}
            deleted = self._deletions(set(trails.values()))
        return found

    def _moved(self, path: str, commit: str) -> str:
        """A folder has moved if most of its files went to one new folder, and none went elsewhere."""
        if commit not in self._moves:
            self._moves[commit] = self._moves_in(commit)
        moves = self._moves[commit]
        inside = {old.removeprefix(path): new for old, new in moves.items() if is_within(old, path)}
        places = Counter(new.removesuffix(rest) for rest, new in inside.items() if new and new.endswith(rest))
        place = next((place for place, count in places.items() if count * 2 > len(inside)), "")
        return place if all(is_within(new, place) for new in inside.values() if new) else ""

    def _moves_in(self, commit: str) -> dict[str, str]:
        """Each file that it took away, with its new name if it has one."""
        asked = ("diff-tree", "-z", "-r", "--no-commit-id")
        listed = self._repository.run(*asked, "--no-renames", "--diff-filter=AD", commit, "--")
        changes = [change for change in _parsed(listed) if change.mode != "160000"]
        moves = {change.path: "" for change in changes if change.status == "D"}
        if len(moves) == len(changes):
            return moves
        blobs = {change.old if change.status == "D" else change.new for change in changes}
        missing = blobs - self._repository.sizes(blobs).keys()
        if 0 < len(missing) <= _MOST_FETCHED:
            self._repository.fetch_blobs(missing)
            missing -= self._repository.sizes(missing).keys()
        likeness = "-M100%" if missing else "-M60%"
        listed = self._repository.run(
            *asked, likeness, "-l1000", "--diff-filter=R", "--name-status", commit, "--"
        )
        fields = records(listed)
        # Any two empty files are alike.
        empty = {change.path for change in changes if change.old in EMPTY_BLOBS}
        renames = zip(fields[1::3], fields[2::3], strict=True)
        return {old: new for old, new in (moves | dict(renames)).items() if old not in empty}

    # Commands

    def _removed_commands(
        self, references: list[Reference], changes: list[_Change]
    ) -> Iterator[tuple[Reference, Removal]]:
        """A command counts only if a file at the root had it, and no file anywhere has it now."""
        for kind in {reference.kind for reference in references}:
            versions = [change for change in changes if change.path in DEFINED_IN[kind]][:_MOST_VERSIONS]
            if self._is_working:
                committed = self._repository.tree(self._tree.commit, DEFINED_IN[kind]).items()
                versions[:0] = [_Change("", entry.mode, entry.id, "", "M", name) for name, entry in committed]
            versions = [change for change in versions if change.mode.startswith("100")]
            blobs = self._repository.blobs({change.old for change in versions})
            had = {blob: commands_in(kind, data) for blob, data in blobs.items() if isinstance(data, bytes)}
            for reference in (each for each in references if each.kind is kind):
                last = next(
                    (v for v in versions if v.old in had and reference.name in had[v.old].defined), None
                )
                if last and not any(each.may_run(reference.name) for each in self._commands_now(kind)):
                    yield reference, Removal(last.commit, last.path)

    def _commands_now(self, kind: Named) -> list[Commands]:
        if kind not in self._commands:
            names = [name for name in self._tree.entries if may_define(kind, name)]
            self._tree.load(name for name in names if self._tree.entries[name].kind == "blob")
            texts = map(self._read, names)
            self._commands[kind] = [UNKNOWN_COMMANDS if t is None else commands_in(kind, t) for t in texts]
        return self._commands[kind]

    def _read(self, name: str) -> bytes | None:
        try:
            return self._tree.read(os.path.join(self._tree.root, name)).data
        except Unreadable:
            return None


def _parsed(listed: bytes) -> Iterator[_Change]:
    commit = ""
    for match in _CHANGE.finditer(os.fsdecode(listed)):
        if match["commit"]:
            commit = match["commit"]
        else:
            yield _Change(commit, *match.group("mode", "old", "new", "status", "path"))


def _with_folders(files: Iterable[str]) -> set[str]:
    names: set[str] = set()
    for name in files:
        while name and name not in names:
            names.add(name)
            name = name.rpartition("/")[0]
    return names
