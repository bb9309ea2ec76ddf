"""Questions that git answers from its own records. Names are relative to the root."""

import os
import re
from collections.abc import Collection, Container, Iterable
from functools import cached_property
from io import BytesIO
from tempfile import TemporaryFile
from typing import NamedTuple

from memoryhub.files.errors import HubError
from memoryhub.files.git.running import GitError, as_records, literally, records, run
from memoryhub.files.paths import ancestors
from memoryhub.files.source import describe_size

LARGEST_BLOB = 8 * 1024 * 1024
# A small repository can unpack to any size.
MOST_HELD = 64 * 1024 * 1024  # Of files that are read only in case they matter.
_MOST_READ = 256 * 1024 * 1024  # At once.
_LONGEST_LISTING = 128 * 1024 * 1024  # About a million files.
_INDEX_ENTRY = re.compile(
    r"(?P<tag>\S) \d+ (?P<id>\w+) \d\t(?P<name>[^\0]*)\0"
    # What --debug adds has no promised format.
    r"(?:.*\n *mtime: (?P<seconds>\d+):(?P<nanoseconds>\d+)\n(?:.*\n)*? *size: (?P<size>\d+).*\n)?"
)


class Committed(NamedTuple):
    mode: str
    kind: str  # blob, tree, or commit for a submodule.
    id: str


class Staged(NamedTuple):
    id: str
    is_skipped: bool  # git does not expect it on the disk.
    modified_ns: int  # This and `size` are the file's, when git last found it unchanged.
    size: int


class IgnoreRule(NamedTuple):
    origin: str
    line: str


class Layout(NamedTuple):
    hash_name: str
    git_dir: str
    objects: str
    attributes: str
    head: str  # Empty before the first commit.


class Repository:
    """For one short look: it keeps its answers. Every question can raise `GitError`."""

    def __init__(self, root: str, git_dir: str = ".git") -> None:
        """A bare one is its own `git_dir`, which is given as a dot."""
        self.root = root
        self.git_dir = git_dir

    def run(self, *arguments: str, given: bytes = b"", allowed: Container[int] = (0,)) -> bytes:
        return run(self.root, *arguments, given=given, allowed=allowed, git_dir=self.git_dir)

    @cached_property
    def layout(self) -> Layout:
        paths = ("--git-dir", "--git-path", "objects", "--git-path", "info/attributes")
        asked = ("rev-parse", "--show-object-format", *paths, "--verify", "--quiet", "HEAD")
        answers = os.fsdecode(self.run(*asked, allowed=(0, 1))).split("\n")
        if len(answers) > len(Layout._fields) + 1 or answers[0] not in ("sha1", "sha256"):
            raise GitError(
                f"git could not say where {self.root} keeps its commits. It must be 2.32 or later."
            )
        git_dir, objects, attributes = (os.path.join(self.root, path) for path in answers[1:4])
        return Layout(answers[0], git_dir, objects, attributes, answers[4])

    @cached_property
    def settings(self) -> dict[str, str]:
        """From every configuration file, with its includes. A name with no value is true."""
        pairs = (record.partition("\n") for record in records(self.run("config", "--list", "-z")))
        return {name: value if has_value else "true" for name, has_value, value in pairs}

    @property
    def tells_its_past(self) -> bool:
        """False for a shallow or partial clone, and where git distrusts the owner."""
        asked = ("rev-parse", "--is-shallow-repository")
        if run(self.root, *asked, allowed=(0, 128), git_dir=None).strip() != b"false":
            return False
        promisors = (name for name in self.settings if re.fullmatch(r"remote\..+\.promisor", name))
        return "extensions.partialclone" not in self.settings and not any(map(self.is_on, promisors))

    def is_on(self, setting: str, *, by_default: bool = False) -> bool:
        value = self.settings.get(setting)
        return by_default if value is None else value.lower() not in ("false", "no", "off", "0", "")

    def committed(self, names: Iterable[str]) -> dict[str, Committed]:
        return self.tree(self.layout.head, names) if self.layout.head else {}

    def tree(self, tree: str, names: Iterable[str] = ()) -> dict[str, Committed]:
        """The entries with these names, or else those at the top."""
        listed = (r.partition("\t") for r in records(self.run("ls-tree", "-z", tree, *literally(names))))
        return {name: Committed(*fields.split()) for fields, _, name in listed}

    def blob(self, blob: str) -> bytes:
        return self.run("cat-file", "blob", blob)

    def sizes(self, blobs: Collection[str]) -> dict[str, int]:
        """Of those that it has."""
        ids = "".join(f"{blob}\n" for blob in blobs).encode()
        described = self.run("cat-file", "--batch-check", given=ids).decode() if ids else ""
        return {blob: int(size) for blob, size in re.findall(r"(\w+) blob (\d+)", described)}

    def fetched_sizes(self, blobs: Collection[str]) -> dict[str, int]:
        """Of all, once it has fetched those that it lacks."""
        sizes = self.sizes(blobs)
        if missing := set(blobs) - sizes.keys():
            self.fetch_blobs(missing)
            sizes |= self.sizes(missing)
        if len(sizes) < len(blobs):
            raise GitError(f"{self.root} is a partial clone that lacks some files. Fetch them first.")
        return sizes

    def blobs(self, blobs: Collection[str]) -> dict[str, bytes | int]:
        """The size alone of any that is too large for an agent's prompt."""
        sizes = self.fetched_sizes(blobs)
        small = [blob for blob, size in sizes.items() if size <= LARGEST_BLOB]
        if sum(sizes[blob] for blob in small) > _MOST_READ:
            raise HubError(f"The files to read in this repository exceed {describe_size(_MOST_READ)}.")
        found: dict[str, bytes | int] = dict(sizes)
        if small:
            output = BytesIO(self.run("cat-file", "--batch=", given="\n".join([*small, ""]).encode()))
            for blob in small:
                found[blob] = output.read(sizes[blob] + 2)[1:-1]  # Between an empty heading and a line break.
        return found

    def fetch_blobs(self, blobs: Collection[str]) -> None:
        """A user's own repository is never fetched into."""

    def everything_in(self, commit: str) -> dict[str, Committed]:
        """Each file, link and submodule."""
        with TemporaryFile() as listing:
            run(self.root, "ls-tree", "-r", "-z", commit, git_dir=self.git_dir, into=listing)
            if listing.tell() > _LONGEST_LISTING:
                raise HubError(f"The list of this commit's files exceeds {describe_size(_LONGEST_LISTING)}.")
            listing.seek(0)
            listed = (record.partition("\t") for record in records(listing.read()))
        return {name: Committed(*fields.split()) for fields, _, name in listed}

    def size_of(self, blob: str) -> int:
        return int(self.run("cat-file", "-s", blob))

    def staged(self, names: Collection[str]) -> dict[str, Staged]:
        """What the index has. In a sparse one, a folder that is left out is one entry, ending in a slash."""
        if not names:
            return {}
        # To expand a sparse index, git would write trees.
        scope = ["--sparse"] if self.is_on("index.sparse") else literally(names)
        listed = os.fsdecode(self.run("ls-files", "-z", "-t", "--stage", "--debug", *scope))
        return {
            entry["name"]: Staged(
                entry["id"],
                entry["tag"] == "S",
                int(entry["seconds"] or 0) * 10**9 + int(entry["nanoseconds"] or 0),
                int(entry["size"] or -1),
            )
            for entry in _INDEX_ENTRY.finditer(listed)
        }

    def left_out(self, names: Collection[str]) -> set[str]:
        """Those that are absent because git keeps them off the disk, as in a sparse checkout."""
        absent = [name for name in names if not os.path.lexists(os.path.join(self.root, name))]
        skipped = {name for name, entry in self.staged(absent).items() if entry.is_skipped}
        in_folder = [name for name in absent if any(f"{above}/" in skipped for above in ancestors(name))]
        return skipped.intersection(absent) | (self.committed(in_folder).keys() if in_folder else set())

    def ignored(self, names: Collection[str]) -> dict[str, IgnoreRule]:
        """Those that git neither tracks nor would add."""
        if not names:
            return {}
        # It takes no :(literal). The "./" keeps a leading colon from being read as magic.
        given = as_records(f"./{name}" for name in names)
        asked = ("check-ignore", "--no-index", "--verbose", "-z", "--stdin")
        fields = records(self.run(*asked, given=given, allowed=(0, 1)))
        rules = {
            name.removeprefix("./"): IgnoreRule(origin, line)
            for origin, line, pattern, name in zip(*(fields[n::4] for n in range(4)), strict=True)
            if not pattern.startswith("!")
        }
        tracked = self.staged(rules)
        return {name: rule for name, rule in rules.items() if name not in tracked}

    def last_author(self, names: Iterable[str] = ()) -> str:
        """Of the newest commit, or the newest that changed one of `names`, as `Name <address>`."""
        if not self.layout.head:
            return ""
        asked = ("rev-list", "-1", "--encoding=UTF-8", "--format=%an <%ae>", self.layout.head)
        return self.run(*asked, *literally(names)).decode(errors="replace").partition("\n")[2].strip()
