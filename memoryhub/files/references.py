"""What a note can name in a repository, and how to tell from a file's text which commands it defines."""

import json
import os
import re
from enum import StrEnum
from typing import NamedTuple

from memoryhub.files.text import BOM, decode


class Named(StrEnum):
    PATH = "path"
    SCRIPT = "script"
    TARGET = "make target"
    RECIPE = "just recipe"


class Reference(NamedTuple):
    kind: Named
    name: str
    folder: str = ""  # The note's, from the repository's root. A path may start at either.

    @property
    def paths(self) -> list[str]:
        """What a path may mean, from the root. The reading beside the note is first."""
        # In a package's own notes, a folder such as `tests/` is that package's.
        is_local = "/" not in self.name and not self.folder.startswith(".")
        starts = (self.folder,) if is_local else (self.folder, "")
        readings = (os.path.normpath(os.path.join(folder, self.name)) for folder in starts)
        return [path for path in dict.fromkeys(readings) if path.partition("/")[0] not in ("", ".", "..")]


class Removal(NamedTuple):
    commit: str  # Empty for a change that is not committed yet.
    path: str  # What was removed, or the file that defined the command.
    renamed_to: str = ""


DEFINED_IN = {
    Named.SCRIPT: ("package.json",),
    Named.TARGET: ("GNUmakefile", "makefile", "Makefile"),
    Named.RECIPE: ("justfile", "Justfile", ".justfile"),
}
_INCLUDED = {Named.SCRIPT: (), Named.TARGET: (".mk", ".make", ".mak"), Named.RECIPE: (".just",)}
_TARGETS = re.compile(r"^ *+([^\s:=#][^:=#\n]*+)::?+(?!:?=)", re.MULTILINE)
_PHONY = re.compile(r"^\.PHONY *:(.*)", re.MULTILINE)
_RECIPE = re.compile(r"^(?:(?:alias|mod\??) +([\w-]+)|@?([\w-]++)(?:[ \t].*?)?:(?!=))", re.MULTILINE)


def may_define(kind: Named, path: str) -> bool:
    name = os.path.basename(path)
    is_variant = kind is Named.TARGET and name.startswith("Makefile.")
    return name in DEFINED_IN[kind] or name.endswith(_INCLUDED[kind]) or is_variant


class Commands(NamedTuple):
    """Those of one file."""

    defined: frozenset[str] = frozenset()
    possible: frozenset[str] = frozenset()  # Others that may run too. A % stands for any text.

    def may_run(self, name: str) -> bool:
        patterns = (each.partition("%") for each in self.possible if "%" in each)
        is_known = name in self.defined or name in self.possible
        return is_known or any(name.startswith(start) and name.endswith(end) for start, _, end in patterns)


UNKNOWN_COMMANDS = Commands(possible=frozenset("%"))


def commands_in(kind: Named, data: bytes) -> Commands:
    text = decode(data).removeprefix(BOM)
    if kind is Named.SCRIPT:
        return _scripts_in(text)
    if kind is Named.RECIPE:
        return Commands(frozenset(alias or name for alias, name in _RECIPE.findall(text)))
    text = re.sub(r"\\\r?\n", " ", text)
    targets = frozenset(" ".join(_TARGETS.findall(text)).split())
    # A target that a variable names is known only from the list of phony ones.
    computed = " ".join(_PHONY.findall(text)).split() if any("$" in name for name in targets) else []
    return Commands(targets, frozenset([*computed, *(name for name in targets if "%" in name)]))


def _scripts_in(text: str) -> Commands:
    """pnpm, yarn and bun run a dependency's program by its name too."""
    try:
        package = json.loads(text)
        packages = [*package.get("dependencies", ()), *package.get("devDependencies", ())]
        return Commands(frozenset(package.get("scripts", ())), frozenset(map(str, packages)))
    except (ValueError, TypeError, AttributeError, RecursionError):
        return UNKNOWN_COMMANDS
