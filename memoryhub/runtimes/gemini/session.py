"""The prompt of a Gemini session."""

import os
from dataclasses import dataclass, replace
from itertools import pairwise

from memoryhub.files.errors import Unreadable
from memoryhub.files.paths import is_within
from memoryhub.files.text import decode
from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.gemini import FOLDER, RUNTIME, base, dotenv, extensions, settings
from memoryhub.runtimes.gemini.finding import Finder, Found
from memoryhub.runtimes.gemini.imports import Importer, Top
from memoryhub.runtimes.gemini.jsonfile import JsonFile
from memoryhub.runtimes.gemini.notes import Notes
from memoryhub.runtimes.gemini.place import Place
from memoryhub.runtimes.gemini.segments import collapsed, framed, tagged, trimmed
from memoryhub.runtimes.gemini.setup import Setup
from memoryhub.runtimes.gemini.trust import Trust
from memoryhub.runtimes.prompt import (
    Candidate,
    Fate,
    Prompt,
    Role,
    Segment,
    SentFile,
    Trap,
    joined,
    placeholder,
    text_of,
    wrapper,
)
from memoryhub.runtimes.sessions import unread_segment

_PRIVATE_OPENING = wrapper("--- Private Project Memory Index (private, not committed to repo) ---")
_PRIVATE_CLOSING = wrapper("--- End Private Project Memory Index ---")
_BEFORE = (placeholder("Gemini's own system prompt, with its skills and subagents"), wrapper("\n\n"))
_AFTER = (
    wrapper("\n\n"),
    placeholder("with the first message: the date, a listing of the folder, and the output of any hooks"),
)
_IN_MESSAGE = Trap(
    "Project files are not in the system prompt",
    "Gemini sends them in the first user message. Only the user's own files and private memory are in "
    "the system prompt.",
)
_SORTED = Trap(
    "A subfolder's file comes before its parent's",
    "Gemini sorts context files by path, so the general rules follow the specific ones here.",
)
_SUBFOLDER = Trap(
    "A session in a subfolder has its own settings and private memory",
    "Gemini reads neither the root's .gemini/settings.json nor the root's private memory there.",
)
_UNTRUSTED = (
    "The session is `gemini -p`, which sends nothing here, because the folder is not trusted. An interactive "
    "session asks the user, and without trust loads none of the project's files."
)
_RESTRICTED = f"needs trust, which {dotenv.RESTRICTS} or {dotenv.TRUSTS} withdraws"
_TRUST_ONCE = f" To see a trusted session, set {dotenv.TRUSTS}=true."


@dataclass(frozen=True, kw_only=True)
class Sessions(Reader):
    own_settings: JsonFile | None

    @property
    def settings_files(self) -> list[JsonFile]:
        return [self.own_settings] if self.own_settings and self.own_settings.text else []


def sessions_in(place: Place, merged: settings.Settings, topics: tuple[str, ...]) -> Sessions:
    notes = Notes()
    setup = Setup(place, merged, notes)
    prompt = _Session(setup, notes).prompt()
    loaded = {each.path for each in prompt.candidates if each.fate is not Fate.PASSED}
    flaws = [*notes.flaws, *(flaw for flaw, path in notes.too_deep.items() if path not in loaded)]
    return Sessions(
        runtime=RUNTIME,
        name=RUNTIME.name,
        prompts=(_without_trust(prompt, setup) if setup.trust is Trust.LACKING else prompt,),
        on_demand=topics if place.scope.cwd == place.scope.workspace.root else (),
        flaws=tuple(dict.fromkeys(flaws)),
        own_settings=merged.own,
    )


def _without_trust(prompt: Prompt, setup: Setup) -> Prompt:
    """The flaws stand, since a teammate may trust the folder."""

    def unsent(candidate: Candidate) -> Candidate:
        if candidate.fate is Fate.PASSED:
            return candidate
        if candidate.role is Role.PERSONAL or setup.place.scope.workspace.store_at(candidate.path):
            return replace(candidate, fate=Fate.LATER, reason="loads in an interactive session only")
        return candidate.passed("needs the user to trust this folder")

    return Prompt(
        (),
        tuple(map(unsent, prompt.candidates)),
        unknowns=(setup.stopped,) * bool(setup.stopped),
        assumptions=(_UNTRUSTED + _TRUST_ONCE * setup.place.is_local,),
        stopped=setup.stopped,
    )


class _Session:
    def __init__(self, setup: Setup, notes: Notes) -> None:
        self._setup, self._place, self._notes = setup, setup.place, notes
        self._finder = Finder(setup, notes)
        self._importer = Importer(setup.place, notes)
        self._files: list[SentFile] = []
        self._copies: dict[tuple[int, bytes], str] = {}

    def prompt(self) -> Prompt:
        finder, notes = self._finder, self._notes
        found = [
            finder.personal(),
            finder.of_extensions(),
            self._permitted(finder.of_project()),
            finder.private(),
        ]
        personal, extension, project, private = map(finder.unique, found)
        replaced = self._base()
        parts = [
            replaced or [],
            collapsed(self._system(personal, private)),
            tagged(
                "loaded_context",
                tagged("extension_context", self._group(extension, "extension_context")),
                tagged("project_context", self._group(project, "project_context")),
            ),
        ]
        for each in self._permitted(finder.later(each for group in found for each in group)):
            self._content(each, (), condition=each.reason)
        self._note_surprises(project)
        return Prompt(
            tuple(joined(filter(None, parts), "\n\n")),
            tuple(dict.fromkeys(notes.candidates)),
            unknowns=tuple(dict.fromkeys([*notes.stops, *notes.unknowns])),
            traps=tuple(notes.traps),
            before=_BEFORE if replaced is None else (),
            after=_AFTER,
            files=tuple(self._files),
            assumptions=tuple(dict.fromkeys(notes.assumptions)),
            stopped=next(iter(notes.stops), ""),
        )

    def _permitted(self, of_project: list[Found]) -> list[Found]:
        if self._setup.trust is not Trust.RESTRICTED:
            return of_project
        self._notes.candidates += [each.candidate(Fate.PASSED, _RESTRICTED) for each in of_project]
        return []

    def _base(self) -> list[Segment] | None:
        replacement = base.replacement(self._setup, self._notes)
        if replacement is None:
            return None
        path, segments = replacement[0], collapsed(replacement[1])
        if segments:
            self._files.append(SentFile(self._place.seen(path), text_of(segments)))
        return segments

    def _system(self, personal: list[Found], private: list[Found]) -> list[Segment]:
        own = self._group(personal, "global_context", collapses=True)
        memory = self._group(private, "user_project_memory", collapses=True)
        if not memory:
            return tagged("loaded_context", own)
        index = tagged("user_project_memory", [_PRIVATE_OPENING], memory, [_PRIVATE_CLOSING])
        return tagged("loaded_context", tagged("global_context", own), index)

    def _group(self, group: list[Found], tag: str, *, collapses: bool = False) -> list[Segment]:
        closing_tags = (f"</{tag}>", "</loaded_context>", *["</session_context>"] * (not collapses))
        blocks = []
        for each in group:
            if content := self._content(each, closing_tags):
                seen = self._place.seen(each.path)
                self._files.append(SentFile(seen, text_of(collapsed(content) if collapses else content)))
                blocks.append(framed(f"Context from: {seen}", content))
        return joined(blocks, "\n\n")

    def _content(self, found: Found, closing_tags: tuple[str, ...], condition: str = "") -> list[Segment]:
        scope, notes = self._place.scope, self._notes
        try:
            file = scope.source.read(found.path, scope.most_bytes)
        except Unreadable as error:
            unread = notes.unread(error, found.role, found.named_at, condition)
            return [unread_segment(unread)] if unread.fate is Fate.UNKNOWN else []
        twin = self._copies.setdefault((file.stat.modified_ns, file.data), found.path)
        if twin != found.path and not (condition or file.stat.inode):
            notes.assumptions.append("Files with the same text and time are copies, and not hard links.")
        text, position = decode(file.data), len(notes.candidates)
        boundary = self._finder.boundary(os.path.dirname(found.path)) if "@" in text else ""
        top = Top(found.path, found.role, boundary, closing_tags, condition)
        is_flat = self._setup.is_flat and not condition  # A file that loads later is always a tree.
        content = trimmed((self._importer.flat if is_flat else self._importer.tree)(top, text))
        candidate = found.candidate(Fate.LATER if condition else Fate.LOADED, found.reason)
        candidate = replace(candidate, closing_tags=closing_tags)
        notes.candidates.insert(position, candidate if content else candidate.passed("is blank"))
        return content

    def _note_surprises(self, project: list[Found]) -> None:
        notes, scope, home = self._notes, self._place.scope, self._place.home
        if project:
            notes.traps.append(_IN_MESSAGE)
        folders = [os.path.dirname(each.path) for each in project]
        if any(first != second and is_within(first, second) for first, second in pairwise(folders)):
            notes.traps.append(_SORTED)
        if scope.cwd != scope.workspace.root:
            notes.traps.append(_SUBFOLDER)
        if scope.cwd is None:
            notes.unknowns.append("The workspace is not readable, so its files and settings are not known.")
        if any(file.get(*settings.MCP_SERVERS) for file in self._setup.settings.files):
            notes.assumptions.append(extensions.NO_INSTRUCTIONS)
        is_moved = home and os.path.basename(home) != FOLDER
        if home and is_moved and any(is_within(file.path, home) for file in self._files):
            notes.unknowns.append(f"Gemini knows {home} as ~/{FOLDER}, and spells the paths in it that way.")
