"""What the words before or after a value say about it."""

import re
from functools import cache
from typing import NamedTuple

from memoryhub.audit.secrets.cues import Label, Role, any_of, folded, is_unspaced, labels_in
from memoryhub.audit.secrets.shapes import Shape, shape_of

_STOP = r"[.!?](?<!e\.g\.)(?<!z\.b\.)(?: |$)|[;。]"
_SENTENCE_END = re.compile(_STOP)
_CLAUSE_END = re.compile(rf"{_STOP}|[,、]| (?:and|but|so|then) ")
_ASIDE = re.compile(r" ?\([^()]*\)|, [^,.;:]+,(?= (?:is|was)\b)")
_TWO_OWNERS = re.compile(r"(?!.* (?:is|was|are|has) )(.*) and (.*:)")
_OF = re.compile(r" (?:(?:of|for)(?: \w+){0,3}|(?:that|which)(?: \w+){1,4}) ")
_BESIDE = re.compile(r"(?<!key)(?: \w+)? ")
_DISOWNS = re.compile(r"\)? ?(?:is|was|as|\(|, which is)(?: ?[a-z]++){0,3}? ?")
_ENDS_A_LABEL = re.compile(r"$| ?[^\w ]| (?:for|of|on|to|in|at|when|if|and)\b")
_NOUN = re.compile(r" (?!is\b|was\b)[a-z]")
_PRONOUN = re.compile(
    r"\b(?:(?:with|use|paste|enter|send) (?:it|that|this)|(?:it|that|this|which)(?:'s| is) the)\b"
)
_WHOSE = re.compile(r" (?:for|of|on|to|in|at|from)(?: \w+){0,3} $")
_NAMES_ONE = (Role.PASSWORD, Role.KEY)
_OWNED = (*_NAMES_ONE, Role.ANY_KEY)
_PREPOSITION = "(?:of|for|with|on|in|at|from|by) "
_LONG_WORD = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])[A-Za-z0-9]{10,}+")
_MARK = r"[:=>|→–—-]"
_MOST_LABELS = 4
_UNSPACED_GAP = 24


class _Grammar(NamedTuple):
    joint: re.Pattern[str]
    loose_joint: re.Pattern[str]
    owned: re.Pattern[str]
    held: re.Pattern[str]
    taken_up: re.Pattern[str]
    about: re.Pattern[str]
    name: re.Pattern[str]
    subject: re.Pattern[str]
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
        re.compile(rf" (?:{owner}|\w+ (?:gave|sent|shared|pasted))(?: [^\s,;:=]++){{0,7}}?{joint}"),
        re.compile(rf"(?: \w+)? {any_of('holder')} ?[:=]"),
        re.compile(
            rf"(?:[,;.:—–]| and| but)(?: so)?(?: now)? "
            rf"(?:it's|(?:it|(?:the )?(?:\w+ )?one|(?:the|its) value){joint})$"
        ),
        re.compile(rf" {any_of('about')}(?! to\b)"),
        re.compile(rf"(?<!\w){any_of('name')}(?P<joint>[ :=#(]*+| is| was)$"),
        re.compile(
            rf"\W*+(?:\w++ ){{0,3}}(?!{_PREPOSITION}){any_of('name')} "
            rf"{_PREPOSITION}(?:\w++ ){{1,4}}(?:is|was)"
        ),
        re.compile(rf"(?:[^a-z\d]|(?<!\w)(?:{be}|{uses}|to|as|then|[pwk]))$"),
        re.compile(r"\)? ?(?:\(|<-|←|(?:as|is|ist|est|es|como|comme|als)\b)(?: ?[\w']++){0,5}? ?"),
        re.compile(any_of("unit")),
    )


def _unless_random(word: re.Match[str]) -> str:
    """One id in some thousands spells a short cue, such as "Pw"."""
    return "0" if shape_of(word[0]) in (Shape.RANDOM, Shape.SHORT_RANDOM) else word[0]


class Phrase:
    def __init__(self, text: str) -> None:
        self.words = folded(_LONG_WORD.sub(_unless_random, text)) if text else ""
        self.labels: list[Label] = []
        for label in labels_in(self.words):
            describes = label.role is Role.HARMLESS and _NOUN.match(self.words, label.end)
            if not (describes and self._says_whose(label.start)):
                self.labels.append(label)

    def _says_whose(self, at: int) -> bool:
        """Whether a word only says whose credential is meant, as in "the key for the public dashboard"."""
        cues = [label for label in self.labels[-_MOST_LABELS:] if label.end < at]
        cue = next((label for label in reversed(cues) if self.role_of(label) in (*_OWNED, Role.LOGIN)), None)
        if cue is None or _CLAUSE_END.search(self.words, cue.end, at):
            return False
        return _WHOSE.search(self.words, cue.end, at) is not None

    def role_of(self, label: Label) -> Role | None:
        """A sentence on "the password reset" only hints at a password, and "key exchange" at nothing."""
        if not _grammar().about.match(self.words, label.end):
            return label.role
        return Role.ACCESS if label.role in _NAMES_ONE else None

    def ends_a_sentence(self, start: int, end: int) -> bool:
        return _SENTENCE_END.search(self.words, start, end + 1) is not None

    # Of the words before a value, or above it.

    @property
    def last_role(self) -> Role | None:
        return self.role_of(self.labels[-1]) if self.labels else None

    def own_labels(self, *, is_strict: bool) -> list[Role]:
        """The value's own cues, such as "password" in "the password for the admin account is …"."""
        roles = []
        for number in reversed(range(len(self.labels))[-_MOST_LABELS:]):
            label = self.labels[number]
            if label.role is Role.HARMLESS or self._is_qualified(number):
                break
            if self._joins(label, is_strict):
                roles.append(label.role)
        if roles and not {*roles} & {*_OWNED, Role.PIN} and self._is_about_a_thing:
            return []
        return sorted(roles, key=list(Role).index)

    def _joins(self, label: Label, is_strict: bool) -> bool:
        grammar, gap = _grammar(), _ASIDE.sub("", self.words[label.end :])
        if not gap:  # "password hunter22" says less than "password: hunter22", and a flag or a PIN as much.
            return not is_strict or label.role is not Role.KEY or " " in self.words[label.start : label.end]
        if (grammar.joint if is_strict else grammar.loose_joint).fullmatch(gap):
            return True
        if self.role_of(label) in _OWNED and (
            grammar.taken_up.search(gap)  # As in "…; the new one is …".
            or (not is_strict and grammar.held.fullmatch(gap))
        ):
            return True
        if both := _TWO_OWNERS.fullmatch(gap):
            gap = " ".join(both.groups())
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

    @property
    def _is_about_a_thing(self) -> bool:
        """As "the sheet with the logins is …" is."""
        return _grammar().subject.fullmatch(self.words) is not None

    def names(self, only_outright: bool) -> bool:
        """Under "Passwords", "Database: …" may be a password, but "database …" is a database."""
        if self._is_about_a_thing:
            return True
        name = _grammar().name.search(self.words, max(len(self.words) - 40, 0))
        if name is None or (name["joint"].strip() and self._says_whose(name.start())):
            return False
        cues = (label for label in self.labels if label.role in _NAMES_ONE)
        is_of_a_cue = any(label.end + 1 == name.start() for label in cues)  # As "the token address" is.
        return is_of_a_cue or not (only_outright and {":", "="} & {*name["joint"]})

    @property
    def leads_to_a_value(self) -> bool:
        """After any other noun, as in "customer …", a value is that thing's name."""
        return self.ends_in_a_cue or bool(_grammar().lead.search(self.words, max(len(self.words) - 16, 0)))

    @property
    def ends_in_a_cue(self) -> bool:
        return bool(self.labels) and self.labels[-1].end == len(self.words)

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
            if label.role not in (Role.LOGIN, Role.ACCOUNT) and _ENDS_A_LABEL.match(self.words, label.end):
                roles.append(label.role)
        return min(roles, key=list(Role).index, default=None)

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
