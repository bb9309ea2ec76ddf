"""Codex's memories: one store for all of a person's projects, of which only the summary is sent."""

import os

from memoryhub.files.source import Source, is_folder
from memoryhub.files.text import line_at
from memoryhub.runtimes.codex import FOLDER, RUNTIME, SPACE, homes
from memoryhub.runtimes.codex.layers import Layers
from memoryhub.runtimes.codex.parts import Parts
from memoryhub.runtimes.prompt import (
    Budget,
    Candidate,
    Cut,
    Fate,
    Origin,
    Role,
    Segment,
    placeholder,
    wrapper,
)
from memoryhub.runtimes.sessions import unread_segment
from memoryhub.runtimes.stores import StoreKind, home_named

SUMMARY = "memory_summary.md"
MAX_BYTES = 10_000

_BYTES_PER_TOKEN = 4
_OPENING = "========= MEMORY_SUMMARY BEGINS ========="
_CLOSING = "========= MEMORY_SUMMARY ENDS ========="


def why_off(layers: Layers) -> str:
    """Empty where Codex reads the summary."""
    # The switch's older name wins over its present one.
    switches = (layers.get(f"features.{name}") for name in ("memory_tool", "memories"))
    if not next((switch for switch in switches if switch is not None), False):
        return "is left out, since features.memories is off"
    return "is left out by use_memories = false" if layers.get("memories.use_memories") is False else ""


def summary_block(parts: Parts, layers: Layers) -> list[Segment]:
    store = parts.scope.workspace.store_in(homes.AREA)
    if store is None or why_off(layers):
        return []
    if layers.get("memories.version") == "v2":
        parts.unknowns.append('MemoryHub does not model memories.version = "v2".')
        return [placeholder("the summary in memories_v2, if there is one")]
    inside = _summary(parts, store.path)
    return [wrapper(f"{_OPENING}\n"), *inside, wrapper(f"\n{_CLOSING}")] if inside else []


def _summary(parts: Parts, store: str) -> list[Segment]:
    path, host = os.path.join(store, SUMMARY), parts.scope.host

    def passed(reason: str) -> list[Segment]:
        parts.candidates.append(Candidate(path, Fate.PASSED, reason))
        return []

    if host.resolve(path) != os.path.join(host.resolve(store), SUMMARY):
        return passed("is a link, which Codex deletes without reading")
    file = parts.read(path, Role.MEMORY)
    if isinstance(file, Candidate):
        return [unread_segment(file)] if file.fate is Fate.UNKNOWN else []
    try:
        text = file.data.decode()
    except UnicodeDecodeError:
        return passed("is not valid UTF-8")
    if not (size := len(text.strip(SPACE).encode())):
        return passed("is blank")
    middle = _middle(text)
    parts.candidates.append(
        Candidate(
            path,
            Fate.LOADED,
            "is the summary of its memories",
            cut=Cut.between(text, *middle) if middle else None,
            budgets=(Budget(size, MAX_BYTES, "bytes"),),
            closing_tags=(_CLOSING,),
        )
    )
    if middle is None:
        return parts.trimmed(path, text)
    parts.truncated = True
    head, tail = text[: middle[0]].lstrip(SPACE), text[middle[1] :].rstrip(SPACE)
    tokens = -((MAX_BYTES - size) // _BYTES_PER_TOKEN)
    segments = [
        Segment(head, Origin.FILE, path, line_at(text, middle[0] - len(head))),
        Segment(f"…{tokens} tokens truncated…", Origin.MARKER),
        Segment(tail, Origin.FILE, path, line_at(text, middle[1])),
    ]
    return parts.send(path, segments)


def _middle(text: str) -> tuple[int, int] | None:
    """The span that the limit takes. Each end keeps half of the limit, in whole characters."""
    data = text.strip(SPACE).encode()
    if len(data) <= MAX_BYTES:
        return None
    head, tail = (end.decode("utf-8", "ignore") for end in (data[: MAX_BYTES // 2], data[-MAX_BYTES // 2 :]))
    return len(text) - len(text.lstrip(SPACE)) + len(head), len(text.rstrip(SPACE)) - len(tail)


def _loaded_part(text: str) -> str:
    middle = _middle(text)
    return f"{text[: middle[0]]}…{text[middle[1] :]}" if middle else text


def _store_of(home: str) -> str:
    return os.path.join(home, "memories")


def _stores_in(source: Source, home: str) -> list[str]:
    return [_store_of(home)] if is_folder(source, _store_of(home)) else []


STORES = StoreKind(
    runtime=RUNTIME,
    area=homes.AREA,
    default_home=homes.default_home,
    locate=lambda source, home, site: _store_of(home),
    list_in=_stores_in,
    find_home=home_named(FOLDER),
    is_common=lambda source, home: True,
    index=SUMMARY,
    loaded_part=_loaded_part,
    index_names_topics=False,
)
