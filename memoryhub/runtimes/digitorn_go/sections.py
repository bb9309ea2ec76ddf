"""Rendering `context.sections` for one agent."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from memoryhub.files.errors import Problem
from memoryhub.files.source import Source
from memoryhub.runtimes.adapter import Given, Rejected
from memoryhub.runtimes.digitorn.dialect import Block, mapping_of
from memoryhub.runtimes.digitorn.manifest import Agent, Manifest
from memoryhub.runtimes.digitorn_go.compiling import compiled, filler_for, refilled
from memoryhub.runtimes.digitorn_go.filling import Filled
from memoryhub.runtimes.digitorn_go.loading import CLOSING_TAG, Loader
from memoryhub.runtimes.digitorn_go.validation import mappings_at
from memoryhub.runtimes.digitorn_go.values import Values
from memoryhub.runtimes.prompt import (
    Candidate,
    Fate,
    Location,
    Origin,
    Prompt,
    Segment,
    Trap,
    joined,
    placeholder,
    right_stripped,
    text_of,
    wrapper,
)

MEMORY_FOLDER = ".digitorn/memory"
MAX_SOURCES = 200
VARYING_PATH = "The path "  # Begins the unknown which says that a path depends on the turn.
_OTHER_BUILTINS = ("datetime", "date", "user", "session", "identity", "environment", "env", "code_index")
_WHOLE_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")
_HOME = ("env.home", "env.HOME", "sys.home")
_GO_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_AFTER = (wrapper("\n\n"), placeholder("a starter template, if the chat has one"))
_TRAPS = (
    Trap(
        "Paths follow the chat's folder", "A chat opened in another folder loads that folder's files instead."
    ),
    Trap("project_memory and .digitorn.md play no part", "This runtime loads only what the sections name."),
)


class Section:
    def __init__(self, fields: Block, path: str) -> None:
        self.fields = fields
        self._path = path

    def where(self, key: str) -> Location:
        return self.fields.where(key, self._path)

    def text(self, key: str) -> str:
        return self._scalar(_spelled(self.fields, key), key)

    @property
    def builtin(self) -> str:
        return self.text("builtin").strip().lower()

    def flag(self, key: str) -> bool:
        # Go's YAML reads the older spellings too when a boolean is expected.
        return str(self.fields.get(key)).lower() in ("true", "yes", "on", "y")

    @property
    def priority(self) -> int:
        priority = self.fields.get("priority") or 0
        if isinstance(priority, Filled) and _WHOLE_NUMBER.fullmatch(priority):
            return int(priority)
        if not isinstance(priority, int) or isinstance(priority, bool):
            raise Rejected(self.where("priority"), "a section's priority must be a whole number")
        return priority

    @property
    def files(self) -> list[tuple[str, Location]]:
        more = self.fields.get("files") or []
        if not isinstance(more, list):
            raise Rejected(self.where("files"), "a section's files must be a list")
        listed = [(self.text("file"), self.where("file"))]
        listed += [(self._scalar(item, "files"), self.where("files")) for item in more]
        return [(path, where) for path, where in listed if path]

    def _scalar(self, value: Any, key: str) -> str:
        if isinstance(value, dict | list):
            raise Rejected(self.where(key), f"a section's {key} must be text")
        if isinstance(value, str):
            return value
        return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _spelled(block: Block, key: str) -> Any:
    """Where Go wants text, it takes a number or a date as it is written."""
    return None if block.get(key) is None else block.spellings.get(key, block[key])


def sections_of(manifest: Manifest, agent: Agent) -> list[Section]:
    merged: dict[object, Section] = {}
    for owner, path in ((manifest.data, manifest.path), (agent.fields, agent.path)):
        listed = mappings_at(mapping_of(owner.get("context")), "sections", path)
        for section in (Section(fields, path) for fields in listed):
            merged[section.text("id") or section] = section
    if sum(len(section.files) or 1 for section in merged.values()) > MAX_SOURCES:
        reason = f"it has more than MemoryHub's limit of {MAX_SOURCES} sections and files"
        raise Rejected(Location(manifest.path, manifest.data.lines.get("context")), reason)
    return sorted(merged.values(), key=lambda section: section.priority)


def loaded_folders(manifest: Manifest, workdir: str) -> Iterator[str]:
    """Those that the sections load, which leave no candidate while they are empty."""
    for agent in manifest.agents or (Agent(Block(), manifest.path),):
        for section in sections_of(manifest, agent):
            if section.builtin:
                folder = MEMORY_FOLDER if section.builtin == "memory_index" else ""
            else:
                folder = "" if section.files else section.text("dir").strip()
            if folder and "{{" not in folder:
                yield os.path.normpath(os.path.join(workdir, folder))


def render(source: Source, manifest: Manifest, agent: Agent, workdir: str, given: Given) -> Prompt:
    if not manifest.is_compiled:
        manifest = compiled(source, manifest, given)
        agent = next((each for each in manifest.agents if each.id == agent.id), agent)
    renderer = _Renderer(source, manifest, agent, workdir, given)
    segments = joined(filter(None, map(renderer.section, sections_of(manifest, agent))), "\n\n")
    own = renderer.own_prompt(agent, "system_prompt")
    if not own and not manifest.is_former:
        own = renderer.own_prompt(agent, "prompt")
    before = [
        [placeholder("Digitorn's preamble and tool guidance")],
        own,
        [placeholder("the working-directory block")],
    ]
    unread = [f"{c.path} {c.reason}." for c in renderer.candidates if c.fate is Fate.UNKNOWN]
    return Prompt(
        segments=tuple(segment for segment in segments if segment.text),
        candidates=(*dict.fromkeys(renderer.candidates), *renderer.filler.take_candidates()),
        agent=agent.id,
        truncated=any(segment.origin is Origin.MARKER for segment in segments),
        unknowns=tuple(dict.fromkeys((*manifest.doubts, *renderer.unknowns, *unread))),
        traps=_TRAPS,
        before=(*joined(filter(None, before), "\n\n"), wrapper("\n\n")),
        after=_AFTER,
    )


class _Renderer:
    def __init__(self, source: Source, manifest: Manifest, agent: Agent, workdir: str, given: Given) -> None:
        self._source = source
        self._workdir = workdir
        self._values = Values(manifest, agent, workdir, given)
        self.filler = filler_for(source, manifest, given)
        self.candidates: list[Candidate] = []
        self.unknowns: list[str] = []

    def own_prompt(self, agent: Agent, key: str) -> list[Segment]:
        text = _spelled(agent.fields, key) or ""
        segments = right_stripped(
            self._compiled(text if isinstance(text, str) else str(text), agent.where(key)), _GO_SPACE
        )
        while segments and not segments[0].text.strip(_GO_SPACE):
            del segments[0]
        return [_left_stripped(segments[0]), *segments[1:]] if segments else []

    def _compiled(self, text: str, where: Location) -> list[Segment]:
        """The compiler fills a value once, before any turn's values."""
        segments = refilled(self.filler, text, where)
        self.unknowns += self.filler.take_unknowns()
        return [Segment(text, Origin.APP, *where)] if segments is None else segments

    def section(self, section: Section) -> list[Segment]:
        condition = self._text(section, "when").strip()
        applies = self._values.holds(condition) if condition else True
        first = len(self.candidates)
        segments = self._render(section)
        if applies:
            return segments
        for index, candidate in enumerate(self.candidates[first:], first):
            if applies is False:
                self.candidates[index] = replace(
                    candidate.passed(f"is left out: {condition} is false"), problem=None
                )
            elif candidate.fate is Fate.LOADED:
                self.candidates[index] = replace(
                    candidate, fate=Fate.CONDITIONAL, reason=f"loads when {condition}"
                )
        if applies is None:
            self.unknowns.append(f"A section is added on turns where {condition} holds; it is left out here.")
        return []

    def _render(self, section: Section) -> list[Segment]:
        title = self._text(section, "title").strip(_GO_SPACE)
        heading = [wrapper(f"# {title}\n")] if title else []
        body = right_stripped(self._body(section), "\n")
        if not text_of(body).strip(_GO_SPACE):
            return []
        # Naming a file is enough for the reminder, even where the body comes from elsewhere.
        names_files = section.text("file") or section.fields.get("files") or section.text("dir")
        result = _wrapped([*heading, *body]) if names_files else [*heading, *body]
        if section.flag("writable"):
            folders = [os.path.dirname(path) or "." for path, _ in section.files]
            place = section.text("dir") or section.text("file") or next(iter(folders), "no named place")
            result += [wrapper("\n\n"), self._directive(place)]
        return result

    def _body(self, section: Section) -> list[Segment]:
        if section.builtin == "memory_index":
            memory = self._load(section, [(MEMORY_FOLDER, section.where("builtin"))], is_folder=True)
            return joined(
                filter(None, [memory and _wrapped(memory), [self._directive(MEMORY_FOLDER)]]), "\n\n"
            )
        if section.builtin:
            is_known = section.builtin in _OTHER_BUILTINS or "{{" in section.builtin
            return [self._placeholder(f"the built-in section {section.builtin}")] if is_known else []
        if (files := self._load(section, section.files, is_folder=False)) is not None:
            return files
        if (
            folder := self._load(section, [(section.text("dir"), section.where("dir"))], is_folder=True)
        ) is not None:
            return folder
        if template := self._text(section, "template"):
            self.unknowns += [
                f"{{{{{name}}}}} is filled in on each turn." for name in self._values.varying_in(template)
            ]
            return self._values.fill_labelled(template, section.where("template"))
        return self._compiled(section.text("text"), section.where("text"))

    def _load(
        self, section: Section, listed: list[tuple[str, Location]], *, is_folder: bool
    ) -> list[Segment] | None:
        """None if every path is blank, which passes the turn to the section's next source."""
        paths, unseen = [], []
        for written, where in listed:
            written = text_of(self._compiled(written, where))
            varying = self._values.varying_in(written)
            if any(name in _HOME for name in varying):
                reason = "lies in the home folder of the daemon's user"
                self.candidates.append(
                    Candidate(written, Fate.UNKNOWN, reason, problem=Problem.OUTSIDE, named_at=where)
                )
                unseen.append([placeholder(f"not read: {written}")])
                continue
            self.unknowns += [
                f"{VARYING_PATH}{written} depends on {{{{{name}}}}}, taken here as empty." for name in varying
            ]
            if filled := self._values.fill(written).strip(_GO_SPACE):
                paths.append(
                    (filled, os.path.normpath(os.path.join(self._workdir, filled)).replace("//", "/"))
                )
        if not paths and not unseen:
            return None
        loader = Loader(self._source, listed[0][1], optional=section.flag("optional"))
        body = (
            loader.folder(paths[0][1])
            if is_folder and paths
            else loader.files(paths, headed=len(paths) + len(unseen) > 1)
        )
        self.candidates += loader.candidates
        return joined(filter(None, [body, *unseen]), "\n\n")

    def _text(self, section: Section, key: str) -> str:
        return text_of(self._compiled(section.text(key), section.where(key)))

    def _directive(self, path: str) -> Segment:
        return self._placeholder(f"Digitorn's directive on writing memory to {path}, about 3.2 KB")

    def _placeholder(self, label: str) -> Segment:
        self.unknowns.append(f"A placeholder stands for {label}.")
        return placeholder(label)


def _left_stripped(segment: Segment) -> Segment:
    text = segment.text.lstrip(_GO_SPACE)
    dropped = segment.text.count("\n", 0, len(segment.text) - len(text))
    return segment._replace(text=text, line=segment.line and segment.line + dropped)


def _wrapped(inside: list[Segment]) -> list[Segment]:
    return [wrapper("<system-reminder>\n"), *inside, wrapper(f"\n{CLOSING_TAG}")]
