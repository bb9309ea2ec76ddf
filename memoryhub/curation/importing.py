"""Making an agent load the instructions that the others get, with the least that does it."""

import os
from collections.abc import Callable, Iterator, Mapping

from memoryhub.audit.hit import listing
from memoryhub.curation.plan import Change, Plan, editable_text, newline_of
from memoryhub.files.errors import HubError
from memoryhub.files.source import is_file
from memoryhub.files.text import BOM
from memoryhub.markdown.blocks import is_only_blocks
from memoryhub.markdown.pieces import body_start
from memoryhub.runtimes.adapter import Addition, Kind, Reader
from memoryhub.runtimes.prompt import Fate, text_of
from memoryhub.runtimes.survey import Document, Survey

SHARED_NAME = "AGENTS.md"
_GETS = {Fate.LOADED: 3, Fate.CONDITIONAL: 2, Fate.LATER: 1}


def shared_instructions(survey: Survey) -> Document | None:
    """The root's AGENTS.md. Without one, the file there that most agents load, unless it is one person's."""
    at_root = [
        document
        for document in survey.documents.values()
        if os.path.dirname(document.path) == survey.workspace.root and document.text.strip()
        if not (is_flattened_link(survey, document) or is_only_blocks(document.text))
    ]
    if named := next((each for each in at_root if os.path.basename(each.path) == SHARED_NAME), None):
        return named
    loaded = [
        document
        for document in at_root
        if document.kind is Kind.INSTRUCTIONS
        and not is_personal(document.path)
        and any(not (reader.manifest_path or candidate.is_import) for reader, candidate in document.loads)
    ]
    return max(loaded, key=lambda document: len(document.loads), default=None)


def is_personal(path: str) -> bool:
    return path.endswith((".local.md", ".override.md"))


def misses(survey: Survey, reader: Reader, shared: Document) -> bool:
    """Surely so. An agent that gets a copy of the text misses nothing."""
    document = survey.document_at(shared.path)
    fates = {
        use.candidate.fate
        for use in (document.uses if document else ())
        if use.candidate and use.reader is reader
    }
    if fates - {Fate.PASSED} or not reader.prompts:
        return False
    return " ".join(shared.text.removeprefix(BOM).split()) not in " ".join(
        text_of(reader.main_prompt.whole).split()
    )


def import_plan(
    now: Survey,
    reader: Reader,
    shared: Document,
    addition: Addition,
    with_drafts: Callable[[Mapping[str, bytes | None]], Survey],
) -> Plan:
    """Tried on a draft. Raises `HubError` unless the file then loads, and no agent loses anything."""
    short, text = now.workspace.short, _text_at(now, addition.path)
    for after_text in _with_lines_on_top(text or "", addition.text):
        change = Change(addition.path, None if text is None else text.encode(), after_text.encode())
        after = with_drafts({change.path: change.after})
        if loads(after, reader, shared.path):
            break
    else:
        raise HubError(f"A line in {short(addition.path)} would not make {reader.name} load it.")
    if lost := lost_files(now, after):
        name, path = lost[0]
        raise HubError(f"With a line in {short(addition.path)}, {name} would lose text of {short(path)}.")
    title = f"Make {reader.name} load {short(shared.path)}"
    return Plan(title, (change,), tuple(_side_effects(now, reader, addition.path)))


def sharing_plan(
    now: Survey,
    reader: Reader,
    own: Document,
    import_line: Addition,
    with_drafts: Callable[[Mapping[str, bytes | None]], Survey],
) -> Plan:
    """For an agent that reads only AGENTS.md: another's text moves there, and that one imports it."""
    short, target = now.workspace.short, os.path.join(os.path.dirname(own.path), SHARED_NAME)
    text = _text_at(now, own.path) or ""
    changes = (
        Change(target, None, text.removeprefix(BOM).encode()),
        Change(own.path, text.encode(), import_line.text.replace("\n", newline_of(text)).encode()),
    )
    after = with_drafts({change.path: change.after for change in changes})
    for each in (reader, *(other for other, _ in own.loads)):
        if not loads(after, each, target):
            raise HubError(f"{each.name} would not load all of {short(own.path)}'s text from {SHARED_NAME}.")
    if lost := lost_files(now, after):
        name, path = lost[0]
        raise HubError(f"With the text in {SHARED_NAME}, {name} would lose text of {short(path)}.")
    imported = [c.path for _, c in after.candidates() if c.is_import and c.loads]
    unseen = [short(path) for path in imported if not loads(after, reader, path)]
    warnings = [f"{reader.name} still does not get what is imported: {listing(unseen)}."] if unseen else []
    return Plan(f"Share {short(own.path)} with {reader.name} as {SHARED_NAME}", changes, tuple(warnings))


def loads(survey: Survey, reader: Reader, path: str) -> bool:
    """Whether that survey's reader of the same id gets all of the file."""
    document = survey.document_at(path)
    return any(
        other.id == reader.id and not candidate.cut
        for other, candidate in (document.loads if document else ())
    )


def lost_files(before: Survey, after: Survey) -> list[tuple[str, str]]:
    """The name of each reader that gets less of a file afterwards, with that file's real path."""
    has = _reaches(after)
    return [key for key, reach in _reaches(before).items() if has.get(key, (0, 0)) < reach]


def _text_at(survey: Survey, path: str) -> str | None:
    """Who may write it is judged when the plan is applied, so that it can be shown to be made by hand."""
    document = survey.document_at(path)
    if document and is_flattened_link(survey, document):
        # Git still takes it for a link, and would commit the new text as the link's target.
        name = survey.workspace.short(path)
        raise HubError(f"{name} is a link that a clone turned into a file. Restore the link.")
    if document and document.lock and document.file and not document.encoding:
        return document.text
    return editable_text(survey, path)


def is_flattened_link(survey: Survey, document: Document) -> bool:
    folder, target = os.path.dirname(document.path), document.text
    return (
        target.endswith(".md") and "\n" not in target and is_file(survey.source, os.path.join(folder, target))
    )


def _with_lines_on_top(text: str, lines: str) -> Iterator[str]:
    """Below a BOM and front matter, which count only at the very start. The better way comes first."""
    newline, at = newline_of(text), body_start(text)
    head, body = text[:at], text[at:]
    # Without a blank line, the next one could join it in a paragraph, or make it a heading.
    added = lines.replace("\n", newline) + (newline if body.partition("\n")[0].strip() else "")
    yield head + added + body
    if head:  # Not every runtime sees an import right behind a BOM.
        yield head + newline + added + body


def _reaches(survey: Survey) -> dict[tuple[str, str], tuple[int, int]]:
    """By reader and real path: how surely the file loads, and then how little of it is cut."""
    found: dict[tuple[str, str], tuple[int, int]] = {}
    for reader, candidate in survey.candidates():
        if candidate.fate in _GETS and os.path.isabs(candidate.path):
            key = reader.name, survey.source.resolve(candidate.path)
            reach = _GETS[candidate.fate], -len(candidate.cut.lost if candidate.cut else "")
            found[key] = max(reach, found.get(key, reach))
    return found


def _side_effects(now: Survey, reader: Reader, path: str) -> Iterator[str]:
    if document := now.document_at(path):
        name = now.workspace.short(path)
        if document.is_link:
            yield f"{name} is a link, so this changes {now.workspace.short(document.real_path)}."
        for other in dict.fromkeys(other.name for other, _ in document.loads if other.id != reader.id):
            yield f"{other} loads {name} too, and gets the new line."
