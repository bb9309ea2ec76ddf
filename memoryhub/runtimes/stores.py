"""What an adapter says about its runtime's stores."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from memoryhub.files.errors import Unreadable
from memoryhub.files.source import Source, is_folder
from memoryhub.runtimes.adapter import Kind, Listed
from memoryhub.runtimes.prompt import Runtime


class Site(NamedTuple):
    """A folder that may have a store."""

    root: str
    seen_at: str  # Where agents see it, which is the path that a runtime names its store after.
    is_git: bool
    key: str


def _markdown_name(topic: str) -> str | None:
    stem = topic.removesuffix(".md")
    return f"{stem}.md" if stem and "/" not in stem else None


def home_named(name: str) -> Callable[[Source, str], str]:
    """For `find_home`. People give either a folder of that name or the home folder around it."""

    def find_home(source: Source, folder: str) -> str:
        inner = os.path.join(folder, name)
        return source.resolve(inner if is_folder(source, inner) else folder)

    return find_home


@dataclass(frozen=True, kw_only=True, eq=False)
class StoreKind:
    """A store is a folder of Markdown: an index that loads, and topics that the agent reads on demand."""

    runtime: Runtime
    area: str  # Starts the names of its files, as in `store/MEMORY.md`. It never changes once released.

    default_home: Callable[[], str]
    # Given a home: where a site's store lies or would, and the path of each store that is there.
    locate: Callable[[Source, str, Site], str]
    list_in: Callable[[Source, str], list[str]]  # Raises `Unreadable`, but not for a home that is missing.
    # The home that a person means by a folder.
    find_home: Callable[[Source, str], str] = lambda source, folder: source.resolve(folder)
    # Given a home and some of its stores: the workspace of each, as far as the runtime's records tell.
    trace: Callable[[Source, str, set[str]], dict[str, str]] = lambda source, home, stores: {}
    index_names_topics: bool = True  # False where the runtime's own prompt says what else to read.
    # Given a home: whether `locate` gives one store for every site.
    is_common: Callable[[Source, str], bool] = lambda source, home: False
    # Folders of a home whose entries name the person's other projects. A sync does not list them.
    unlisted: tuple[str, ...] = ()
    # For `memoryhub key`: the store's name for a root, and the root of a session started in a folder.
    name_for: Callable[[str], str] | None = None
    root_of: Callable[[Source, str], str] = lambda source, folder: folder
    # Given a home and a root: the name, where the home's records can make it another than `name_for` gives.
    name_in: Callable[[Source, str, str], str] | None = None

    index: str = "MEMORY.md"
    index_header: str = ""  # The text that a new index starts with.
    loaded_part: Callable[[str], str] = str  # What the caps leave of an index.
    recaps: str = ""  # The name of its log of sessions, if it has one.
    topic_file: Callable[[str], str | None] = _markdown_name  # The file that the agent opens for a name.
    topic_rule: str = "A topic needs a name, with no slash in it."
    pointer: str = "(see {name})"  # How an entry of the index points to a topic.
    split_advice: str = "Merge them from a project's page."  # For worktrees that have a store each.

    def files_in(self, source: Source, store: str) -> list[Listed]:
        """The index, whether or not it exists, and every other Markdown file."""
        files = [Listed(os.path.join(store, self.index), Kind.INDEX)]
        closed = f"No {self.runtime.name} tool can open a file with this name."
        with suppress(Unreadable):  # The index's candidate reports the same cause.
            for name in (entry.name for entry in source.list(store)):
                if name.lower().endswith(".md") and name != self.index:
                    kind = Kind.RECAPS if name == self.recaps else Kind.TOPIC
                    files.append(
                        Listed(
                            os.path.join(store, name), kind, "" if self.topic_file(name) == name else closed
                        )
                    )
        return files
