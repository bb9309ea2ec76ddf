"""The text that the rules on content read, and the way from an offset back to a line on disk."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from memoryhub.audit.hit import WHO
from memoryhub.audit.secrets import mask
from memoryhub.files.errors import Unreadable
from memoryhub.files.text import decode, line_at
from memoryhub.runtimes.adapter import Kind, Reader, SettingsFile
from memoryhub.runtimes.prompt import Origin, Segment, text_of
from memoryhub.runtimes.survey import Document, Reach, Survey

_MAX_LOOKUPS = 200  # Each searches a whole manifest.


class Place(NamedTuple):
    path: str
    line: int | None
    reach: Reach
    readers: tuple[Reader, ...]
    unmodelled: str = ""  # As in `Listed`.

    @property
    def fate(self) -> str:
        """A sentence on what becomes of the text."""
        return {
            Reach.INJECTED: f"It goes into the prompt of {WHO}.",
            Reach.CUT: f"It is past the cap for {WHO}, and loads once the text above it is shorter.",
            Reach.ON_DEMAND: f"{WHO} can read it on demand.",
            Reach.UNMODELLED: f"{self.unmodelled} may load it.",
            Reach.UNLOADED: "No runtime in use loads it now, but one setting could.",
        }[self.reach]


class Lines:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    @cached_property
    def _masked(self) -> list[str]:
        return mask(self.text).split("\n")

    def position(self, offset: int) -> tuple[int, int]:
        """The 1-based line and the 0-based column."""
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1]

    def masked(self, line: int) -> str:
        """Masked as part of the whole text, since an excerpt may lose what gives a secret away."""
        return self._masked[line - 1].strip()


class FileText(Lines):
    def __init__(self, document: Document) -> None:
        super().__init__(document.written_text)
        self.document = document
        self.is_app_prompt = document.kind is Kind.TEMPLATE

    @cached_property
    def is_repairable(self) -> bool:
        return not self.document.locked_reason and not self.document.encoding

    def place(self, start: int, end: int) -> Place:
        line, column = self.position(start)
        # A line that a runtime strips is in no prompt, but its agent sees it on opening the file.
        uses = [use._replace(candidate=None) if use.strips(line) else use for use in self.document.uses]
        document = self.document if uses == self.document.uses else replace(self.document, uses=uses)
        reach = document.reach_at(line, column)
        readers = tuple(use.reader for use in uses if use.reach_at(line, column) is reach)
        return Place(document.path, line, reach, readers, document.unmodelled)


class SettingText(Lines):
    """What a manifest or a config puts in a prompt, with its variables filled in."""

    is_repairable = False

    def __init__(self, survey: Survey, segments: tuple[Segment, ...], readers: list[Reader]) -> None:
        super().__init__(text_of(segments))
        self.is_app_prompt = any(reader.manifest_path for reader in readers)
        self._survey = survey
        self._segments = segments
        self._ends = list(accumulate(len(segment.text) for segment in segments))
        self._readers = tuple(readers)
        self._lookups = 0

    def place(self, start: int, end: int) -> Place | None:
        """None for text that is in no file, such as a value from the environment."""
        segment = self._segments[bisect_right(self._ends, start)]
        if segment.path is None:
            return None
        self._lookups += 1
        written = self.text[start:end].partition("\n")[0]
        line = self._line_of(written, segment) if self._lookups <= _MAX_LOOKUPS else segment.line
        return Place(segment.path, line, Reach.INJECTED, self._readers) if line else None

    def _line_of(self, written: str, segment: Segment) -> int | None:
        try:
            text = decode(self._survey.source.read(segment.path or "").data)
        except Unreadable:
            return segment.line
        setting_start = sum(len(line) + 1 for line in text.split("\n")[: (segment.line or 1) - 1])
        found = text.find(written, setting_start)
        return segment.line if found == -1 else line_at(text, found)


class ConfigText(Lines):
    """A workspace's settings file, apart from the prompts that it sets."""

    is_repairable = is_app_prompt = False

    def __init__(self, config: SettingsFile, prompts: list[str]) -> None:
        super().__init__(config.text)
        self._path = config.path
        self._prompts = prompts

    def place(self, start: int, end: int) -> Place | None:
        if any(self.text[start:end] in prompt for prompt in self._prompts):
            return None
        return Place(self._path, self.position(start)[0], Reach.UNLOADED, ())


Passage = FileText | SettingText | ConfigText


@dataclass(frozen=True)
class Override:
    """A prompt that a workspace's settings file sets."""

    reader: Reader
    key: str
    value: str
    path: str
    line: int | None
    provider: str = ""
    may_name_file: bool = False


def overrides_in(survey: Survey) -> Iterator[Override]:
    for reader in survey.readers:
        for key, value, where, provider, may_name_file in reader.prompt_settings:
            yield Override(reader, key, value, *where, provider, may_name_file)


def configs_of(survey: Survey) -> Iterator[ConfigText]:
    prompts = [override.value for override in overrides_in(survey)]
    return (ConfigText(file, prompts) for reader in survey.readers for file in reader.settings_files)


def passages_of(survey: Survey) -> Iterator[Passage]:
    yield from map(FileText, survey.texts)
    settings: dict[tuple[Segment, ...], list[Reader]] = {}
    for override in overrides_in(survey):
        segment = Segment(override.value, Origin.APP, override.path, override.line or 1)
        settings.setdefault((segment,), []).append(override.reader)
    for reader in survey.readers:
        for prompt in reader.prompts if reader.manifest_path else ():
            # Whatever else is in the prompt shrinks to a line break: files are read in their own right.
            segments = tuple(
                segment
                if segment.origin is Origin.APP and not survey.document_at(segment.path or "")
                else Segment("\n", Origin.WRAPPER)
                for segment in prompt.whole
            )
            settings.setdefault(segments, []).append(reader)
    yield from (SettingText(survey, segments, readers) for segments, readers in settings.items())
