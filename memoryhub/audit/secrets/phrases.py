"""What the words before or after a value say about it."""

import re
from functools import cache
from typing import NamedTuple

from memoryhub.audit.secrets.cues import Label, Role, any_of, folded, is_unspaced, labels_in

_STOP = r"[.!?](?<!e\.g\.)(?<!z\.b\.)(?: |$)|[;。]"
_SENTENCE_END = re.compile(_STOP)
_CLAUSE_END = re.compile(rf"{_STOP}|[,、]| (?:and|but|so|then) ")
_ASIDE = re.compile(r" ?\([^()]*\)")
_OF = re.compile(r" (?:(?:of|for)(?: \w+){0,3}|(?:that|which)(?: \w+){1,4}) ")
_BESIDE = re.compile(r"(?<!key)(?: \w+)? ")
_DISOWNS = re.compile(r"\)? ?(?:is|was|as|\(|, which is)(?: ?[a-z]++){0,3}? ?")
_ENDS_A_LABEL = re.compile(r"$| ?[^\w ]| (?:for|of|on|to|in|at|when|if|and)\b")
_NOUN = re.compile(r" (?!is\b|was\b)[a-z]")
_PRONOUN = re.compile(
    r"\b(?:(?:with|use|paste|enter|send) (?:it|that|this)|(?:it|that|this|which)(?:'s| is) the)\b"
)
_MARK = r"[:=>|→–—-]"
_MOST_LABELS = 4
_UNSPACED_GAP = 24


class _Grammar(NamedTuple):
    joint: re.Pattern[str]
    loose_joint: re.Pattern[str]
    owned: re.Pattern[str]
    about: re.Pattern[str]
    name: re.Pattern[str]
    lead: re.Pattern[str]
    named_after: re.Pattern[str]
    unit: re.Pattern[str]


@cache
def _grammar() -> _Grammar:
    be, uses, owner = any_of("is"), any_of("uses"), any_of("owner")
    joint = rf"(?: ?(?:{_MARK}|{be}))++"
    return _Grammar(
        re.compile(joint),
        re.compile(rf"(?: ?(?:{_MARK}|[(\[,+]|{be}|{uses}|to\b|as\b))*+"),
        re.compile(rf" {owner}(?: [^\s,;:=]++){{0,7}}?{joint}"),
        re.compile(rf" {any_of('about')}(?! to\b)"),
        re.compile(rf"(?<!\w){any_of('name')}(?P<joint>[ :=#(]*+| is| was)$"),
        re.compile(rf"(?:[^a-z\d]|(?<!\w)(?:{be}|{uses}|to|as|[pwk]))$"),
        re.compile(r"\)? ?(?:\(|<-|←|(?:as|is|ist|est|es|como|comme|als)\b)(?: ?[\w']++){0,4}? ?"),
        re.compile(any_of("unit")),
    )


class Phrase:
    def __init__(self, text: str) -> None:
        self.words = folded(text) if text else ""
        self.labels = labels_in(self.words) if text else []

    def role_of(self, label: Label) -> Role | None:
        """A sentence on "the password reset" only hints at a password, and "key exchange" at nothing."""
        if not _grammar().about.match(self.words, label.end):
            return label.role
        return None if label.role in (Role.ACCESS, Role.ANY_KEY, Role.PIN) else Role.ACCESS

    def ends_a_sentence(self, start: int, end: int) -> bool:
        return _SENTENCE_END.search(self.words, start, end + 1) is not None

    # Of the words before a value, or above it.

    @property
    def last_role(self) -> Role | None:
        return self.role_of(self.labels[-1]) if self.labels else None

    def own_label(self, *, is_strict: bool, is_quoted: bool) -> Role | None:
        """The cue that is the value's own, as "password" in "the password for the admin account is …"."""
        roles = []
        for number in reversed(range(len(self.labels))[-_MOST_LABELS:]):
            label = self.labels[number]
            if label.role is Role.HARMLESS and _NOUN.match(self.words, label.end):
                continue  # As in "the password for the public dashboard".
            if label.role is Role.HARMLESS or self._is_qualified(number):
                break
            if self._joins(label, is_strict and not is_quoted):
                roles.append(label.role)
        return min(roles, key=list(Role).index, default=None)

    def _joins(self, label: Label, is_strict: bool) -> bool:
        grammar, gap = _grammar(), _ASIDE.sub("", self.words[label.end :])
        if not gap:  # "password hunter22" says less than "password: hunter22", and a flag or a PIN as much.
            return not is_strict or label.role is not Role.KEY
        if (grammar.joint if is_strict else grammar.loose_joint).fullmatch(gap):
            return True
        is_short = is_unspaced(self.words[label.start]) and len(gap) < _UNSPACED_GAP
        return not _CLAUSE_END.search(gap) and (is_short or grammar.owned.fullmatch(gap) is not None)

    def _is_qualified(self, number: int) -> bool:
        """As in "the hash of the password" and "a dummy API key"."""
        cue = self.labels[number]
        return any(
            pattern.fullmatch(self.words, earlier.end, cue.start)
            for earlier in self.labels[max(number - _MOST_LABELS, 0) : number]
            for pattern in ((_OF,) if cue.role in (Role.PASSWORD, Role.LOGIN) else (_OF, _BESIDE))
            if earlier.role is Role.HARMLESS
        )

    @property
    def is_of_something_harmless(self) -> bool:
        """As "the hash of the password" is."""
        return any(
            label.role is Role.HARMLESS and _OF.fullmatch(self.words, label.end, self.labels[-1].start)
            for label in self.labels[-_MOST_LABELS:-1]
        )

    @property
    def ends_harmlessly(self) -> bool:
        if not self.labels or _CLAUSE_END.search(self.words, self.labels[-1].end):
            return False
        return self.labels[-1].role is Role.HARMLESS or self._is_qualified(len(self.labels) - 1)

    @property
    def has_harmless_sentence(self) -> bool:
        last = next((label for label in reversed(self.labels) if label.role is Role.HARMLESS), None)
        return last is not None and not self.ends_a_sentence(last.end, len(self.words))

    @property
    def expects_a_pair(self) -> bool:
        for label in reversed(self.labels):
            if label.role is Role.HARMLESS or self.ends_a_sentence(label.end, len(self.words)):
                break
            if self.role_of(label) in (Role.LOGIN, Role.PASSWORD):
                return True
        return False

    def names(self, only_outright: bool) -> bool:
        """Under "Passwords", "Database: …" may be a password, but "database …" is a database."""
        name = _grammar().name.search(self.words, max(len(self.words) - 40, 0))
        if name is None:
            return False
        cues = (label for label in self.labels if label.role in (Role.PASSWORD, Role.KEY))
        is_of_a_cue = any(label.end + 1 == name.start() for label in cues)  # As "the token address" is.
        return is_of_a_cue or not (only_outright and {":", "="} & {*name["joint"]})

    @property
    def leads_to_a_value(self) -> bool:
        """After any other noun, as in "customer …", a value is that thing's name."""
        is_after_a_cue = bool(self.labels) and self.labels[-1].end == len(self.words)
        return is_after_a_cue or _grammar().lead.search(self.words, max(len(self.words) - 16, 0)) is not None

    # Of the words after a value.

    @property
    def names_what_precedes(self) -> Role | None:
        """As in "use … as the password"."""
        roles = []
        for label in self.labels[:_MOST_LABELS]:
            if label.role is Role.HARMLESS or not _grammar().named_after.fullmatch(
                self.words, 0, label.start
            ):
                break
            if label.role in (Role.PASSWORD, Role.KEY, Role.PIN) and _ENDS_A_LABEL.match(
                self.words, label.end
            ):
                roles.append(label.role)
        return next(iter(roles), None)

    @property
    def speaks_of_it(self) -> list[Label]:
        """Its labels up to a new subject, as in "…; the password is in the vault"."""
        end = _CLAUSE_END.search(self.words)
        if not end or _PRONOUN.search(self.words, end.end()):
            return self.labels
        return [label for label in self.labels if label.start < end.start()]

    @property
    def disowns(self) -> bool:
        """As in "… is the commit" and "… (a placeholder)"."""
        if not self.labels or self.labels[0].role is not Role.HARMLESS:
            return False
        gap = self.words[: self.labels[0].start]
        is_last = _ENDS_A_LABEL.match(self.words, self.labels[0].end) is not None
        return is_last and _DISOWNS.fullmatch(gap) is not None and not re.search(r"\b(?:not|never|no)\b", gap)

    @property
    def is_a_unit(self) -> bool:
        return _grammar().unit.match(self.words) is not None
