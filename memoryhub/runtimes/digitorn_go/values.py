"""The values that a section's paths, templates and conditions can name on a turn."""

import operator
import re

from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.digitorn.manifest import Agent, Manifest
from memoryhub.runtimes.prompt import Location, Origin, Segment, placeholder

_NAME = re.compile(r"\{\{\s*+([\w.-]++)\s*+\}\}")
_PER_TURN = ("session", "user", "agent", "env", "sys", "date", "time", "datetime", "weekday", "now")
_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "==": operator.eq,
}


class Values:
    def __init__(self, manifest: Manifest, agent: Agent, workdir: str, given: Given) -> None:
        self._known = {f"env.{name}": value or "" for name, value in given.env.items()}
        self._known |= {
            "session.workdir": workdir,
            "session.workdir_slug": re.sub(r"[/\\ ]", "-", workdir),
            "agent.id": agent.id,
            "app.id": manifest.app_id,
        }
        self._known |= {f"app.{key}": str(manifest.value(f"app.{key}") or "") for key in ("name", "version")}
        if role := agent.fields.get("role"):
            self._known["agent.role"] = str(role)

    def varies(self, name: str) -> bool:
        """Whether only the running daemon knows this value."""
        return name not in self._known and name.partition(".")[0] in _PER_TURN

    def varying_in(self, text: str) -> list[str]:
        return [name for name in _NAME.findall(text) if self.varies(name)]

    def fill(self, text: str) -> str:
        """As the runtime does, where a value that is not set is empty."""
        return _NAME.sub(lambda match: self._known.get(match[1], ""), text)

    def fill_labelled(self, text: str, where: Location) -> list[Segment]:
        pieces = _NAME.split(text)  # Every second piece is a name.
        return [
            placeholder(piece)
            if index % 2 and self.varies(piece)
            else Segment(self._known.get(piece, "") if index % 2 else piece, Origin.APP, *where)
            for index, piece in enumerate(pieces)
        ]

    def holds(self, condition: str) -> bool | None:
        """None when it depends on the turn."""
        sign = next((sign for sign in _COMPARISONS if sign in condition), None)
        name, _, wanted = (part.strip() for part in condition.partition(sign or "\0"))
        if self.varies(name):
            return None
        if sign is None or name not in self._known:
            return bool(self._known.get(name))
        try:
            return bool(_COMPARISONS[sign](float(self._known[name]), float(wanted)))
        except ValueError:
            return bool(_COMPARISONS[sign](self._known[name], wanted))
