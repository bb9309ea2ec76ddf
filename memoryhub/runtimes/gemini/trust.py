"""Whether the user has trusted the folder where a session starts."""

import os
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from memoryhub.files.paths import is_within
from memoryhub.runtimes.gemini.jsonfile import JsonFile
from memoryhub.runtimes.gemini.paths import plain, utf16_order

NAME = "trustedFolders.json"
TRUSTED, PARENT_TRUSTED, DISTRUSTED = "TRUST_FOLDER", "TRUST_PARENT", "DO_NOT_TRUST"


class Trust(Enum):
    GIVEN = auto()
    LACKING = auto()  # `gemini -p` refuses to run.
    RESTRICTED = auto()  # A variable withdraws it while the check is off, so a session runs without it.


class Rule(NamedTuple):
    key: str
    level: str

    @property
    def folder(self) -> str:
        return os.path.dirname(self.key) if self.level == PARENT_TRUSTED else self.key

    @property
    def weight(self) -> int:
        """The length of its key, though a rule for a parent covers less than that names."""
        return len(utf16_order(self.key))


def fault_of(file: JsonFile) -> str:
    is_valid = all(level in (TRUSTED, PARENT_TRUSTED, DISTRUSTED) for level in file.values.values())
    return file.fault or ("" if is_valid else "has an unknown level of trust")


def rules_in(file: JsonFile, cwd: str) -> Iterator[Rule]:
    levels = {plain(os.path.join(cwd, key)): level for key, level in file.values.items()}
    return map(Rule._make, levels.items())


def deciding_rule(file: JsonFile, cwd: str, resolve: Callable[[str], str] = str) -> Rule | None:
    covering = (rule for rule in rules_in(file, cwd) if is_within(cwd, resolve(rule.folder)))
    return max(covering, key=lambda rule: rule.weight, default=None)
