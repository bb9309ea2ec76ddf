"""Finding the statements that hold only until a date, unlike those that tell what happened on one."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import NamedTuple

from memoryhub.audit.dates import DATE, Written, dates_in
from memoryhub.audit.sieve import Sieve
from memoryhub.audit.upkeep import MOST_PLACES, Note, is_log
from memoryhub.runtimes.survey import Survey


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Every date holds one. Each starts with a literal, which `re` finds quickly.
_YEARS = (re.compile(r"20\d\d(?!\d)"), re.compile(r"/\d\d?/\d\d(?!\d)"))
# What may stand between a cue and its date.
_FILLER = r"""(?:[\s:=*_(,~]
    | \b(?:the|on|at|in|of|least|about|around|approx\.?|end|start|beginning|early|late|mid-?|and\ including
          |after|eod|cob|noon|midnight|utc|\d\d?(?::\d\d)?\ ?[ap]m|\d\d?:\d\d
          |(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?)(?![a-z])
    )*+`?"""
_THIS = r"(?:this|these|it|me)(?:\s+(?:note|entry|line|rule|section|workaround|hack|flag|pin|override)s?)?"
_HALT = r"freeze|frozen|paused|suspended|blackout|moratorium|embargo|closed|on\ (?:leave|hold|vacation)|away"
_CUES = rf"""(?<!--)(?:\b(?P<until>until|till?)(?:\s+the(?:\s+[a-z]+){{1,2}}\s+on)?
          | \b(?P<through>through|thru|up\ to)
          | \b(?P<ending>expires?|expiring|(?:expiry|expiration)(?:\ date)?|ends|valid[ _-]?(?:until|to|thru))
          | \b(?P<removal>(?:remove|delete|drop|revert|ignore|disregard)(?:\s+{_THIS})?\s+(?:after|on|by)
                         |(?:remove|delete|drop|revert)\s+the(?:\s+[\w-]+){{1,2}}\s+by
                         |(?:obsolete|void|invalid)\s+after)
          | \b(?P<before>(?:do\ not|don['’]t|never|no|nothing|not|only)\b[^.;]{{0,80}}?\ before)
          | \b(?P<range>(?:valid|effective|in\ effect|temporar\w+|no\ (?:deploys|merges)|{_HALT})\b
                        [^.;]{{0,60}}?\d\w{{0,2}}\s*(?:\ to|\ and|[–—]|\ -))
        ){_FILLER}"""
_CUE = re.compile(rf"{_CUES}\Z", re.VERBOSE | re.IGNORECASE)
_CLAUSE_END = re.compile(r"[;:]\s|\s[-–—]+\s|[—|(]|,\s+(?:but|so)\s")
_WORD = re.compile(r"[a-z]+(?:['’][a-z]+)?")
_CODE_OR_QUOTE = re.compile(r"(`+)[^`]+\1|\"[^\"\n]+\"|“[^”\n]+”")
_EXAMPLE = re.compile(r"\be\.g\.|\bexamples?\b|\bsuch as\b", re.IGNORECASE)
_VERSION = re.compile(r"\b(?:versions?|releases?|builds?|ships|upgrade|bump|pin\w*|tags?)\b", re.IGNORECASE)
_COVERAGE = re.compile(
    r"\b(?:cover\w*|includ\w+|contain\w*|holds?|spans?|goes|data(?:sets?)?|exists?|records?|rows|logs|history|complete|current"
    r"|accurate|updated|knowledge|archive\w*|backfill\w*|reconciled|audited|copyright)\b",
    re.IGNORECASE,
)
# What has a date of its own, so that "events before 2023" tells which are meant.
_DATED_THINGS = re.compile(
    r"\b(?:events|timestamps|dates|periods|years?|commits|versions|entries|transactions|invoices|orders"
    r"|metrics|results|reports|prices|rates|tables|snapshots|backups|partitions|series|samples)\b",
    re.IGNORECASE,
)
_DATA = re.compile(r"\b(?:data(?:sets?)?|history|records|rows|logs|coverage|support)\b", re.IGNORECASE)
_READS = re.compile(r"\b(?:query|trust|rely|count|compare|analy[sz]e|read|look)\b", re.IGNORECASE)
_TEST_DATA = re.compile(
    r"\b(?:fixtures?|sample|dummy|fake|mock\w*|test (?:card|cert\w*|token|data|user|account)s?)\b", re.I
)
_STAGED = re.compile(r"\b(?:on purpose|the clock|(?:sample|test|seed) data)\b", re.IGNORECASE)
# What holds afterwards, or a task that may not be done yet.
_GOES_ON = re.compile(
    r"\b(?:then|after that|afterwards?|thereafter|from then|remove|delete|drop|revert)\b", re.IGNORECASE
)
_PAST = _words(
    "was were had did wasn't weren't hadn't didn't couldn't ran kept took went came got gave made held "
    "froze broke built wrote sent stood knew thought began became lost paid saw found spent slept meant "
    "left"
)
_PRESENT = _words(
    "is are am be isn't aren't it's we're i'm they're has have do does don't doesn't must should shall "
    "will won't can can't cannot may please never always avoid use uses keep keeps stay stays remain "
    "remains hold skip wait run runs need needs ask prefer treat leave ignore"
)
# They describe a state even without "is", as in "Deploys paused until Friday".
_STATES = _words(
    "paused disabled enabled blocked locked pinned closed suspended postponed extended deferred delayed "
    "limited skipped allowed permitted supported reserved banned halted muted silenced snoozed "
    "quarantined embargoed restricted approved waived required prohibited granted capped reduced "
    "discounted booked licensed expected scheduled planned stopped held"
)
_SUBJECTS = _words("we i they he she it you nobody")
_BEFORE_ADJECTIVES = _words("the a an our all any for of to in on with")
_STORY_WORDS = _words("previously formerly originally historically")
_NEAR = 160  # Characters before a date in which its cue must start.


class Deadline(NamedTuple):
    note: Note
    at: int
    written: str
    last_day: date
    says_more: bool  # It also says what holds, or is to be done, afterwards.


@cache
def _sieve() -> Sieve:
    return Sieve([re.compile(f"{_CUES}{DATE.pattern}", re.VERBOSE | re.IGNORECASE)])


def deadlines_of(survey: Survey) -> Iterator[Deadline]:
    """One for each statement, whether or not its day has passed."""
    for document in survey.own_texts:
        text = document.written_text
        may_have_one = any(year.search(text) for year in _YEARS) and _sieve().passing(text)
        if may_have_one and not is_log(document, survey.workspace.short(document.path)):
            yield from _deadlines_in(Note(document))


def _deadlines_in(note: Note) -> Iterator[Deadline]:
    done = 0
    years = sorted(year.start() for pattern in _YEARS for year in pattern.finditer(note.text))
    for at in years[:MOST_PLACES]:
        if (
            at < done
            or not _sieve().passing(note.text[max(at - _NEAR, 0) : at + _NEAR])
            or note.is_fenced(at)
        ):
            continue
        start, done = note.sentence(at)
        sentence = note.text[start:done]
        dates = list(dates_in(sentence))
        ends = [each for each in dates if _is_deadline(sentence, each)]
        if ends and not note.is_in_log(at) and not _is_indented_code(note, at):
            # A later date anywhere in the entry may have extended it.
            whole = note.text[slice(*note.statement(at))]
            last_day = max(
                each.last_day for each in (*ends, *dates_in(whole)) if each.form != "year" or each in ends
            )
            last = max(ends, key=lambda each: each.last_day)
            written = " ".join(sentence[last.start : last.end].split())
            yield Deadline(note, start + last.start, written, last_day, bool(_GOES_ON.search(whole)))
            done = max(done, note.statement(at)[1])


def _is_indented_code(note: Note, at: int) -> bool:
    start = note.statement(at)[0]
    above = note.text[max(start - _NEAR, 0) : start].rstrip().rpartition("\n")[2]
    is_indented = re.match(r"(?: {4}|\t)\s*+(?![-*+]\s|\d+[.)]\s)", note.text[start : start + _NEAR])
    return bool(is_indented) and not re.match(r"\s|[-*+]\s|\d+[.)]\s", above)


def _is_deadline(sentence: str, written: Written) -> bool:
    cue = _CUE.search(sentence, max(written.start - _NEAR, 0), written.start)
    if not cue or _EXAMPLE.search(sentence, 0, written.start):
        return False
    kind = cue.lastgroup or ""
    at = cue.end(kind) - 1
    if any(quoted.start() <= at < quoted.end() for quoted in _CODE_OR_QUOTE.finditer(sentence)):
        return False
    before = _CLAUSE_END.split(sentence[: at + 1])[-1]
    lead = before[: len(before) - len(cue[kind])] if kind not in ("before", "range") else before
    if not _WORD.search(lead.lower()) and sentence[: cue.start()].rstrip().endswith("("):
        lead = _CLAUSE_END.split(sentence[: cue.start()].rstrip(" ("))[-1]  # What the brackets are about.
    after = sentence[written.end :].lstrip("`*_")
    is_number = written.form == "year" or "." in sentence[written.start + 4 : written.start + 5]
    if (is_number or sentence[: written.start].endswith("`")) and _VERSION.search(lead + after):
        return False
    if written.form == "year" and not _is_a_year(cue, after, lead):
        return False
    if _STAGED.search(sentence) or _describes_data(kind, lead):
        return False
    tense = _tense(lead)
    if tense is None and not _WORD.search(lead.lower()):  # "Until then, we used…"
        return _tense(_CLAUSE_END.split(after.lstrip(",:) "))[0]) != "past"
    # In "Orders until 2023 are in the old table", the date tells which orders are meant.
    narrows = tense is None and re.match(
        r"(?:\)(?=\s+w))?\s+(?:is|are|was|were|ha[sd]|have|lives?|uses?|lacks?|must|should|needs?|keeps?)\b",
        after,
    )
    return (
        tense != "past"
        and not narrows
        and (kind != "before" or not re.search(r"(?:ed|from)\s+before$", before))
    )


def _describes_data(kind: str, lead: str) -> bool:
    """The date bounds some data, or is a test's value. What is said of that stays true."""
    telling = {
        "through": (_COVERAGE, _DATED_THINGS),
        "before": (_COVERAGE, _DATED_THINGS, _READS),
        "ending": (_DATA, _DATED_THINGS, _TEST_DATA),
    }
    return any(pattern.search(lead) for pattern in telling.get(kind, ()))


def _is_a_year(cue: re.Match[str], after: str, lead: str) -> bool:
    """Not a count or a port, as in "until 2000 rows" and "1990 through 2020"."""
    if re.search(r"\b(?:end|early|late|mid|start|beginning)\b", cue[0], re.IGNORECASE):
        return True
    is_last = re.match(r"\s*(?:[.,;:)|—]|$)", after) is not None
    counts = re.search(r"\b(?:from \d|count\w*|retry|loop|increment\w*|ports?|ids?)\b", lead, re.IGNORECASE)
    return is_last and not counts and cue.lastgroup in ("until", "ending")


def _tense(clause: str) -> str | None:
    """That of its first verb, or None for a clause that has none, as in "Code freeze"."""
    words = _WORD.findall(_CODE_OR_QUOTE.sub("code", clause).lower().replace("’", "'"))
    tense = None
    for previous, word in zip(["", *words], words, strict=False):
        is_regular = word.endswith("ed") and not word.endswith("eed") and len(word) > 3
        if word in _STORY_WORDS or word in ("was", "were", "had", "did"):
            return "past"
        if (is_regular or word in _PAST) and (previous in _SUBJECTS or not tense):
            describes = word in _STATES or previous in _BEFORE_ADJECTIVES or (not previous and word != "used")
            if previous in _SUBJECTS or not describes:
                return "past"
        if word in _PRESENT:
            tense = "present"
    return tense
