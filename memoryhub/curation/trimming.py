"""Getting a file back under its cap, by moving or removing the pieces that a person chose."""

import os
import re
from collections.abc import Collection

from memoryhub.audit.known import pattern_for, secret_values
from memoryhub.curation.plan import Change, Plan, appended, editable_text, newline_of
from memoryhub.files.errors import HubError
from memoryhub.markdown.links import Form, links_in
from memoryhub.markdown.pieces import Piece, body_start, entries_of, plain, sections_of, with_subsections
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.survey import Document, Survey

_TITLE = re.compile(r"(?:[ \t\r]*\n)*(?:#[ \t][^\r\n]*[\r\n](?:[ \t]*[\r\n])*)?")


def pieces_of(document: Document) -> list[Piece]:
    return entries_of(document.text) if document.kind is Kind.INDEX else sections_of(document.text)


class Selection:
    """Chosen pieces of one file. Each method returns a plan, and writes nothing."""

    def __init__(self, survey: Survey, document: Document, ids: Collection[str]) -> None:
        self._survey = survey
        self._document = document
        self._text = editable_text(survey, document.path) or ""
        self._newline = newline_of(self._text)
        self._pieces = [piece for piece in pieces_of(document) if piece.id in ids]
        if not ids:
            raise HubError("Nothing is selected. Tick at least one row.")
        if len(self._pieces) != len(set(ids)):
            raise HubError("Some of what you selected has changed on disk. Check the selection again.")
        if document.kind is not Kind.INDEX:
            self._pieces = with_subsections(pieces_of(document), ids)
        noun = ("entry", "entries") if document.kind is Kind.INDEX else ("section", "sections")
        self._what = f"{len(self._pieces)} {noun[len(self._pieces) != 1]}"

    def delete(self) -> Plan:
        return Plan(f"Delete {self._what}", (self._change(self._without()),))

    def to_top(self) -> Plan:
        return Plan(f"Move {self._what} to the top", (self._change(self._on_top(self._joined())),))

    def to_topic(self, path: str, summary: str = "") -> Plan:
        name = os.path.basename(path)
        store = self._survey.workspace.store_at(self._document.path)
        kind = STORE_KINDS[store.area] if store and self._document.kind is Kind.INDEX else None
        if kind is None or name in (kind.index, kind.recaps):
            raise HubError(f"Entries of the index can move to a topic, and {name} is not one.")
        summary = " ".join(summary.split()) or f"Notes on {name.removesuffix('.md')}"
        link = f"- {summary} {kind.pointer.format(name=name)}{self._newline}"
        index = self._without(leaving=link)
        if link in kind.loaded_part(self._without()) + "\n":
            index = self._without()  # The same link loads already.
        elif link not in kind.loaded_part(index) + "\n":
            index = self._on_top(link)  # Past the cut, it would leave the topic as lost as its entries were.
        topic = appended(path, editable_text(self._survey, path), self._joined())
        return Plan(f"Move {self._what} to {name}", (topic, self._change(index)))

    def copy_to(self, path: str) -> Plan:
        name = self._survey.workspace.short(path)
        secrets = pattern_for(secret_values(self._survey))
        for secret in secrets.finditer(self._text) if secrets else ():
            for piece in self._pieces:
                if piece.start < secret.end() and secret.start() < piece.end:
                    raise HubError(
                        f"Line {piece.line} holds a secret, and {name} is shared. Redact it first."
                    )
        there = editable_text(self._survey, path)
        known = {plain(entry) for entry in entries_of(there or "")}
        fresh = [piece for piece in self._pieces if plain(piece) not in known]
        if not fresh:
            raise HubError(f"{name} already has all of this.")
        text = self._joined(fresh)
        topics = sorted({link.topic for link in links_in(text) if link.form is not Form.CODE})
        store = self._survey.workspace.store_at(self._document.path) or self._survey.workspace.stores[0]
        agent = STORE_KINDS[store.area].runtime.name
        warnings = [f"Only {agent} can open {', '.join(topics)}, which the copy mentions."] if topics else []
        if len(fresh) < len(self._pieces):
            warnings.append(
                f"{name} already has {len(self._pieces) - len(fresh)} of them, which are left out."
            )
        return Plan(f"Copy {self._what} to {name}", (appended(path, there, text),), tuple(warnings))

    def _joined(self, pieces: list[Piece] | None = None) -> str:
        text = ""
        for piece in pieces or self._pieces:
            # A paragraph straight after a list item would become part of it.
            if (
                text
                and not text.endswith(self._newline * 2)
                and not piece.text.startswith(("- ", "* ", "+ "))
            ):
                text += self._newline
            text += piece.text if piece.text.endswith("\n") else piece.text + self._newline
        return text

    def _without(self, leaving: str = "") -> str:
        text = self._text
        for piece in reversed(self._pieces):
            before, after = text[: piece.start], text[piece.end :]
            left = leaving if piece is self._pieces[0] else ""
            if not left and before.endswith(self._newline * 2):  # Blank lines count against a cap too.
                after = after.removeprefix(self._newline)
            text = before + left + after
        return text

    def _on_top(self, new: str) -> str:
        """Under the index's title. A section goes first, since the text under a title belongs to it."""
        text = self._without()
        at = body_start(text)
        if self._document.kind is Kind.INDEX:
            title = _TITLE.match(text, at)
            at = title.end() if title else at
        elif (rest := sections_of(text)) and (not rest[0].heading or rest[0].text.startswith("# ")):
            cuts = self._document.cuts
            # Unless that opening section would itself push the moved ones past the cut.
            at = at if cuts and rest[0].end + len(new) > cuts[0][1].offset else rest[0].end
        before, after = text[:at], text[at:]
        if before.strip("\ufeff") and not before.endswith("\n"):
            before += self._newline
        needs_gap = after and not after.startswith(("- ", "* ", "+ ")) and not new.endswith(self._newline * 2)
        return before + new + (self._newline if needs_gap else "") + after

    def _change(self, text: str) -> Change:
        if text and not text.endswith("\n") and self._document.kind is Kind.INDEX:
            text += self._newline
        return Change(self._document.path, self._text.encode(), text.encode())
