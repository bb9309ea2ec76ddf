"""What a dotenv file can do to Gemini's own system prompt."""

import re

from memoryhub.files.errors import Unreadable
from memoryhub.files.text import JS_SPACE, decode
from memoryhub.runtimes.flaws import Flaw, FlawKind
from memoryhub.runtimes.gemini import FOLDER, dotenv
from memoryhub.runtimes.gemini.notes import Notes
from memoryhub.runtimes.gemini.segments import part_of, trimmed
from memoryhub.runtimes.gemini.setup import Setup
from memoryhub.runtimes.prompt import (
    Candidate,
    Fate,
    Location,
    Origin,
    Role,
    Segment,
    Trap,
    placeholder,
    wrapper,
)
from memoryhub.runtimes.sessions import unread_segment

SYSTEM_FILE = f"{FOLDER}/system.md"
_VARIABLE = re.compile(r"\$\{(?:(AgentSkills|SubAgents|AvailableTools)|(\w{1,64})_ToolName)\}")
_MOST_VARIABLES = 1000
_FIX = "Remove the line, and put the instructions in GEMINI.md, which adds to the prompt instead."


def replacement(setup: Setup, notes: Notes) -> tuple[str, list[Segment]] | None:
    """The file that replaces the system prompt, and its text. None where Gemini keeps its own."""
    place = setup.place
    value, where = setup.switch(dotenv.SYSTEM_MD)
    value = value.strip(JS_SPACE)
    if not value or dotenv.is_off(value) or place.scope.cwd is None:
        _note_sections(setup, notes)
        return None
    if where:
        message = "This line replaces Gemini's whole system prompt with a file, safety rules included."
        notes.flaws.append(Flaw(FlawKind.OVERRIDES_PROMPT, where, message, _FIX, dotenv.SYSTEM_MD))
    written = SYSTEM_FILE if value.lower() in ("1", "true") else value
    filled = place.with_home(written)
    if filled is None:
        notes.unknowns.append(f"{dotenv.SYSTEM_MD} names a file in the user's home folder.")
        return written, [placeholder(f"the file that {dotenv.SYSTEM_MD} names")]
    path = place.resolved(place.scope.cwd, filled)
    return path, _read(setup, notes, path, where)


def _read(setup: Setup, notes: Notes, path: str, where: Location | None) -> list[Segment]:
    scope = setup.place.scope
    role = Role.CONTEXT if where or setup.place.is_own(path) else Role.PERSONAL
    try:
        (scope.host if role is Role.PERSONAL else scope.source).stat(path)
        text = decode(scope.source.read(path, scope.most_bytes).data)
    except Unreadable as error:
        if not error.problem.stops_every_reader:
            return [unread_segment(notes.unread(error, role, where))]
        fix = "Add the file, or remove the line."
        name = f"the {SYSTEM_FILE}" if path.endswith(SYSTEM_FILE) else "the file"
        notes.stop(f"{name} that {dotenv.SYSTEM_MD} asks for {error.reason}", where, fix, dotenv.SYSTEM_MD)
        return []
    notes.candidates.append(Candidate(path, Fate.LOADED, "replaces the system prompt", role, named_at=where))
    return trimmed(_filled(Segment(text, Origin.FILE, path, 1), notes))


def _filled(rest: Segment, notes: Notes) -> list[Segment]:
    segments: list[Segment] = []
    while len(segments) < 2 * _MOST_VARIABLES and (found := _VARIABLE.search(rest.text)):
        notes.unknowns.append(
            "The system prompt names Gemini's tools, skills or subagents, which vary by session."
        )
        value = wrapper(found[2]) if found[2] else placeholder(f"the session's {found[1]}")
        segments += [part_of(rest, 0, found.start()), value]
        rest = part_of(rest, found.end())
    return [*segments, rest]


def _note_sections(setup: Setup, notes: Notes) -> None:
    for name in dotenv.SECTIONS:
        value, where = setup.switch(name)
        if dotenv.is_off(value):
            notes.traps.append(Trap("Part of Gemini's own prompt is switched off", f"{name} removes it."))
            if where:
                message = f"{name} removes a part of Gemini's own system prompt."
                notes.flaws.append(Flaw(FlawKind.OVERRIDES_PROMPT, where, message, "Remove the line.", name))
