"""Value first: words that look like a password or key, where a cue around them says that they are one."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from memoryhub.audit.secrets.candidates import Candidate, candidates_in
from memoryhub.audit.secrets.cues import Role
from memoryhub.audit.secrets.phrases import Phrase
from memoryhub.audit.secrets.shapes import LONG, TOKEN, UNMISTAKABLE, Shape, shape_of
from memoryhub.audit.secrets.surroundings import Around, Surroundings
from memoryhub.audit.secrets.values import Secret


class Distance(IntEnum):
    TIED = 0  # The cue is the value's own label.
    SENTENCE = 1
    ENTRY = 2
    HEADING = 3


class Cue(NamedTuple):
    role: Role | None
    distance: Distance
    is_column: bool = False


TIED, SENTENCE, ENTRY, HEADING = Distance
_PAIRED = Cue(Role.PASSWORD, TIED)
# How far away a cue may be. The more a value could be something else, the nearer.
_ROLES = (Role.PASSWORD, Role.KEY, Role.LOGIN, Role.ACCESS, Role.ACCOUNT, Role.ANY_KEY, Role.PIN)
_FARTHEST: dict[Shape, dict[Role | None, Distance]] = {
    shape: {role: distance for role, distance in zip(_ROLES, row, strict=True) if distance is not None}
    for shape, row in {
        Shape.CHOSEN: (HEADING, HEADING, HEADING, HEADING, HEADING, ENTRY, SENTENCE),
        Shape.RANDOM: (HEADING, HEADING, HEADING, ENTRY, SENTENCE, ENTRY, None),
        Shape.SHORT_RANDOM: (HEADING, HEADING, ENTRY, SENTENCE, SENTENCE, TIED, TIED),
        Shape.HEX: (HEADING, HEADING, ENTRY, TIED, None, TIED, None),
        Shape.DATED: (HEADING, TIED, SENTENCE, TIED, TIED, None, None),
        Shape.NUMBERED: (SENTENCE, None, None, None, None, None, None),
        Shape.ID: (TIED, TIED, None, None, None, None, None),
        Shape.MIXED: (TIED, None, None, None, None, None, None),
        Shape.NUMBER: (TIED, None, None, None, None, None, TIED),
    }.items()
}
_WEAK = (Shape.ID, Shape.MIXED, Shape.NUMBER)  # Their label must say outright what they are.
_BY_PEOPLE = (Shape.CHOSEN, Shape.DATED, Shape.NUMBERED)
_ACCOUNT = re.compile(r"(?i)\w*admin(?:istrator)?|root|sa|superuser|[\w.+-]+@[\w-]+\.[\w.-]+")
_BY_POLICY = re.compile(
    r"[A-Z][a-z]{2,}(?:[A-Z][a-z]+)?(?:\d{3,}[!@#$%^&*]+|[!@#$%^&*]\d{3,})"
)  # Its own cue.
_NEXT_IN_A_LIST = re.compile(r"[`\"']?(?:,? |,? (?:and|or) | / )[`\"']?")


def find(text: str) -> Iterator[Secret]:
    surroundings = Surroundings(text)
    last: tuple[Candidate, Cue] | None = None
    for candidate in candidates_in(text):
        if last and _goes_on(text, last[0], candidate):
            cue: Cue | None = last[1]
        else:
            cue = _cue_for(candidate, surroundings.of(candidate.start, candidate.end))
        if cue:
            last = candidate, cue
            yield from _secrets(text, candidate, cue)


def _goes_on(text: str, first: Candidate, second: Candidate) -> bool:
    """As the second of several backup codes."""
    is_alike = first.shape is second.shape and first.end - first.start == second.end - second.start
    return is_alike and _NEXT_IN_A_LIST.fullmatch(text, first.end, second.start) is not None


def _cue_for(candidate: Candidate, around: Around) -> Cue | None:
    farthest = _FARTHEST[candidate.shape]
    cues = _cues(candidate, around)
    return next((cue for cue in cues if cue.role in farthest and cue.distance <= farthest[cue.role]), None)


def _secrets(text: str, candidate: Candidate, cue: Cue) -> Iterator[Secret]:
    start, end, shape = candidate[:3]
    is_local = _could_be_a_name(candidate, cue)
    is_password = cue.role in (Role.PASSWORD, Role.LOGIN, Role.PIN) or shape in _BY_PEOPLE
    if cue.is_column and text[start - 1] + text[end : end + 1] in ('""', "''"):
        start, end = start - 1, end + 1  # The whole cell, on which the fingerprints in baselines rest.
    if is_password or cue.is_column:
        yield Secret(start, end, "password" if is_password else "credential", False, is_local=is_local)
        return
    # A key ends where `wording` would end it, so that it has one fingerprint however it is found.
    key = match[0].rstrip(".!*|") if (match := TOKEN.match(text, start, end)) else ""
    stop = start + len(key) if len(key) >= LONG else end
    yield Secret(start, stop, "credential", False, is_local=is_local)
    if text[stop:end].strip("!"):
        yield Secret(stop, end, "credential", False, is_echo=True, is_local=True)


def _could_be_a_name(candidate: Candidate, cue: Cue) -> bool:
    """Then a false alarm must not blank it, or raise findings, all over the project."""
    if candidate.shape is Shape.NUMBER:
        return len(candidate.value) < 8
    is_plain = candidate.shape is Shape.DATED or (candidate.value.isalpha() and len(candidate.value) < LONG)
    return is_plain and cue.distance > TIED and cue != Cue(Role.PASSWORD, SENTENCE)


def _cues(candidate: Candidate, around: Around) -> Iterator[Cue]:
    """Nearest first, up to a label that names something harmless."""
    shape, entry = candidate.shape, around.entry
    before, after, column = Phrase(around.before), Phrase(around.after), Phrase(around.column)
    is_alone = not any(map(str.isalpha, around.before))
    is_alone &= shape not in _WEAK or not around.after.startswith(" ") or after.words[:1] in "(#"
    if is_alone and entry:  # Its label is on the line above.
        before, entry = Phrase(f"{entry[0].rstrip('.')} :"), entry[1:]
    if column.ends_harmlessly or after.disowns:
        return
    if (role := column.last_role) and before.words.endswith(("|", "/")) and after.words[:1] in "|(":
        yield _PAIRED if candidate.user and column.expects_a_pair else Cue(role, TIED, is_column=True)
    if candidate.user and _is_a_pair(candidate, before, around.before):
        yield _PAIRED
    elif column.names(only_outright=False) and not column.expects_a_pair:
        return
    is_quoted = around.before.endswith(("`", '"', "'"))
    # In "token …" a UUID is the token's id, but no token has a commit.
    is_outright = is_quoted or (shape is Shape.ID and candidate.value.isalnum() and before.ends_in_a_cue)
    if roles := before.own_labels(is_strict=shape in _WEAK and not is_outright):
        if not (shape is Shape.NUMBER and after.is_a_unit):
            yield from (Cue(role, TIED) for role in roles)
    elif before.ends_harmlessly or (shape is not Shape.CHOSEN and before.names(shape in UNMISTAKABLE)):
        return
    if candidate.is_in_url:
        return
    if role := after.names_what_precedes:
        yield Cue(role, TIED)
    if shape is Shape.CHOSEN or (shape not in _WEAK and (is_alone or before.leads_to_a_value)):
        yield from _nearby(before, after)
    elif shape in UNMISTAKABLE:  # The word before it may say what it is, so a hint is not enough.
        yield from (cue for cue in _nearby(before, after) if cue.role in (Role.PASSWORD, Role.KEY))
    elif not candidate.user:
        return
    if not before.has_harmless_sentence:
        if shape is Shape.CHOSEN and _BY_POLICY.fullmatch(candidate.value) and before.leads_to_a_value:
            yield Cue(Role.PASSWORD, SENTENCE)
        # The values of a sample are seldom what its heading names.
        titles = around.headings if is_alone or not around.is_code else []
        below = "" if after.ends_a_sentence(0, len(after.words)) else around.below
        lines = [(line, ENTRY) for line in (around.column, *entry, below) if line]
        is_paired = before.words.endswith(" /" if shape in _WEAK else "/")
        yield from _farther([*lines, *((title, HEADING) for title in titles)], is_paired)


def _is_a_pair(candidate: Candidate, before: Phrase, lead: str) -> bool:
    """As in "the login is deploy / …". Some users, and some passwords, need no such word."""
    if before.ends_harmlessly:
        return False
    is_spaced = before.words.endswith(" /")
    if candidate.shape in _WEAK and not Phrase(lead.rpartition(candidate.user)[0]).leads_to_a_value:
        return False
    if before.expects_a_pair or (_ACCOUNT.fullmatch(candidate.user) and is_spaced):
        return candidate.shape is not Shape.ID or (before.expects_a_pair and candidate.value.isalnum())
    if _ACCOUNT.fullmatch(candidate.user):
        return candidate.shape not in _WEAK
    if not is_spaced or candidate.shape in _WEAK or Phrase(candidate.user).names(only_outright=False):
        return False
    if shape_of(candidate.user) in UNMISTAKABLE:  # One of a list of ids.
        return False
    is_hinted = any(label.role in (Role.ACCESS, Role.ACCOUNT) for label in before.labels)
    return candidate.shape in UNMISTAKABLE or (is_hinted and candidate.shape is Shape.DATED)


def _nearby(before: Phrase, after: Phrase) -> Iterator[Cue]:
    for phrase, labels in ((before, before.labels[::-1]), (after, after.speaks_of_it)):
        for label in labels:
            gap = (label.end, len(phrase.words)) if phrase is before else (0, label.start)
            is_same_sentence = not phrase.ends_a_sentence(*gap)
            if label.role is not Role.HARMLESS:
                yield Cue(phrase.role_of(label), SENTENCE if is_same_sentence else ENTRY)
            elif is_same_sentence:
                break


def _farther(lines: list[tuple[str, Distance]], is_paired: bool) -> Iterator[Cue]:
    for line, distance in lines:
        phrase = Phrase(line)
        for label in reversed(phrase.labels):
            if label.role is Role.HARMLESS:
                return
            role = phrase.role_of(label)
            yield _PAIRED if is_paired and role in (Role.LOGIN, Role.PASSWORD) else Cue(role, distance)
