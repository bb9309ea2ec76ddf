"""Paths as people and their environment give them."""

import os
import unicodedata
from contextlib import suppress

from memoryhub.files.paths import is_within
from memoryhub.files.source import Disk

# Stands for the home of a user who has none. Nothing can exist below a device, even for root.
NO_HOME = f"{os.devnull}/⟨HOME is not set⟩"


def user_home() -> str:
    """Without HOME and an entry in the user database, `~` would name a folder in the current one."""
    home = os.path.expanduser("~")
    return NO_HOME if home == "~" else home


def needs_home(path: str) -> bool:
    return is_within(path, NO_HOME)


def real_spelling(path: str) -> str:
    """The real path, with each name as its folder lists it, which is how git and a runtime report it.

    macOS opens a name in any case and Unicode form, and `realpath` keeps the one that it was given.
    """
    spelled = "/"
    for name in filter(None, Disk().resolve(path).split("/")):
        spelled = os.path.join(spelled, _as_listed(spelled, name))
    return spelled


def _as_listed(folder: str, name: str) -> str:
    with suppress(OSError, ValueError):
        if name not in (listed := os.listdir(folder)):
            typed = os.lstat(os.path.join(folder, name))
            for other in (each for each in listed if _folded(each) == _folded(name)):
                if os.path.samestat(typed, os.lstat(os.path.join(folder, other))):
                    return other
    return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())
