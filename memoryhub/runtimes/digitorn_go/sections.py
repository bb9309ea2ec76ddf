"""Rendering `context.sections` for one agent."""

import os
from dataclasses import replace
from typing import Any

from memoryhub.files.errors import Problem
from memoryhub.files.source import Source
from memoryhub.runtimes.adapter import Given, Rejected
from memoryhub.runtimes.digitorn.dialect import Block
from memoryhub.runtimes.digitorn.manifest import Agent, Manifest
from memoryhub.runtimes.digitorn.templates import Expander
from memoryhub.runtimes.digitorn_go.loading import CLOSING_TAG, Loader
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
        return Location(self._path, self.fields.lines.get(key))

    def text(self, key: str) -> str:
        return self._scalar(self.fields.get(key), key)

    def flag(self, key: str) -> bool:
        # Go's YAML reads the older spellings too when a boolean is expected.
        return str(self.fields.get(key)).lower() in ("true", "yes", "on", "y")

    @property
    def priority(self) -> int:
        priority = self.fields.get("priority") or 0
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
        return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def sections_of(manifest: Manifest, agent: Agent) -> list[Section]:
    merged: dict[object, Section] = {}
    for owner, path in ((manifest.data, manifest.path), (agent.fields, agent.path)):
        context = owner.get("context")
        listed = (context.get("sections") if isinstance(context, Block) else None) or []
        if not isinstance(listed, list) or not all(isinstance(item, Block) for item in listed):
            raise Rejected(
                Location(path, owner.lines["context"]), "context.sections must be a list of mappings"
            )
        for section in (Section(fields, path) for fields in listed):
            merged[section.text("id") or section] = section
    if sum(len(section.files) or 1 for section in merged.values()) > MAX_SOURCES:
        reason = f"it has more than MemoryHub's limit of {MAX_SOURCES} sections and files"
        raise Rejected(Location(manifest.path, manifest.data.lines.get("context")), reason)
    return sorted(merged.values(), key=lambda section: section.priority)


def render(source: Source, manifest: Manifest, agent: Agent, workdir: str, given: Given) -> Prompt:
    renderer = _Renderer(source, manifest, agent, workdir, given)
    segments = joined(filter(None, map(renderer.section, sections_of(manifest, agent))), "\n\n")
    own = renderer.compiled(str(agent.fields.get("system_prompt") or ""), agent.where("system_prompt"))
    before = [
        [placeholder("Digitorn's preamble and tool guidance")],
        own,
        [placeholder("the working-directory block")],
    ]
    unread = [f"{c.path} {c.reason}." for c in renderer.candidates if c.fate is Fate.UNKNOWN]
    return Prompt(
        segments=tuple(segment for segment in segments if segment.text),
        candidates=(*dict.fromkeys(renderer.candidates), *renderer.expander.take_candidates()),
        agent=agent.id,
        truncated=any(segment.origin is Origin.MARKER for segment in segments),
        unknowns=tuple(dict.fromkeys((*renderer.unknowns, *unread))),
        traps=_TRAPS,
        before=(*joined(filter(None, before), "\n\n"), wrapper("\n\n")),
        after=_AFTER,
    )


class _Renderer:
    def __init__(self, source: Source, manifest: Manifest, agent: Agent, workdir: str, given: Given) -> None:
        self._source = source
        self._workdir = workdir
        self._values = Values(manifest, agent, workdir, given)
        self.expander = Expander(source, manifest, given, lenient=True)
        self.candidates: list[Candidate] = []
        self.unknowns: list[str] = []

    def compiled(self, text: str, where: Location) -> list[Segment]:
        """Variables are filled once at compile time, before any turn's values."""
        return self.expander.expand(text, where)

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
        body, from_files = self._body(section)
        body = right_stripped(body, "\n")
        if not text_of(body).strip(_GO_SPACE):
            return []
        result = _wrapped([*heading, *body]) if from_files else [*heading, *body]
        if from_files and section.flag("writable"):
            result += [wrapper("\n\n"), self._directive(section.text("dir") or section.text("file"))]
        return result

    def _body(self, section: Section) -> tuple[list[Segment], bool]:
        """The section's text, and whether it belongs in a reminder."""
        if builtin := section.text("builtin").strip():
            if builtin != "memory_index":
                return [self._placeholder(f"the built-in section {builtin}")], False
            memory = self._load(section, [(MEMORY_FOLDER, section.where("builtin"))], is_folder=True)
            return joined(
                filter(None, [memory and _wrapped(memory), [self._directive(MEMORY_FOLDER)]]), "\n\n"
            ), False
        if section.files:
            return self._load(section, section.files, is_folder=False), True
        if section.text("dir"):
            return self._load(section, [(section.text("dir"), section.where("dir"))], is_folder=True), True
        if template := self._text(section, "template"):
            self.unknowns += [
                f"{{{{{name}}}}} is filled in on each turn." for name in self._values.varying_in(template)
            ]
            return self._values.fill_labelled(template, section.where("template")), False
        return self.compiled(section.text("text"), section.where("text")), False

    def _load(
        self, section: Section, listed: list[tuple[str, Location]], *, is_folder: bool
    ) -> list[Segment]:
        loader = Loader(self._source, listed[0][1], optional=section.flag("optional"))
        paths, unseen = [], []
        for written, where in listed:
            written = text_of(self.compiled(written, where))
            varying = self._values.varying_in(written)
            if "env.home" in varying or "env.HOME" in varying:
                reason = "lies in the home folder of the daemon's user"
                self.candidates.append(
                    Candidate(written, Fate.UNKNOWN, reason, problem=Problem.OUTSIDE, named_at=where)
                )
                unseen.append([placeholder(f"not read: {written}")])
                continue
            self.unknowns += [
                f"{VARYING_PATH}{written} depends on {{{{{name}}}}}, taken here as empty." for name in varying
            ]
            filled = self._values.fill(written)
            paths.append((filled, os.path.normpath(os.path.join(self._workdir, filled)).replace("//", "/")))
        body = (
            loader.folder(paths[0][1]) if is_folder and paths else loader.files(paths, headed=len(listed) > 1)
        )
        self.candidates += loader.candidates
        return joined(filter(None, [body, *unseen]), "\n\n")

    def _text(self, section: Section, key: str) -> str:
        return text_of(self.compiled(section.text(key), section.where(key)))

    def _directive(self, path: str) -> Segment:
        return self._placeholder(f"Digitorn's directive on writing memory to {path}, about 3.2 KB")

    def _placeholder(self, label: str) -> Segment:
        self.unknowns.append(f"A placeholder stands for {label}.")
        return placeholder(label)


def _wrapped(inside: list[Segment]) -> list[Segment]:
    return [wrapper("<system-reminder>\n"), *inside, wrapper(f"\n{CLOSING_TAG}")]
