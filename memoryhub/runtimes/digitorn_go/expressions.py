"""The grammar of what stands between `{{` and `}}` for the Go compiler."""

import re
from typing import NamedTuple

_NAME = r"[A-Za-z_][\w-]*+"
_ATOM = re.compile(
    rf"""\s*+(?:'(?P<single>[^']*+)'|"(?P<double>[^"]*+)"|include:(?P<include>(?:(?!\?\?).)*+)"""
    rf"|(?P<name>{_NAME}(?:\.[\w-]++)*+))\s*+",
    re.ASCII | re.DOTALL,
)
_PIECE = re.compile(r"""(?:'[^']*+'?|"[^"]*+"?|[^|'"]++)*+""")  # Up to a `|` outside quotes.

LITERAL, INCLUDE = "'", "include:"  # No namespace can be spelled so.


class Expression(NamedTuple):
    namespace: str
    key: str
    filters: tuple[str, ...] = ()

    def __str__(self) -> str:
        """As the compiler writes back what it leaves to a turn."""
        return "{{" + " | ".join((f"{self.namespace}.{self.key}", *self.filters)) + "}}"


def parse_expression(body: str) -> Expression | None:
    """None if it is malformed. Of `a ?? b` only `a` is returned, since the compiler never gets to `b`."""
    pieces: list[str] = []
    position = 0
    while position <= len(body) and (piece := _PIECE.match(body, position)):
        pieces.append(piece[0].strip())
        position = piece.end() + 1
    base, *filters = pieces
    atoms: list[re.Match[str]] = []
    position = 0
    while atom := _ATOM.match(base, position):
        if atom["include"] is not None and not atom["include"].strip():
            return None
        atoms.append(atom)
        if atom.end() == len(base):
            return _expression(atoms[0], tuple(filter(None, filters)) if len(atoms) == 1 else ())
        if not base.startswith("??", atom.end()):
            return None
        position = atom.end() + 2
    return None


def _expression(atom: re.Match[str], filters: tuple[str, ...]) -> Expression:
    if atom["include"]:
        return Expression(INCLUDE, atom["include"].strip())
    if not atom["name"]:
        return Expression(LITERAL, atom["single"] or atom["double"] or "")
    namespace, dot, key = atom["name"].partition(".")
    return Expression(namespace, key, filters) if dot else Expression("var", namespace, filters)
