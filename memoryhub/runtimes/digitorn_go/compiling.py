"""What the Go compiler makes of a manifest: every value filled, the agents' files added, and all checked."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.source import MAX_MANIFEST_BYTES, Source
from memoryhub.runtimes.adapter import Given, Rejected
from memoryhub.runtimes.digitorn.dialect import Block, first_document, items_of, parse
from memoryhub.runtimes.digitorn.manifest import MAX_AGENTS, Agent, Manifest
from memoryhub.runtimes.digitorn.templates import Expander
from memoryhub.runtimes.digitorn_go.filling import Filled, Filler
from memoryhub.runtimes.digitorn_go.validation import is_decodable, mappings_at, validate
from memoryhub.runtimes.prompt import Fate, Location, Segment, text_of

UNFILLED = "unfilled"  # In a bundle, marks an agent that came from a file of its own.
_NULLS = ("null", "Null", "NULL", "~")
_LIST_STARTS = ("- ", "-\n", "[")

# The settings that decide a prompt or a policy. A file that another one includes may hold a key, so it is
# never read, and so never leaves a synced machine.
_MODELLED = re.compile(
    r"agents|(context|(tools\.)?capabilities|dev\.include|runtime\.(workdir|workdir_mode|entry_agent)"
    r"|agents\.(id|role|system_prompt|prompt|context|modules))(\..*)?"
)

Fill = Callable[[str, Location, str], Any]  # Given a value, its place, and its dotted keys.


def filler_for(source: Source, manifest: Manifest, given: Given) -> Filler | Expander:
    if manifest.is_former:
        return Expander(source, manifest, given, lenient=True)
    return Filler(source, manifest, given)


def refilled(filler: Filler | Expander, text: str, where: Location) -> list[Segment] | None:
    """A compiled value in pieces that know their files. None if the compiler left it alone."""
    if not isinstance(text, Filled):
        return None
    segments = filler.expand(text.written, where)
    return [] if text_of(segments) in _NULLS else segments


def compiled(source: Source, manifest: Manifest, given: Given) -> Manifest:
    """Raises `Rejected` for a manifest that the runtime would refuse."""
    if manifest.is_compiled:
        return manifest
    if manifest.is_former:
        return _as_formerly(manifest)
    reading, checking = Filler(source, manifest, given), Filler(source, manifest, given, reads=False)

    def fill(written: str, where: Location, keys: str) -> Any:
        try:
            return _filled(reading if _MODELLED.fullmatch(keys) else checking, written, where)
        except Rejected:
            if not manifest.is_reduced:
                raise
            return Filled.of(written, written)  # A bundle lacks the files of text that no prompt gets.

    data = _walked(manifest.data, Location(manifest.path), "", fill)
    if manifest.is_reduced and isinstance(written := manifest.data.get("agents"), list):
        pairs = zip(written, data["agents"], strict=True)
        data["agents"] = [raw if isinstance(raw, Block) and raw.get(UNFILLED) else new for raw, new in pairs]
    inline = [Agent(each, each.path or manifest.path) for each in mappings_at(data, "agents", manifest.path)]
    result = replace(manifest, data=data, agents=tuple(inline), is_compiled=True, settled=manifest.choice)
    result = replace(result, agents=_with_fragments(source, result))
    if not manifest.is_reduced:
        validate(result, inline)
    return result


def _as_formerly(manifest: Manifest) -> Manifest:
    """Release 0.1.0 checked nothing, filled the agents' own files too, and read `1.10` as a number."""

    def marked(value: Any) -> Any:
        if isinstance(value, Block):
            block = value.with_values(map(marked, value.values()))
            block.spellings = {}
            return block
        if isinstance(value, list):
            return list(map(marked, value))
        return Filled.of(value, value) if isinstance(value, str) and "{{" in value else value

    agents = tuple(Agent(marked(agent.fields), agent.path) for agent in manifest.agents)
    return replace(manifest, data=marked(manifest.data), agents=agents, is_compiled=True)


def _walked(value: Any, where: Location, keys: str, fill: Fill) -> Any:
    if isinstance(value, Block):
        return value.with_values(
            _walked(item, value.where(key, where.path), f"{keys}.{key}".removeprefix("."), fill)
            for key, item in value.items()
        )
    if isinstance(value, list):
        return [_walked(item, where, keys, fill) for item in value]
    return fill(value, where, keys) if isinstance(value, str) and "{{" in value else value


def _filled(filler: Filler, written: str, where: Location) -> Any:
    segments = filler.expand(written, where)
    text, candidates = text_of(segments), filler.take_candidates()
    if text.strip().startswith(_LIST_STARTS) and "{{" not in text:
        files = {segment.path for segment in segments if segment.text.strip()}
        from_file = files.pop() if len(files) == 1 and where.path not in files else None
        try:
            return _placed(
                parse(where.path, first_document(text).encode()), Location(from_file) if from_file else where
            )
        except Rejected:
            pass  # It only starts as a list does.
    filled = Filled.of("" if text in _NULLS else text, written)
    filled.unread = next((candidate for candidate in candidates if candidate.fate is Fate.UNKNOWN), None)
    return filled


def _placed(value: Any, where: Location) -> Any:
    """An inserted list, whose mappings point to the file that holds them, or else to the placeholder."""
    if isinstance(value, list):
        return [_placed(item, where) for item in value]
    if not isinstance(value, Block):
        return value
    block = value.with_values(_placed(item, where) for item in value.values())
    block.path = where.path
    if where.line:
        block.lines = dict.fromkeys(block.lines, where.line)
    return block


def _with_fragments(source: Source, manifest: Manifest) -> tuple[Agent, ...]:
    """One agent a file, with its placeholders unfilled. A bad file, or a taken id, is skipped in silence."""
    agents = list(manifest.agents)
    named = manifest.value("dev.include.agents")
    entries = ["agents", *(each for each in items_of(named) or [named] if isinstance(each, str))]
    found = (
        path for entry in entries[: MAX_AGENTS + 2] for path in _files_at(source, manifest.folder, entry)
    )
    paths = list(islice(found, 2 * MAX_AGENTS + 1))  # Naming `agents` again lists its files twice.
    for path in dict.fromkeys(paths):
        try:
            fields = parse(path, source.read(path, MAX_MANIFEST_BYTES).data)
        except Unreadable as error:
            _unless_missing(error)
            continue
        except Rejected:
            continue
        if isinstance(fields, Block) and fields.get("id") not in (None, ""):
            agent = Agent(fields, path)
            if is_decodable(agent) and all(agent.id != other.id for other in agents):
                agents.append(agent)
    if max(len(agents), len(entries) - 1, len(set(paths))) > MAX_AGENTS or len(paths) > 2 * MAX_AGENTS:
        raise Rejected(
            Location(manifest.path, 1), f"it has more than MemoryHub's limit of {MAX_AGENTS} agents"
        )
    return tuple(agents)


def _files_at(source: Source, folder: str, entry: str) -> Iterator[str]:
    path = os.path.normpath(f"{folder}/{entry}")
    try:
        if not source.stat(path).is_folder:
            yield path
            return
        names = [each.name for each in source.list(path) if not each.is_folder]
    except Unreadable as error:
        _unless_missing(error)
        return
    names.sort(key=os.fsencode)
    yield from (os.path.join(path, name) for name in names if name.endswith((".yaml", ".yml")))


def _unless_missing(error: Unreadable) -> None:
    """What only MemoryHub cannot read may hold an agent, so the app is not known."""
    if not error.problem.stops_every_reader and error.problem is not Problem.NOT_REGULAR:
        raise Rejected(Location(error.path), f"it {error.reason}", error.problem)
