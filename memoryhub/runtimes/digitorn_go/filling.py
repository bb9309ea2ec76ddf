"""Filling in `{{…}}`, as the Go compiler does, from the manifest and from values given for the app alone."""

import re
from typing import Any

from memoryhub.files.errors import Unreadable
from memoryhub.files.source import Source
from memoryhub.runtimes.adapter import Given, Rejected
from memoryhub.runtimes.digitorn.bundle import Unresolved
from memoryhub.runtimes.digitorn.dialect import Block, items_of, mapping_of
from memoryhub.runtimes.digitorn.manifest import APP_FIELDS, Manifest
from memoryhub.runtimes.digitorn.templates import MAX_BYTES_READ, MAX_CHARACTERS, MAX_DEPTH, MAX_PLACEHOLDERS
from memoryhub.runtimes.digitorn_go.app_files import AppFiles, NotNeeded
from memoryhub.runtimes.digitorn_go.expressions import INCLUDE, LITERAL, Expression, parse_expression
from memoryhub.runtimes.prompt import Candidate, Fate, Location, Origin, Role, Segment

HOST_FACTS = frozenset(
    """arch cwd date home hostname is_linux is_macos is_windows locale os path_sep pid platform shell
    shell_family temp_dir time timestamp tmpdir user""".split()  # noqa: SIM905
)
_LEFT_TO_A_TURN = frozenset(
    """agent approvals caller client context ctx error event events field input message msg output outputs
    param params previous result results session state step steps tasks tool turn user workspace ws
    """.split()  # noqa: SIM905
)
_FOR_A_TURN = re.compile(
    rf"\{{\{{(?:(?:env|secret|sys)\.[\w-]++|(?:{'|'.join(_LEFT_TO_A_TURN)})(?:\.[\w-]++)++)\}}\}}", re.ASCII
)
_SINGLE_KEYED = ("env", "secret", "sys", "prompt", "skill", "behavior")


class Filler:
    """Fills one manifest's placeholders on one budget. Unless it `reads`, it only checks that files exist."""

    def __init__(self, source: Source, manifest: Manifest, given: Given, *, reads: bool = True) -> None:
        self._given = given
        self._unknowns: list[str] = []
        self._unread: list[Candidate] = []
        self._files = AppFiles(source, manifest, given, self._unknowns, reads=reads)
        self._characters = self._placeholders = 0
        app = _spelled(mapping_of(manifest.value("app")))
        fields = APP_FIELDS | {"short_name": "short_name"}
        self._values = {
            "app": {key: app[field] for key, field in fields.items() if field in app},
            "var": _spelled(mapping_of(manifest.variables and manifest.variables.value)),
        }
        nodes = items_of(mapping_of(manifest.value("flow", "runtime.flow")).get("nodes"))
        self._left = _LEFT_TO_A_TURN | {str(mapping_of(node).get("id")) for node in nodes}

    def expand(self, text: str, where: Location) -> list[Segment]:
        try:
            return self._expand(Segment(text, Origin.APP, *where), 0)
        except Unresolved as error:
            raise Rejected(where, str(error)) from None

    def take_unknowns(self) -> tuple[str, ...]:
        """What could not be known since the last call."""
        unknowns = tuple(dict.fromkeys(self._unknowns))
        self._unknowns.clear()
        return unknowns

    def take_candidates(self) -> list[Candidate]:
        """The files that were opened, or could not be, since the last call."""
        reason = "is part of the app's own prompt"
        found = [Candidate(path, Fate.LOADED, reason, Role.TEMPLATE) for path in self._files.opened]
        found += self._unread
        self._files.opened, self._unread = [], []
        return list(dict.fromkeys(found))

    def _expand(self, segment: Segment, depth: int) -> list[Segment]:
        text = segment.text
        self._characters += len(text)
        if depth >= MAX_DEPTH:
            raise Unresolved(f"its placeholders nest {MAX_DEPTH} deep; does a variable name itself?")
        if self._characters > MAX_CHARACTERS:
            raise Unresolved("its templates expand beyond MemoryHub's limit")
        result = []
        copied = position = 0
        line = segment.line
        while (start := text.find("{{", position)) != -1:
            if (close := text.find("}}", start + 2)) == -1:
                raise Unresolved("a {{ is never closed" + (" in the text that it inserts" if depth else ""))
            position = close + 2
            value = self._value_of(text[start:position], is_inserted=depth > 0)
            if value is None or value.text == text[start:position]:
                continue
            result.append(segment._replace(text=text[copied:start], line=line))
            line = line and line + text.count("\n", copied, position)
            inserted = value if value.path else segment._replace(text=value.text, line=line)
            result += self._expand(inserted, depth + 1)
            copied = position
        result.append(segment._replace(text=text[copied:], line=line))
        return [piece for piece in result if piece.text]

    def _value_of(self, written: str, *, is_inserted: bool) -> Segment | None:
        """None to leave it as written. In inserted text, the compiler takes a bad placeholder for prose."""
        self._placeholders += 1 + written.count("/")  # Each folder takes system calls to resolve.
        if self._placeholders > MAX_PLACEHOLDERS or self._files.bytes_read > MAX_BYTES_READ:
            raise Unresolved("its templates expand beyond MemoryHub's limit")
        try:
            if (expression := parse_expression(written[2:-2])) is None:
                raise Unresolved(f"{written[:80]} is not a well-formed placeholder")
            return self._evaluate(expression)
        except Unresolved:
            if not is_inserted:
                raise
        except NotNeeded:
            pass
        except Unreadable as error:
            self._unread.append(Candidate.unread(error, Role.TEMPLATE))
            self._unknowns.append(str(error))
        return None

    def _evaluate(self, expression: Expression) -> Segment:
        namespace, key, _ = expression
        if namespace in _SINGLE_KEYED and "." in key:
            raise Unresolved(f"{str(expression)[:80]} must have a single name after {namespace}.")
        if namespace == INCLUDE:
            return self._files.include(key)
        match namespace:
            case "prompt" | "skill":
                return self._files.text(f"{namespace}s", key)
            case "behavior":
                return self._files.behavior(key)
            case "asset":
                return self._files.asset_url(self._values["app"].get("id", ""), key)
            case "asset_b64":
                return self._files.asset_data(key)
        return Segment(self._text_of(expression), Origin.APP)

    def _text_of(self, expression: Expression) -> str:
        namespace, key, _ = expression
        kept = str(Expression(namespace, key))
        if namespace == LITERAL:
            return key
        if namespace in self._values:
            return self._values[namespace].get(key, kept)
        if namespace in ("env", "secret", "sys"):
            return known if (known := self._of_the_daemon(namespace, key, kept)) is not None else kept
        if namespace in self._left:
            return str(expression)
        raise Unresolved(f"{kept[:80]} names {namespace[:80]!r}, which is not a namespace")

    def _of_the_daemon(self, namespace: str, key: str, kept: str) -> str | None:
        """None where the placeholder stays, or its value is not known."""
        value = None if namespace == "sys" else self._given.env.get(key)
        if value or (value is not None and namespace == "secret"):  # An empty `env` counts as unset.
            return value
        is_folder = (namespace, key) in (("env", "PWD"), ("sys", "cwd"))
        if is_folder and self._given.daemon_cwd:
            return self._given.daemon_cwd
        if is_folder or (namespace == "sys" and key in HOST_FACTS):
            self._unknowns.append(f"{kept} is filled in on the daemon's host.")
        elif namespace != "sys" and key not in self._given.env:
            self._unknowns.append(f"No value is given for {kept}.")
        return None


def is_left_alone(text: str) -> bool:
    """Whether filling would change nothing in it, whatever the manifest declares."""
    return "{{" not in _FOR_A_TURN.sub("", text)


class Filled(str):
    """A manifest's value once its placeholders are filled, which remembers how it was written."""

    written: str
    unread: Candidate | None = None  # A file that it needs, and that MemoryHub cannot read.

    @classmethod
    def of(cls, text: str, written: str) -> "Filled":
        filled = cls(text)
        filled.written = written
        return filled


def as_written(value: Any) -> Any:
    """A copy of a compiled value with its placeholders back."""
    if isinstance(value, Block):
        return value.with_values(as_written(item) for item in value.values())
    if isinstance(value, list):
        return [as_written(item) for item in value]
    return value.written if isinstance(value, Filled) else value


def _spelled(block: Block) -> dict[str, str]:
    """Its scalars, as the manifest has them: to Go, `1.10` is not the number 1.1."""
    texts = {str(key): value for key, value in block.items() if isinstance(value, str)}
    return {str(key): text for key, text in block.spellings.items()} | {
        key: as_written(text) for key, text in texts.items()
    }
