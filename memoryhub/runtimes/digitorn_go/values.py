"""The values that a section's paths, templates and conditions can name on a turn."""

import operator
import re

from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.digitorn.dialect import mapping_of
from memoryhub.runtimes.digitorn.manifest import Agent, Manifest
from memoryhub.runtimes.digitorn_go.filling import HOST_FACTS
from memoryhub.runtimes.prompt import Location, Origin, Segment, placeholder

_NAME = re.compile(r"\{\{\s*+([\w.]++)\s*+\}\}", re.ASCII)
_CLOCK = ("date", "time", "datetime", "weekday")
# All that `env` holds on a turn. The daemon's variables are the compiler's to fill.
_HOST = tuple(f"env.{name}" for name in ("os", "arch", "platform", "shell", "home", "config_home", "tmp"))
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
        self._given = given
        self._from_the_daemon = ("env",) if manifest.is_former else ("env", "secret")
        self._known = {name: value for name in _HOST if (value := given.env.get(name.removeprefix("env.")))}
        self._known |= {
            "session.workdir": workdir,
            "session.workdir_slug": re.sub(r"[/ ]", "-", workdir),
            "agent.id": agent.id,
            "agent.role": str(agent.fields.get("role") or ""),
            "app.id": manifest.app_id,
        }
        app = mapping_of(manifest.value("app"))
        for key in ("name", "version"):
            self._known[f"app.{key}"] = "" if app.get(key) is None else app.spellings.get(key, str(app[key]))

    def varies(self, name: str) -> bool:
        """Whether only the running daemon knows this value."""
        return self._varies_by_turn(name) or self._varies_by_daemon(name)

    def _varies_by_daemon(self, name: str) -> bool:
        """Whether the compiler may have filled it in."""
        namespace, _, key = name.partition(".")
        if namespace in self._from_the_daemon:
            return key not in self._given.env or name == "env.PWD"
        return namespace == "sys" and key in HOST_FACTS

    def _varies_by_turn(self, name: str) -> bool:
        is_whole_group = name in ("app", "agent", "env")
        varies = name in (*_CLOCK, *_HOST) or name.partition(".")[0] in ("session", "user")
        return name not in self._known and (varies or is_whole_group)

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
        sign = next((sign for sign in _COMPARISONS if condition.find(sign) > 0), None)
        name, _, wanted = (part.strip() for part in condition.partition(sign or "\0"))
        if self._varies_by_turn(name) or any(map(self._varies_by_daemon, _NAME.findall(condition))):
            return None
        if sign is None or name not in self._known:
            return bool(self._known.get(name, "").strip())
        try:
            return bool(_COMPARISONS[sign](float(self._known[name]), float(wanted)))
        except ValueError:
            return bool(_COMPARISONS[sign](self._known[name], wanted))
