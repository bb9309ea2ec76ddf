"""A source that stays inside a project, and the test of what may be written."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from memoryhub.files.errors import Problem, Unreadable, WriteError
from memoryhub.files.paths import ancestors, is_within
from memoryhub.files.source import MAX_MEMORY_BYTES, Entry, File, Source, Stat, stat_or_none

TEXT_SUFFIXES = (".md", ".markdown", ".txt")
MANIFEST_SUFFIXES = (".yaml", ".yml")

_SENSITIVE_FOLDERS = frozenset({".git", ".ssh", ".aws", ".gnupg", ".kube", ".azure"})
# Claude Code's personal settings are where people keep their keys, under `env`.
_SENSITIVE_PATHS = (".docker/config.json", ".claude/settings.local.json")
_SENSITIVE_NAME = re.compile(
    r"""\.env(rc)? | \.env[._-].* | .*\.env | \.dev\.vars
      | id_(rsa|dsa|ecdsa|ed25519)(_\w+)? | .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfvars)
      | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|my\.cnf|vault-token)
      | \.?(.*[._-])?(credentials|secrets?)(\.(json|ya?ml|toml|ini|xml|csv|txt|cfg|conf))?
      | service[._-]?account.*\.json | client_secret.*\.json | auth\.json | kubeconfig | g?shadow""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_BUILD_FILE = re.compile(
    r"/(([\w.-]*[._-])?(requirements|constraints)([._/-][\w.-]*)?|CMake(Lists|Cache)|conanfile|meson_options)\.txt\Z"
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_HARMLESS_SUFFIXES = (".md", ".markdown", ".example", ".sample", ".template", ".dist")


def is_build_file(path: str) -> bool:
    """These end in .txt, but are code to the tools that read them."""
    return _BUILD_FILE.search(path) is not None


@lru_cache(maxsize=256)
def is_sensitive(path: str) -> bool:
    """Whether a file is, by its name, a `.env`, a key or a credentials file."""
    *folders, name = path.lower().split("/")
    if not _SENSITIVE_FOLDERS.isdisjoint(folders) or path.endswith(_SENSITIVE_PATHS):
        return True
    return not name.endswith(_HARMLESS_SUFFIXES) and _SENSITIVE_NAME.fullmatch(name) is not None


@dataclass(frozen=True)
class Bounds:
    """What holds for every project, besides its own workspace and store. Paths have no links."""

    allowed: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    exempt: tuple[str, ...] = ()  # Parts of a forbidden folder that can hold projects.

    def forbids(self, real: str) -> bool:
        for forbidden in self.forbidden:
            if is_within(real, forbidden):
                return not any(is_within(real, folder) for folder in self.exempt)
        return False


class Confined:
    """Refuses whatever resolves outside the roots, without saying whether it exists."""

    def __init__(self, inner: Source, roots: Iterable[str], bounds: Bounds) -> None:
        self.inner = inner
        self._roots = {root.rstrip("/") + "/": root for root in (*roots, *bounds.allowed)}
        self._bounds = bounds
        self._forbidden = tuple(folder.rstrip("/") for folder in bounds.forbidden)

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        self._admit_file(path, real := self.inner.resolve(path))
        file = self.inner.read(path, limit, partial=partial)
        if file.real_path != real:  # A link may have moved since the first check.
            self._admit_file(path, file.real_path)
        return file

    def list(self, path: str) -> list[Entry]:
        self._admit(path, self.inner.resolve(path))
        return self.inner.list(path)

    def stat(self, path: str) -> Stat:
        self._admit(path, self.inner.resolve(path))
        return self.inner.stat(path)

    def resolve(self, path: str) -> str:
        return self.inner.resolve(path)

    def contains(self, path: str) -> bool:
        return self._root_of(self.resolve(path)) is not None

    def writable(self, path: str, suffixes: tuple[str, ...] = TEXT_SUFFIXES) -> str:
        """The real path that a write to `path` would change, if MemoryHub may change it."""
        real = self.resolve(path)
        try:
            if self.resolve(real) != real:  # Resolving stops at a loop, and leaves later links in place.
                raise Unreadable(path, Problem.LOOP)
            self._admit_file(path, real)
        except Unreadable as error:
            raise WriteError(f"{path} {error.reason}, so MemoryHub will not write it.") from None
        if not real.lower().endswith(suffixes):
            link = "" if real == os.path.normpath(path) else f" It is a link to {real}."
            raise WriteError(
                f"{path} is not a {', '.join(suffixes)} file, so MemoryHub leaves it alone.{link}"
            )
        if is_build_file(real):
            raise WriteError(f"{path} tells a build what to install or run, so MemoryHub leaves it alone.")
        for step in ancestors(real):
            control = _CONTROL.search(os.path.basename(step))
            if control and stat_or_none(self.inner, step) is None:
                raise WriteError(
                    f"A new name cannot hold a line break or a control character (U+{ord(control[0]):04X})."
                )
        return real

    def _root_of(self, real: str) -> str | None:
        if real.startswith(self._forbidden) and self._bounds.forbids(real):
            return None
        for prefix, root in self._roots.items():
            if real.startswith(prefix) or real == root:
                return root
        return None

    def _admit(self, path: str, real: str) -> str:
        root = self._root_of(real)
        if root is None:
            raise Unreadable(path, Problem.OUTSIDE)
        return root

    def _admit_file(self, path: str, real: str) -> None:
        if is_sensitive(real.removeprefix(self._admit(path, real))):
            raise Unreadable(path, Problem.SENSITIVE)
