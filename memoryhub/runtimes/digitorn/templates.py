"""Filling in `{{…}}`, as the compiler does, from the manifest and from values given for the app alone."""

import re
from collections.abc import Iterator

from memoryhub.files.errors import Unreadable
from memoryhub.files.source import Source
from memoryhub.runtimes.adapter import Given, Rejected
from memoryhub.runtimes.digitorn.bundle import Bundle, Unresolved
from memoryhub.runtimes.digitorn.manifest import APP_FIELDS, Manifest
from memoryhub.runtimes.prompt import Candidate, Fate, Location, Origin, Role, Segment

MAX_DEPTH = 10
MAX_CHARACTERS = 2 * 1024 * 1024
MAX_PLACEHOLDERS = 10_000
MAX_BYTES_READ = 8 * 1024 * 1024

_SPACE = re.compile(r"\s*")
_HOST_FACTS = frozenset(
    {
        "arch",
        "cwd",
        "date",
        "digitorn_version",
        "home",
        "hostname",
        "is_linux",
        "is_macos",
        "is_windows",
        "locale",
    }
    | {"os", "path_sep", "pid", "platform", "python_version", "shell", "shell_family", "temp_dir", "time"}
    | {"timestamp", "tmpdir", "user"}
)
DAEMON_FOLDER = ("{{env.PWD}}", "{{sys.cwd}}")


def placeholders(text: str) -> Iterator[tuple[int, int]]:
    """The span of each `{{…}}`, whose inside may be padded with any white space but holds no newline.

    A regular expression for this takes quadratic time on a run of braces.
    """
    position = close = inside_end = 0
    while (start := text.find("{{", position)) != -1:
        padding = _SPACE.match(text, start + 2)
        inside = padding.end() if padding else start + 2
        if 0 <= close <= inside and (close := text.find("}}", inside + 1)) != -1:
            inside_end = inside + len(text[inside:close].rstrip())
        newline = text.find("\n", inside, inside_end)
        if close != -1 and newline == -1:
            yield start, (position := close + 2)
        elif text.startswith("}}", inside) and text[start + 2 : inside].strip("\n"):
            yield start, (position := inside + 2)  # `{{ }}` names the variable " ".
        elif close == -1:
            return
        else:
            position = max(start + 1, text.rfind("{{", start, newline))


class Expander:
    """Expands one manifest's templates on one budget. If `lenient`, what has no value stays as written."""

    def __init__(self, source: Source, manifest: Manifest, given: Given, *, lenient: bool = False) -> None:
        self._lenient = lenient
        self._manifest = manifest
        self._given = given
        self._bundle = Bundle(source, manifest, checks_front_matter=not lenient)
        self._variables = manifest.template_values
        self._characters = self._placeholders = 0
        self._unknowns: list[str] = []
        self._unread: list[Candidate] = []

    def expand(self, text: str, where: Location) -> list[Segment]:
        try:
            return self._expand(Segment(text, Origin.APP, *where), 0)
        except Unresolved as error:
            raise Rejected(where, str(error)) from None
        except _TooLarge:
            raise Rejected(where, "its templates expand beyond MemoryHub's limit") from None

    def take_unknowns(self) -> tuple[str, ...]:
        """What could not be known since the last call."""
        unknowns, self._unknowns = tuple(dict.fromkeys(self._unknowns)), []
        return unknowns

    def take_candidates(self) -> list[Candidate]:
        """The files that were opened, or could not be, since the last call."""
        reason = "is part of the app's own prompt"
        found = [
            Candidate(path, Fate.LOADED, reason, Role.TEMPLATE) for path in self._bundle.opened
        ] + self._unread
        self._bundle.opened, self._unread = [], []
        return list(dict.fromkeys(found))

    def _expand(self, segment: Segment, depth: int) -> list[Segment]:
        if depth > MAX_DEPTH:
            raise Unresolved(f"its templates nest more than {MAX_DEPTH} deep; does a variable name itself?")
        text = segment.text
        self._characters += len(text)
        if self._characters > MAX_CHARACTERS:
            raise _TooLarge
        result = []
        position, line = 0, segment.line
        for start, end in placeholders(text):
            written, expression = text[start:end], text[start + 2 : end - 2].strip()
            if "|" in expression:
                continue  # Filters run in a chat, not in the compiler.
            try:
                value = self._first_of(expression)
            except Unresolved:
                if self._lenient:
                    continue
                raise
            if value.text == written:
                continue
            result.append(segment._replace(text=text[position:start], line=line))
            line = line and line + text.count("\n", position, end)
            inserted = value if value.path else segment._replace(text=value.text, line=None)
            result += self._expand(inserted, depth + 1 if "{{" in value.text else depth)
            position = end
        result.append(segment._replace(text=text[position:], line=line))
        return [piece for piece in result if piece.text]

    def _first_of(self, expression: str) -> Segment:
        *preferred, last = (choice.strip() for choice in expression.split("??"))
        for choice in preferred:
            try:
                if (value := self._look_up(choice)).text != "{{" + choice + "}}" or choice.startswith("sys."):
                    return value
            except Unresolved:
                continue
        return self._look_up(last)

    def _look_up(self, name: str) -> Segment:
        # Each folder in a file's name takes system calls to resolve.
        self._placeholders += 1 + (0 if name.startswith(("'", '"')) else name.count("/"))
        if self._placeholders > MAX_PLACEHOLDERS or self._bundle.bytes_read > MAX_BYTES_READ:
            raise _TooLarge
        try:
            return self._file(name) or Segment(self._value(name), Origin.APP)
        except Unreadable as error:
            self._unread.append(Candidate.unread(error, Role.TEMPLATE))
            self._unknowns.append(str(error))
            return Segment("{{" + name + "}}", Origin.APP)

    def _file(self, name: str) -> Segment | None:
        if name.startswith("include:"):
            return self._bundle.include(name.removeprefix("include:"))
        namespace, dot, key = name.partition(".")
        match namespace + dot:
            case "prompt." | "skill.":
                return self._bundle.text(f"{namespace}s", key)
            case "asset.":
                return self._bundle.asset_url(key)
            case "asset_b64.":
                return self._bundle.asset_data(key)
            case "behavior.":
                return self._bundle.behavior(key)
        return None

    def _value(self, name: str) -> str:
        if name and name[0] == name[-1] and name[0] in "'\"":
            return name[1:-1]
        literal = "{{" + name + "}}"
        namespace, dot, key = name.partition(".")
        if dot and namespace in ("env", "secret") and (value := self._given.env.get(key)) is not None:
            return value
        if literal in DAEMON_FOLDER and self._given.daemon_cwd:
            return self._given.daemon_cwd
        if dot and namespace in ("env", "secret"):
            if key not in self._given.env or literal in DAEMON_FOLDER:
                self._unknowns.append(f"No value is given for {literal}, so it is taken as unset.")
            return literal
        if dot and namespace == "sys":
            if key not in _HOST_FACTS:
                raise Unresolved(f"{literal} is not a fact that Digitorn knows")
            self._unknowns.append(f"{literal} is filled in on the daemon's host.")
            return literal
        if dot and namespace == "app":
            name = f"_app_{key}"
            if name not in self._variables:
                raise Unresolved(f"{literal} is not one of {', '.join(APP_FIELDS)}")
        if name in self._variables:
            return str(self._variables[name])
        if dot:
            return literal
        raise Unresolved(f"{literal[:80]} names a variable that is not declared")


class _TooLarge(Exception):
    """Unlike `Unresolved`, no `??` recovers from this."""
