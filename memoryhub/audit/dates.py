"""The ways in which people write a date, each read as the last day that it can mean."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_YEAR = r"20\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_SEASONS = {"spring": 11, "summer": 14, "autumn": 12, "fall": 12, "winter": 15}  # In either hemisphere.
_FORMS = {
    "ymd": rf"{_YEAR}(?:-\d\d?-\d\d?|/\d\d?/\d\d?|\.\d\d\.\d\d)(?:T\d\d:[\d:.]+(?:Z|[+-][\d:]+)?)?",
    "numbers": rf"\d\d?(?:/\d\d?/(?:20)?\d\d|-\d\d?-{_YEAR}|\.\d\d?\.{_YEAR})",
    "named": rf"(?:{_DAY}(?:\s+of)?[\s-]*{_MONTH}|{_MONTH}[\s-]*(?:the\s+)?{_DAY}\b),?[\s-]+{_YEAR}"
    rf"|{_YEAR}[ -]{_MONTH}[ -]\d\d?",
    "month": rf"{_MONTH},?(?:\s+of)?[\s-]+{_YEAR}|{_YEAR}-(?:0\d|1[012])|\d\d?/{_YEAR}",
    "part": rf"[QH][1-4](?:\s+of)?[\s/-]*{_YEAR}|{_YEAR}[ -]?[QH][1-4]",
    "season": rf"(?:{'|'.join(_SEASONS)})(?:\s+of)?\s+{_YEAR}",
    "year": _YEAR,
}
# What goes on as a name or a number, such as 2024-03-01-preview, is a version.
DATE = re.compile(
    rf"(?<![\w./])(?:{'|'.join(f'(?P<{name}>{form})' for name, form in _FORMS.items())})(?![^\W_]|[-./]\w)",
    re.IGNORECASE,
)


class Written(NamedTuple):
    start: int
    end: int
    form: str
    last_day: date

    @property
    def has_day(self) -> bool:
        return self.form in ("ymd", "numbers", "named")


def dates_in(text: str) -> Iterator[Written]:
    """Only those with a year. Of the readings of 01/03/2024, the latest counts."""
    for match in DATE.finditer(text):
        form = match.lastgroup or ""
        if readings := [day for parts in _readings(form, match[0].lower()) if (day := _day(*parts))]:
            yield Written(*match.span(), form, max(readings))


def _readings(form: str, written: str) -> list[tuple[int, int, int | None]]:
    numbers = [int(digits) for digits in re.findall(r"\d+", written)]
    if form == "ymd":
        return [(numbers[0], numbers[1], numbers[2])]
    if form == "numbers":
        first, second, last = numbers
        year = last % 2000 + 2000
        year_first = [(2000 + first, second, last)] if last < 100 and written[1] != "/" else []
        return [(year, first, second), (year, second, first), *year_first]
    year, other = max(numbers), min(numbers)
    if form == "part":
        return [(year, other * (3 if "q" in written else 6), None)]
    if form == "season":
        later, month = divmod(_SEASONS[written.split()[0]] - 1, 12)
        return [(year + later, month + 1, None)]
    if form == "year":
        return [(year, 12, None)]
    name = re.search(_MONTH, written)
    return [(year, _MONTHS.index(name[0][:3]) + 1 if name else other, other if form == "named" else None)]


def _day(year: int, month: int, day: int | None) -> date | None:
    try:
        return date(year, month, monthrange(year, month)[1] if day is None else day)
    except ValueError:
        return None
