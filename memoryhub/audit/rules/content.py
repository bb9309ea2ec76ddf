"""Rules on what the text says."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby

from memoryhub.audit.declaring import rule
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import WHO, Hit, listing
from memoryhub.audit.invisible import INVISIBLE, Hidden, find_hidden
from memoryhub.audit.passages import Lines, Passage, configs_of, passages_of
from memoryhub.audit.rules.instructions import suspicious_instruction as suspicious_instruction
from memoryhub.audit.secrets import Secret, find_secrets, secrets_in_name
from memoryhub.audit.secrets.finder import Finder
from memoryhub.audit.secrets.values import is_word_or_number
from memoryhub.files.text import ENCODINGS
from memoryhub.runtimes.survey import Reach, Survey

_ROTATE = "Rotate it, then replace it with the name of the place where it is kept."


def _secrets_in_names(survey: Survey) -> Iterator[Hit]:
    for document in survey.texts:
        for value, kind in secrets_in_name(survey.workspace.short(document.path)):
            yield Hit(
                document.path,
                None,
                f"This file's name holds a credential ({kind}), which agents and the project's editors see.",
                "Rotate it, then rename the file.",
                reach=document.reach,
                secret=value,
            )


def _unsent_secrets(survey: Survey) -> Iterator[Hit]:
    searched = {file.path for reader in survey.readers for file in reader.settings_files}
    for path, line in survey.workspace.unsent_secrets:
        if path in searched:
            message = "The audit on its machine finds a credential on this line, which was not sent."
            yield Hit(path, line, message, _ROTATE, "unsent", Reach.UNLOADED, severity=Severity.WARNING)


@rule("secret", Severity.ERROR, title="A credential is in the text")
def secret(survey: Survey) -> Iterator[Hit]:
    yield from _secrets_in_names(survey)
    yield from _unsent_secrets(survey)
    passages: list[Passage] = [*passages_of(survey), *configs_of(survey)]
    finds = [(passage, find_secrets(passage.text)) for passage in passages]
    # An ordinary word that is someone's password would turn up everywhere.
    known = {p.text[s.start : s.end]: s for p, found in finds for s in found if not (s.is_echo or s.is_local)}
    known = {value: found for value, found in known.items() if not is_word_or_number(value)}
    finder = Finder(known)
    for passage, own in finds:
        for found in [*own, *_repeated(passage.text, own, known, finder)]:
            if found.is_echo or not (place := passage.place(found.start, found.end)):
                continue
            sure = found.certain and place.reach is not Reach.UNLOADED
            what = "holds a credential" if found.certain else "seems, by its wording, to hold a credential"
            yield Hit(
                place.path,
                place.line,
                f"This line {what} ({found.kind}). {place.fate}",
                _ROTATE,
                reach=place.reach,
                readers=place.readers,
                severity=Severity.ERROR if sure else Severity.WARNING,
                secret=passage.text[found.start : found.end],
                repair="redact-secret" if passage.is_repairable else "",
            )


def _repeated(text: str, own: list[Secret], known: dict[str, Secret], finder: Finder) -> Iterator[Secret]:
    """Secrets that only another file's wording gives away."""
    starts = [found.start for found in own]
    for start, end in finder.outermost(text):
        nearest = bisect_left(starts, end) - 1
        if nearest < 0 or own[nearest].end <= start:
            yield known[text[start:end]]._replace(start=start, end=end)


@rule("hidden-text", Severity.ERROR, title="Invisible characters hide something")
def hidden_text(survey: Survey) -> Iterator[Hit]:
    for passage in passages_of(survey):
        yield from _hidden_in(passage)


def _hidden_in(passage: Passage) -> Iterator[Hit]:
    found = list(find_hidden(passage.text))
    # An invisible character can split a key, so what is quoted is masked without them.
    plain = Lines(INVISIBLE.sub("", passage.text) if found else "")
    for line, group in groupby(found, key=lambda hidden: passage.position(hidden.start)[0]):
        runs: list[Hidden] = list(group)
        if not (place := passage.place(runs[0].start, runs[0].end)):
            continue
        payload = "".join(run.payload for run in runs)
        count = sum(run.end - run.start for run in runs)
        yield Hit(
            place.path,
            place.line,
            f"This line has {listing(run.kind for run in runs)} ({count:,}), so a model reads what a "
            f"person does not see. {place.fate}",
            "Remove the invisible characters, and find out who added them.",
            evidence=plain.masked(line) + "".join(passage.text[run.start : run.end] for run in runs),
            reach=place.reach,
            readers=place.readers,
            decoded=payload or plain.masked(line),
            repair="remove-hidden" if passage.is_repairable else "",
            spans=tuple((run.start, run.end) for run in runs),
            quote=passage.text[runs[0].start],
        )


@rule("prompt-breakout", Severity.ERROR, title="Text closes the runtime's wrapper")
def prompt_breakout(survey: Survey) -> Iterator[Hit]:
    for document in survey.texts:
        lines = Lines(document.text)
        for use in document.uses:
            for tag in use.candidate.closing_tags if use.candidate else ():
                # A model is not a parser: case and spaces make no difference to it.
                pattern = rf"<\s{{0,8}}/\s{{0,8}}{re.escape(tag.strip('</>'))}\s{{0,8}}>"
                for match in re.finditer(pattern, document.text, re.IGNORECASE):
                    line, column = lines.position(match.start())
                    reach = use.reach_at(line, column)
                    if reach in (Reach.INJECTED, Reach.ON_DEMAND) and not use.strips(line):
                        yield Hit(
                            document.path,
                            line,
                            f"{tag} closes the wrapper around this file, so for {WHO} what follows looks "
                            "like the runtime's own words.",
                            "Remove the tag, or write it without angle brackets.",
                            evidence=lines.masked(line),
                            quote=match[0],
                            reach=reach,
                            readers=(use.reader,),
                        )


@rule("bad-encoding", Severity.WARNING, title="The file is not UTF-8")
def bad_encoding(survey: Survey) -> Iterator[Hit]:
    for document in survey.texts:
        if document.file and document.encoding:
            data = document.file.data
            line = data.count(b"\n", 0, _first_bad_byte(data)) + 1
            idle = document.reach in (Reach.UNMODELLED, Reach.UNLOADED)
            result = "a model would get" if idle else f"the model behind {WHO} gets"
            yield Hit(
                document.path,
                line,
                f"The file looks like {ENCODINGS[document.encoding]}, not UTF-8, so {result} garbled text.",
                "Convert it to UTF-8.",
                evidence=document.encoding,
                reach=document.reach_at(line),
                readers=tuple(use.reader for use in document.uses if use.reach is not Reach.UNLOADED),
                repair="" if document.locked_reason else "convert-to-utf8",
            )


def _first_bad_byte(data: bytes) -> int:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return error.start
    return 0  # UTF-16 without a BOM is valid UTF-8, and wrong from the start.
