"""Value first: words that look like a password or key, where a cue around them says that they are one."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from memoryhub.audit.secrets.candidates import Candidate, candidates_in
from memoryhub.audit.secrets.cues import Label, Role, any_of, folded, is_unspaced, labels_in
from memoryhub.audit.secrets.shapes import LONG, TOKEN, Shape
from memoryhub.audit.secrets.surroundings import Around, Surroundings
from memoryhub.audit.secrets.values import Secret


class Distance(IntEnum):
    TIED = 0  # The cue is the value's own label.
    SENTENCE = 1
    ENTRY = 2
    HEADING = 3


TIED, SENTENCE, ENTRY, HEADING = Distance


class Cue(NamedTuple):
    role: Role | None
    distance: Distance


# How far away a cue may be. The more a value could be something else, the nearer.
_FARTHEST: dict[Shape, dict[Role, Distance]] = {
    Shape.RANDOM: {Role.PASSWORD: HEADING, Role.KEY: HEADING, Role.LOGIN: HEADING, Role.ACCESS: ENTRY},
    Shape.CHOSEN: {Role.PASSWORD: HEADING, Role.KEY: HEADING, Role.LOGIN: HEADING, Role.ACCESS: HEADING},
    Shape.SHORT_RANDOM: {Role.PASSWORD: HEADING, Role.KEY: HEADING, Role.LOGIN: ENTRY, Role.ACCESS: SENTENCE},
    Shape.HEX: {Role.PASSWORD: HEADING, Role.KEY: HEADING, Role.LOGIN: ENTRY, Role.ACCESS: TIED},
    Shape.DATED: {Role.PASSWORD: HEADING, Role.KEY: TIED, Role.LOGIN: SENTENCE},
    Shape.ID: {Role.PASSWORD: TIED, Role.KEY: TIED},
    Shape.MIXED: {Role.PASSWORD: TIED},
    Shape.NUMBER: {Role.PASSWORD: TIED},
}
_TELLING = (Shape.RANDOM, Shape.SHORT_RANDOM, Shape.CHOSEN, Shape.HEX)  # No word or name looks like these.
_SENTENCE_END = re.compile(r"[.!?](?<!e\.g\.)(?<!z\.b\.)(?: |$)|[;。]")
_CLAUSE_END = re.compile(r"[.!?](?<!e\.g\.)(?<!z\.b\.)(?: |$)|[;。,、]| (?:and|but|so|then) ")
_ASIDE = re.compile(r"\([^()]*\)")
_MARKS = r"[ :=>|→–—(\[,-]"


class _Grammar(NamedTuple):
    """Patterns for the folded words between a label and its value."""

    joint: re.Pattern[str]
    owned: re.Pattern[str]
    about: re.Pattern[str]
    name: re.Pattern[str]
    named_after: re.Pattern[str]


@cache
def _grammar() -> _Grammar:
    joint = rf"(?:{_MARKS}|{any_of('is')})"
    whose = r"(?: ?[^\s,;]++){0,7}?"
    return _Grammar(
        re.compile(rf"{joint}*+"),
        re.compile(rf" {any_of('owner')}{whose} ?(?![ ,(]){joint}++"),
        re.compile(rf" {any_of('about')}(?! to\b)"),
        re.compile(rf"(?<!\w){any_of('name')}(?P<joint>[ :=#(]*+| is| was)$"),
        re.compile(
            rf"[ )]*(?:[(=←—–-]|{any_of('is')}|{any_of('owner')}|como|comme|als)(?: ?[^\s,;.]++){{0,4}}? ?"
        ),
    )


def find(text: str) -> Iterator[Secret]:
    surroundings = Surroundings(text)
    for candidate in candidates_in(text):
        around = surroundings.of(candidate.start, candidate.end)
        farthest = _FARTHEST[candidate.shape]
        for cue in _cues(candidate, around):
            if cue.role in farthest and cue.distance <= farthest[cue.role]:
                yield from _secrets(text, candidate, cue)
                break


def _secrets(text: str, candidate: Candidate, cue: Cue) -> Iterator[Secret]:
    start, end, shape = candidate[:3]
    spreads = shape in _TELLING or (cue.distance <= SENTENCE and shape is not Shape.NUMBER)
    if cue.role in (Role.PASSWORD, Role.LOGIN):
        yield Secret(start, end, "password", False, is_local=not spreads)
        return
    # A key ends where `wording` would end it, so that it has one fingerprint however it is found.
    key = match[0].rstrip(".!*|") if (match := TOKEN.match(text, start, end)) else ""
    stop = start + len(key) if len(key) >= LONG else end
    yield Secret(start, stop, "credential", False, is_local=not spreads)
    if text[stop:end].strip("!"):
        yield Secret(stop, end, "credential", False, is_echo=True, is_local=True)


def _cues(candidate: Candidate, around: Around) -> Iterator[Cue]:
    """Nearest first, up to a label that names something harmless."""
    before, after, column = folded(around.before), folded(around.after), folded(around.column)
    is_alone = not any(map(str.isalpha, before))
    if is_alone and around.entry:  # Its label is on the line above.
        before, around = f"{folded(around.entry[0]).rstrip('.')} :", around._replace(entry=around.entry[1:])
    elif is_alone and around.headings and not column:
        before = f"{folded(around.headings[0])} :"
    own, header = labels_in(before), labels_in(column)
    if (header and header[-1].role is Role.HARMLESS) or _is_disowned(after):
        return
    if header and not _grammar().about.match(column, header[-1].end) and before.endswith(("|", "/")):
        yield Cue(Role.PASSWORD if _is_pair(candidate, column, header) else header[-1].role, TIED)
    if _is_pair(candidate, before, own) or candidate.has_known_user:
        yield Cue(Role.PASSWORD, TIED)
    if tied := _tied(before, own, candidate.shape):
        yield Cue(tied.role, TIED)
    elif _is_named_otherwise(before, own, candidate):
        return
    yield from _following(after)
    for label in reversed(own):
        is_same_sentence = not _SENTENCE_END.search(before, label.end)
        if label.role is Role.HARMLESS:
            if is_same_sentence:
                return
        else:
            yield Cue(_weighed(before, label), SENTENCE if is_same_sentence else ENTRY)
    farther = [(line, ENTRY) for line in (around.column, *around.entry, around.below)]
    if not around.is_code or is_alone:  # A sample's values are seldom what its heading names.
        farther += [(title, HEADING) for title in around.headings]
    for line, distance in farther:
        for label in reversed(labels_in(words := folded(line))):
            if label.role is Role.HARMLESS:
                return
            role = _weighed(words, label)
            is_pair = candidate.has_user and role in (Role.LOGIN, Role.PASSWORD) and "/" in before[-3:]
            yield Cue(Role.PASSWORD, TIED) if is_pair else Cue(role, distance)


def _is_pair(candidate: Candidate, words: str, labels: list[Label]) -> bool:
    """As in "the login is deploy / …"."""
    for label in reversed(labels if candidate.has_user else []):
        if label.role is Role.HARMLESS or _SENTENCE_END.search(words, label.end):
            break
        if _weighed(words, label) in (Role.LOGIN, Role.PASSWORD):
            return True
    return False


def _tied(before: str, labels: list[Label], shape: Shape) -> Label | None:
    """The cue that is the value's own label, as in "the password for the build server is …"."""
    grammar = _grammar()
    for number in range(len(labels) - 1, max(len(labels) - 5, -1), -1):
        label = labels[number]
        gap = _ASIDE.sub("", before[label.end :])
        if label.role is Role.HARMLESS:
            return None
        if _is_of_something_harmless(before, labels[:number], label):
            return None
        is_joined = grammar.joint.fullmatch(gap) and ("," not in gap or shape in _TELLING)
        is_owned = not _CLAUSE_END.search(gap) and (
            grammar.owned.fullmatch(gap) or (is_unspaced(before[label.start]) and len(gap) < 16)
        )
        if (is_joined or is_owned) and (label.role is not Role.ACCESS or not _has_stronger(before, labels, number)):
            return label
    return None


def _has_stronger(before: str, labels: list[Label], number: int) -> bool:
    """In "the password for the admin account is …", "account" is not the label."""
    return any(
        label.role in (Role.PASSWORD, Role.KEY) and not _CLAUSE_END.search(before, label.end)
        for label in labels[max(number - 3, 0) : number]
    )


def _is_of_something_harmless(before: str, earlier: list[Label], cue: Label) -> bool:
    """As in "the hash of the password" and "a dummy API key"."""
    harmless = next((label for label in reversed(earlier[-3:]) if label.role is Role.HARMLESS), None)
    between = before[harmless.end : cue.start] if harmless else ","
    return re.fullmatch(r"(?: (?:of|for)(?: \w+){0,3}| \w+)? ", between) is not None


def _is_named_otherwise(before: str, labels: list[Label], candidate: Candidate) -> bool:
    if labels and not _CLAUSE_END.search(before, labels[-1].end):
        last = labels[-1]
        if last.role is Role.HARMLESS or _is_of_something_harmless(before, labels[:-1], last):
            return True
    name = _grammar().name.search(before[-40:])
    if not name or candidate.shape is Shape.CHOSEN:
        return False
    # "Database: …" under "Passwords" is a password, and "database …" is a database.
    return not name["joint"].strip() or candidate.shape not in (Shape.RANDOM, Shape.SHORT_RANDOM)


def _following(after: str) -> Iterator[Cue]:
    """As in "use … as the password"."""
    for label in labels_in(after):
        gap = after[: label.start]
        if label.role is Role.HARMLESS:
            return
        role = _weighed(after, label)
        if _grammar().named_after.fullmatch(gap) and not _grammar().about.match(after, label.end):
            yield Cue(role, TIED if re.match(r"[ )]*(?:as|is|\()", gap) else SENTENCE)
        else:
            yield Cue(role, ENTRY if _SENTENCE_END.search(gap) else SENTENCE)


def _is_disowned(after: str) -> bool:
    """As in "… is the commit" and "… (a placeholder)"."""
    labels = labels_in(after[:80])
    if not labels or labels[0].role is not Role.HARMLESS:
        return False
    return re.fullmatch(r"(?:\)? ?(?:is|was|as|\(|, which is))(?: ?[a-z]+){0,3} ?", after[: labels[0].start]) is not None


def _weighed(words: str, label: Label) -> Role | None:
    """A sentence on "the password reset" only hints at one."""
    if not _grammar().about.match(words, label.end):
        return label.role
    return None if label.role is Role.ACCESS else Role.ACCESS
