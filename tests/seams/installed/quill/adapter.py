import json
import os
import re

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.source import is_folder, read_or_none
from memoryhub.files.text import decode
from memoryhub.runtimes.adapter import Adapter, Claim, Inspection, Kind, Listed, Reader
from memoryhub.runtimes.prompt import (
    Budget,
    Candidate,
    Cut,
    Fate,
    Origin,
    Prompt,
    Role,
    Runtime,
    Segment,
    wrapper,
)
from memoryhub.runtimes.stores import StoreKind

RUNTIME = Runtime("quill", "Quill", "1", "in the next session")
INSTRUCTIONS, MOST_LINES = "QUILL.md", 5


def _stores_in(source, home):
    try:
        return [f"{home}/books/{entry.name}" for entry in source.list(f"{home}/books") if entry.is_folder]
    except Unreadable as error:
        if error.problem is Problem.MISSING:
            return []
        raise


def _origins(source, home, stores):
    return {store: decode(data) for store in stores if (data := read_or_none(source, f"{store}/origin"))}


def _loaded_part(text):
    return "".join(text.splitlines(keepends=True)[:MOST_LINES])


STORES = StoreKind(
    runtime=RUNTIME,
    area="quill",
    default_home=lambda: os.path.expanduser("~/.quill"),
    locate=lambda source, home, site: f"{home}/books/{re.sub('[^A-Za-z0-9]', '-', site.seen_at)}",
    list_in=_stores_in,
    trace=_origins,
    index="NOTES.md",
    index_header="# Notes\n",
    loaded_part=_loaded_part,
    pointer="[more]({name})",
)


def _wants_notes(source, path):
    return not re.search(rb'"notes":\s*false', read_or_none(source, path) or b"")


def _reduced(source, workspace, names, real):
    store = workspace.store_in(STORES.area)
    if store is None or f"{store.home}/settings.json" not in names:
        return None
    return json.dumps({"notes": _wants_notes(source, real)}).encode()


def _load(source, path, role):
    try:
        text = decode(source.read(path).data)
    except Unreadable as error:
        return [], Candidate.unread(error, role)
    kept = _loaded_part(text) if role is Role.MEMORY else text
    budgets = (Budget(len(text.splitlines()), MOST_LINES, "lines"),) if role is Role.MEMORY else ()
    candidate = Candidate(
        path, Fate.LOADED, "is read at the start", role, cut=Cut.at(text, len(kept)), budgets=budgets
    )
    return [wrapper("<quill>\n"), Segment(kept, Origin.FILE, path, 1), wrapper("</quill>\n")], candidate


def inspect(scope):
    root, store = scope.workspace.root, scope.workspace.store_in(STORES.area)
    idle = "Quill reads this name only at the root."
    files = [
        Listed(path, Kind.INSTRUCTIONS, idle) for path in scope.workspace.files if path.endswith(INSTRUCTIONS)
    ]
    has_store = store is not None and is_folder(scope.host, store.path)
    loads = [_load(scope.source, f"{root}/{INSTRUCTIONS}", Role.CONTEXT)] if root else []
    unknowns = ()
    if store:
        files += STORES.files_in(scope.source, store.path)
        try:
            if _wants_notes(scope.host, f"{store.home}/settings.json"):
                loads.append(_load(scope.source, f"{store.path}/{STORES.index}", Role.MEMORY))
        except Unreadable as error:  # What cannot be read is unknown, and never an exception.
            unknowns = (str(error),)
    if not has_store and not any(segments for segments, _ in loads):
        return Inspection([], files)
    prompt = Prompt(
        tuple(s for segments, _ in loads for s in segments), tuple(c for _, c in loads), unknowns=unknowns
    )
    topics = tuple(file.path for file in files if file.kind is Kind.TOPIC)
    return Inspection([Reader(runtime=RUNTIME, name="Quill", prompts=(prompt,), on_demand=topics)], files)


ADAPTER = Adapter(
    RUNTIME,
    inspect,
    (INSTRUCTIONS,),
    lambda source, path: Claim.FILE,
    stores=STORES,
    reduce_settings=_reduced,
    usual_files={INSTRUCTIONS: "Instructions that Quill loads whole"},
)
