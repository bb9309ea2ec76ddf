"""Making both sides' text fit to publish: no secret, no hidden character, and no path of this machine."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from memoryhub.audit.invisible import INVISIBLE, find_hidden
from memoryhub.audit.known import secret_values
from memoryhub.audit.secrets import find_secrets, secrets_in_name
from memoryhub.audit.secrets.masker import TextMasker
from memoryhub.audit.visible import visible
from memoryhub.curation.prompt_diff.side import Side
from memoryhub.files.paths import ancestors, is_within
from memoryhub.files.text import decode, readings
from memoryhub.runtimes.survey import Document

# A shorter piece of a secret would mask ordinary words, and gives little away.
_SHORTEST_PIECE = 4
_SHAPING = re.compile("[\u200c\u200d\ufe0e\ufe0f]{1,3}")  # Emoji and many scripts need these.


class Showing:
    """A secret that either side holds is masked in both."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self._sides, self._root = sides, sides[0].root
        folders = "|".join(re.escape(folder) for folder in ancestors(self._root) if folder != "/")
        self._local_path = re.compile(rf"(?<![\w./~-])({folders or '(?!)'})(?![\w-]|\.\w)(?:/[\w./-]*\w)?")

    def name(self, path: str) -> str:
        is_inside = is_within(path, self._root)
        return self.sentence(os.path.relpath(path, self._root) if is_inside else path)

    def sentence(self, text: str) -> str:
        return _with_nothing_hidden(self._masker(self.portable(text))).replace("\t", " ")

    def masked(self, text: str) -> str:
        """Not fit to print yet: it keeps its hidden characters."""
        return self._masker(text)

    def lines(self, text: str) -> list[str]:
        """As many as the text has. It is masked whole, since an excerpt may lose what marks a secret."""
        return [_with_nothing_hidden(line.removesuffix("\r")) for line in self._masker(text).split("\n")]

    def portable(self, text: str) -> str:
        """Paths in and around the clone become relative, unless the repository itself spells them out."""

        def relative(found: re.Match[str]) -> str:
            if found[0] in self._written:
                return found[0]
            return os.path.relpath(found[1], self._root) + found[0].removeprefix(found[1])

        return self._local_path.sub(relative, text)

    @cached_property
    def _written(self) -> set[str]:
        texts = {document.text for side in self._sides for document in side.documents.values()}
        texts |= {text for side in self._sides for text in side.settings.values()}
        return {found[0] for text in texts for found in self._local_path.finditer(text)}

    @cached_property
    def _masker(self) -> TextMasker:
        values = {value for side in self._sides for value in _secrets_of(side)}
        # A runtime may quote, indent or cut the lines of a key, which is then no longer one text.
        return TextMasker([*values, *_pieces(line for value in values for line in value.splitlines())])


def _secrets_of(side: Side) -> Iterator[str]:
    texts = set(side.settings.values())
    for survey in side.surveys.values():
        yield from secret_values(survey)
        for document in survey.texts:
            yield from _split_by_cuts(document)
    for document in side.documents.values():
        yield from _as_misread(document)
    yield from (text[found.start : found.end] for text in texts for found in find_secrets(text))
    paths = {*side.settings, *side.surveys, *side.documents, *(d.real_path for d in side.documents.values())}
    yield from (value for path in paths for value, _ in secrets_in_name(path.removeprefix(side.root)))


def _split_by_cuts(document: Document) -> Iterator[str]:
    """What a cap leaves of a secret has lost the shape that gives it away."""
    edges = {edge for _, cut in document.cuts for edge in (cut.offset, cut.end)}
    for start, end, *_ in find_secrets(document.text) if edges else ():
        for edge in (edge for edge in edges if start < edge < end):
            yield from _pieces([document.text[start:edge], document.text[edge:end]])


def _as_misread(document: Document) -> Iterator[str]:
    """A runtime reads UTF-16 as UTF-8, which leaves a secret legible and a scanner blind."""
    text = document.written_text
    for codec in readings(document.file.data)[1:] if document.file and document.encoding else ():
        for start, end, *_ in find_secrets(text):
            lines = _pieces(text[start:end].splitlines())
            yield from (decode(line.encode(codec, "replace")).strip("\0") for line in lines)


def _pieces(texts: Iterable[str]) -> list[str]:
    return [piece for piece in map(str.strip, texts) if len(piece) >= _SHORTEST_PIECE]


def _with_nothing_hidden(line: str) -> str:
    if not line.isascii():
        hidden = {run.end for run in find_hidden(line)}

        def escaped(run: re.Match[str]) -> str:
            is_needed = _SHAPING.fullmatch(run[0]) and not line[run.start() - 1 : run.start()].isascii()
            return run[0] if is_needed and run.end() not in hidden else ascii(run[0])[1:-1]

        line = INVISIBLE.sub(escaped, line)
    return "\t".join(map(visible, line.split("\t")))
