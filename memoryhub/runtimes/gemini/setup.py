"""What Gemini settles before it looks for files: settings, the dotenv file, and trust."""

import os
from collections import ChainMap
from functools import cached_property

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import printable
from memoryhub.files.text import JS_SPACE
from memoryhub.runtimes.flaws import Flaw, FlawKind
from memoryhub.runtimes.gemini import DEFAULT_NAME, FOLDER, dotenv, settings, trust
from memoryhub.runtimes.gemini.jsonfile import is_truthy, read_json
from memoryhub.runtimes.gemini.notes import Notes, shortened
from memoryhub.runtimes.gemini.place import Place
from memoryhub.runtimes.gemini.settings import Setting, Settings
from memoryhub.runtimes.gemini.trust import Trust
from memoryhub.runtimes.prompt import Candidate, Location, Role

_MOST_CHECKED_NAMES = 100
_ASSUMED_TRUST = "The user has trusted this folder in Gemini. No Gemini home that MemoryHub reads says so."


class Setup:
    """Where trust is lacking, everything else here is as if it were given."""

    def __init__(self, place: Place, merged: Settings, notes: Notes) -> None:
        self.place, self.settings, self._notes = place, merged, notes
        self._check_files()
        self._dotenv = dotenv.find(
            place.scope.host,
            place.scope.cwd,
            place.user_folder,
            ignores_local=merged.is_on(settings.IGNORES_DOTENV),
        )
        self._switches = self._read_dotenv()
        self.trust = self._trust()
        self.stopped = next(iter(notes.stops), "")  # Only what has gone wrong so far does without trust too.
        self.is_flat = self.filled(self.settings.get(settings.IMPORT_FORMAT).value) == "flat"
        self.markers = self._markers()
        self.names = self._names()
        for name in dotenv.MOVERS:
            if name in self._switches and name not in place.environment:
                notes.unknowns.append(f"A dotenv file sets {name}, which makes Gemini look in other folders.")

    def switch(self, name: str) -> Setting:
        """A variable's value, which is empty if it is not set. The shell's wins."""
        if name in self.place.environment or name not in self._switches or self._dotenv is None:
            return Setting(self.place.environment.get(name, ""))
        value, line = self._switches[name]
        is_own = self.place.is_own(self._dotenv) and os.path.dirname(self._dotenv) != self.place.user_folder
        return Setting(value, Location(self._dotenv, line) if is_own else None)

    def filled(self, value: object) -> str | None:
        """A setting with its variables filled in. None if it is no string, or they are not known."""
        if not isinstance(value, str):
            return None
        if "$" not in value:
            return value
        text, lacks = settings.filled(value, self._variables)
        if lacks and not self.place.is_local:
            self._notes.unknowns.append("A setting of Gemini's names a variable whose value is not known.")
            return None
        return text

    @cached_property
    def _variables(self) -> ChainMap[str, str]:
        """A survey is stored and shown, so a setting cannot draw a dotenv's values into one."""
        loaded = self._read_dotenv(everything=True) if self.place.is_local else {}
        return ChainMap(dict(self.place.environment), {name: each.value for name, each in loaded.items()})

    def _check_files(self) -> None:
        for file in self.settings.files:
            is_own = file is self.settings.own
            if file.error:
                self._notes.unknowns.append(printable(str(file.error)))
                if is_own:
                    self._notes.candidates.append(Candidate.unread(file.error, Role.CONTEXT))
            elif file.fault:
                name = self.place.scope.workspace.short(file.path) if is_own else file.path
                line = f" (line {file.fault_line})" if (file.fault_line or 1) > 1 else ""
                self._notes.stop(
                    f"{name} {file.fault}{line}",
                    Location(file.path, file.fault_line) if is_own else None,
                    "Save it as a JSON object in UTF-8. Comments are allowed, and trailing commas are not.",
                    "settings",
                )
            elif file.values and file.path in (settings.SYSTEM_DEFAULTS, settings.SYSTEM_SETTINGS):
                self._notes.assumptions.append(f"Only root can write {file.path}, or Gemini skips it.")
        own = self.settings.own
        if own and self.settings.is_on(settings.HOOKS_ENABLED, default=True):
            for event in settings.hooked_events(own):
                message = (
                    f"This {event} hook can add its output to Gemini's prompt, which no preview can show."
                )
                fix = "Read what the hook prints, and review changes to it as you would instructions."
                self._notes.flaws.append(Flaw(FlawKind.HOOK, own.where("hooks", event), message, fix, event))

    def _read_dotenv(self, *, everything: bool = False) -> dict[str, dotenv.Variable]:
        if self._dotenv is None:
            return {}
        try:
            found = dotenv.read(self.place.scope.host, self._dotenv, everything=everything)
        except Unreadable as error:
            if error.problem is not Problem.DIRECTORY:
                self._notes.unknowns.append(printable(f"{error} It may replace Gemini's system prompt."))
            return {}
        if FOLDER in self.place.seen(self._dotenv):
            return found
        excluded = [item.value for item in self.settings.joined(settings.EXCLUDED_VARIABLES)]
        return {name: variable for name, variable in found.items() if name not in excluded}

    def _trust(self) -> Trust:
        """Gemini asks twice: without the project's settings and dotenv file, and then with them."""
        if self.place.scope.cwd is None:
            return Trust.GIVEN
        shell, merged = self.place.environment, self.settings.personal
        if self._trusts(merged, shell.get(dotenv.RESTRICTS, ""), shell.get(dotenv.TRUSTS, "")):
            merged = self.settings
            if self._trusts(merged, self.switch(dotenv.RESTRICTS).value, self.switch(dotenv.TRUSTS).value):
                return Trust.GIVEN
        if merged.is_on(settings.FOLDER_TRUST, default=True):
            return Trust.LACKING
        if merged is not self.settings:
            self.settings, self._dotenv, self._switches = merged, None, {}
        return Trust.RESTRICTED

    def _trusts(self, merged: Settings, restricts: str, trusts: str) -> bool:
        if restricts == "true" or trusts == "false":
            return False
        return trusts == "true" or not merged.is_on(settings.FOLDER_TRUST, default=True) or self._is_listed

    @cached_property
    def _is_listed(self) -> bool:
        place, rule = self.place, None
        if place.home and place.scope.cwd:
            file = read_json(place.scope.host, os.path.join(place.home, trust.NAME), comments=True)
            if file.error:
                self._notes.unknowns.append(printable(str(file.error)))
            elif fault := trust.fault_of(file):
                self._notes.stop(f"{file.path} {fault}")
                return True
            # The rules name the user's other projects, and a sync sends every path that a survey resolves.
            resolve = place.scope.host.resolve if place.is_local else str
            rule = trust.deciding_rule(file, place.scope.workspace.as_agents_see(place.scope.cwd), resolve)
        if rule is None and not place.is_local:
            self._notes.assumptions.append(_ASSUMED_TRUST)
            return True
        return rule is not None and rule.level != trust.DISTRUSTED

    def _markers(self) -> list[str]:
        """The names that end the search upwards, and the reach of imports."""
        value, where = self.settings.get(settings.MARKERS)
        if isinstance(value, str):  # Gemini then tries each letter.
            value = list(self.filled(value) or "")
        if not _are_strings(value):
            if value is not None:
                self._stop_at_type(settings.MARKERS, where, "a list of names")
            return [".git"]
        markers = (marker for marker in map(self.filled, value) if marker is not None)
        return [marker for marker in markers if not os.path.isabs(marker) and ".." not in marker]

    def _names(self) -> dict[str, Location | None]:
        """Those of context files, each with the line of the project's settings that adds it."""
        value, where = self.settings.get(settings.FILE_NAME)
        written = value if isinstance(value, list) else [value] * is_truthy(value)
        if not _are_strings(written) or any("\0" in name for name in written):
            self._stop_at_type(settings.FILE_NAME, where, "a file name or a list of them")
            written = []
        trimmed = filter(None, ((self.filled(name) or "").strip(JS_SPACE) for name in written))
        names = list(map(os.path.normpath, trimmed))
        for name in names[:_MOST_CHECKED_NAMES] if is_truthy(value) else [DEFAULT_NAME]:
            self._stop_at_loop(name, needs_trust=where is not None)
        return dict.fromkeys(names, where) | {DEFAULT_NAME: None}

    def _stop_at_loop(self, name: str, *, needs_trust: bool) -> None:
        """Gemini resolves each name of the setting from the start folder. Any other loop it skips."""
        place = self.place
        if place.scope.cwd is None:
            return
        path = place.resolved(place.scope.cwd, name)
        try:
            if place.is_local or place.is_own(path):
                place.scope.source.stat(path)
        except Unreadable as error:
            if error.problem is Problem.LOOP:
                where = Location(path) if place.is_own(path) else None
                self._notes.stop(f"{shortened(name)} {error.reason}", where, "Repair the link.", name)
                if not needs_trust:
                    self.stopped = self.stopped or self._notes.stops[-1]

    def _stop_at_type(self, keys: tuple[str, ...], where: Location | None, wanted: str) -> None:
        name = ".".join(keys)
        self._notes.stop(f"{name} is not {wanted}", where, f"Make it {wanted}.", name)


def _are_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
