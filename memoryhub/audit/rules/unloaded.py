"""Instructions that miss a runtime in use, for reasons that are the same with every runtime."""

import os
import re
from collections.abc import Iterator

from memoryhub.audit.declaring import rule
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import WHO, Hit, flaws_of
from memoryhub.files.source import stat_or_none
from memoryhub.files.text import BOM
from memoryhub.markdown.blocks import is_only_blocks
from memoryhub.runtimes.adapter import Kind, Reader
from memoryhub.runtimes.flaws import FlawKind
from memoryhub.runtimes.prompt import Fate, Role
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.survey import Document, Reach, Survey
from memoryhub.runtimes.unmodelled import meant_name
from memoryhub.runtimes.unmodelled_places import MEMORY_FILE

_LINK_TARGET = re.compile(r"[\w./-][\w ./-]{0,254}")
# The runtimes that look for each name, and the one that each folder belongs to.
_SOUGHT_BY = {
    "AGENTS.md": ("pizzapi", "codex", "claude-code"),
    "CLAUDE.md": ("pizzapi", "claude-code"),
    "GEMINI.md": ("gemini",),
}
_OWNERS = {".pizzapi": "pizzapi", ".claude": "claude-code", ".codex": "codex", ".gemini": "gemini"}
# Any deeper, a MEMORY.md is a subagent's own, or part of what a skill or a template ships.
_MEMORY_PLACE = re.compile(rf"(\.[\w-]+/)?(\.?memory/|memories/)?{re.escape(MEMORY_FILE)}")


@rule("unloaded-instructions", Severity.WARNING, title="Instructions for an agent do not load")
def unloaded_instructions(survey: Survey) -> Iterator[Hit]:
    stubs = list(_flattened_links(survey))
    yield from stubs
    # A standard's coverage says who gets it, and it may be in another file for this agent.
    explained = {stub.path for stub in stubs} | {d.path for d in survey.texts if is_only_blocks(d.text)}
    yield from (hit for hit in flaws_of(survey, FlawKind.UNLOADED_INSTRUCTIONS) if hit.path not in explained)
    for document in survey.documents.values() if survey.sessions and survey.workspace.root else ():
        if document.kind in (Kind.INSTRUCTIONS, Kind.OTHER) and not _is_used(document):
            yield from _dangling(survey, document)
            yield from _misnamed(survey, document)
            yield from _misplaced_memory(survey, document)


def has_text(document: Document | None) -> bool:
    return bool(document and document.written_text.removeprefix(BOM).strip())


def _is_used(document: Document) -> bool:
    return document.reach not in (Reach.UNMODELLED, Reach.UNLOADED)


def gets(reader: Reader, document: Document | None) -> bool:
    uses = document.uses if document else ()
    return any(use.reader is reader and use.reach is not Reach.UNLOADED for use in uses)


def _flattened_links(survey: Survey) -> Iterator[Hit]:
    """Without support for links, git writes each as a file that holds its target."""
    for document in survey.texts:
        readers = [
            reader
            for reader, candidate in document.uses
            if candidate and candidate.role is Role.CONTEXT and not reader.manifest_path
            if candidate.loads or candidate.fate is Fate.LATER
        ]
        if not readers or not _LINK_TARGET.fullmatch(written := document.text.rstrip("\r\n")):
            continue
        target = survey.source.resolve(os.path.join(os.path.dirname(document.real_path), written))
        found = stat_or_none(survey.source, target)
        if not (found and found.is_file and found.size) or target == document.real_path:
            continue
        known = next((each for each in survey.texts if each.real_path == target), None)
        missing = tuple(reader for reader in readers if not gets(reader, known))
        if missing and (known is None or has_text(known)):
            yield Hit(
                document.path,
                None,
                f"This file holds only the name {written}, as a link does that a clone has flattened. "
                f"That name is all that goes to {WHO}, and not the instructions.",
                "Make it a link again (git config core.symlinks true, then check it out), or untrack it "
                "(git rm --cached) and put the instructions or an import of them in it.",
                written,
                document.reach,
                missing,
            )


def _dangling(survey: Survey, document: Document) -> Iterator[Hit]:
    runtimes = _SOUGHT_BY.get(survey.workspace.short(document.path), ()) if document.dangles else ()
    if readers := tuple(reader for reader in survey.sessions if reader.runtime.id in runtimes):
        message = f"This link leads nowhere, so nothing in it loads for {WHO}."
        fix = "Point it at the instructions, or delete it."
        yield Hit(document.path, None, message, fix, "dangling", Reach.UNLOADED, readers, Severity.NOTE)


def _misnamed(survey: Survey, document: Document) -> Iterator[Hit]:
    folder, name = os.path.split(document.path)
    meant = meant_name(name) if folder == survey.workspace.root else None
    # Beside the right name, it is another agent's copy, or a page about agents.
    if not meant or not has_text(document) or survey.document_at(os.path.join(folder, meant)):
        return
    if readers := tuple(reader for reader in survey.sessions if reader.runtime.id in _SOUGHT_BY[meant]):
        where = " on a disk that tells case apart" if name.lower() == meant.lower() else ""
        message = f'This file is named "{name}" and not "{meant}", so it does not load for {WHO}{where}.'
        fix = f"Rename it to exactly {meant}."
        yield Hit(document.path, None, message, fix, "misnamed", document.reach, readers, Severity.NOTE)


def _misplaced_memory(survey: Survey, document: Document) -> Iterator[Hit]:
    name = survey.workspace.short(document.path)
    if not _MEMORY_PLACE.fullmatch(name) or not has_text(document):
        return
    owner = _OWNERS.get(name.partition("/")[0])
    with_stores = {kind.runtime.id for kind in STORE_KINDS.values()}
    readers = tuple(
        reader
        for reader in survey.sessions
        if (reader.runtime.id == owner if owner else reader.runtime.id in with_stores)
    )
    # Instructions that name the file, or its folder, tell the agent to open it.
    mention = f"{os.path.dirname(name)}/" if "memor" in os.path.dirname(name) else name
    pointers = (each for each in survey.texts if _is_used(each) and each is not document)
    if readers and not any(mention in each.text for each in pointers):
        message = f"This file does not load by itself for {WHO}: memory loads from a store, not from here."
        fix = "Move its entries to the store or to the project's instructions, or import it from those."
        yield Hit(document.path, None, message, fix, "misplaced", document.reach, readers, Severity.NOTE)
