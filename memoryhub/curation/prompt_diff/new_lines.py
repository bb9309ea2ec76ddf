"""Facts about the lines that a change adds to agents' files, and to the prompts that settings hold."""

from functools import cache

from memoryhub.audit.facts import Fact, new_facts, ranked
from memoryhub.audit.passages import SettingText, passages_of
from memoryhub.audit.visible import clipped
from memoryhub.curation.prompt_diff.showing import Showing
from memoryhub.curation.prompt_diff.side import Side
from memoryhub.files.text import BOM

_WIDEST_QUOTE = 300


def facts_between(before: Side, after: Side, showing: Showing) -> list[Fact]:
    old, new = _settings(before, "before"), _settings(after, "after")
    texts, found = _texts(after, new), []
    shown = cache(lambda name: showing.lines(showing.portable(texts[name].removeprefix(BOM))))
    for fact in new_facts(_texts(before, old), texts, showing.masked):
        path, line = _written_at(new[fact.path], fact.line) if fact.path in new else fact[:2]
        if path:
            quote = clipped(shown(fact.path)[fact.line - 1], _WIDEST_QUOTE)
            found.append(fact._replace(path=showing.name(path), line=line, quote=quote))
    return ranked(dict.fromkeys(found))


def _texts(side: Side, settings: dict[str, SettingText]) -> dict[str, str]:
    """A file goes by its real name, however many links lead to it."""
    files = {each.real_path: each.written_text for each in side.documents.values()}
    return files | {name: each.text for name, each in settings.items()}


def _settings(side: Side, label: str) -> dict[str, SettingText]:
    """They have no name that lasts, so each side has its own, and what both hold counts as moved."""
    passages = (each for each in passages_of(side.audited) if isinstance(each, SettingText))
    return {f"{label} {number}": each for number, each in enumerate(passages)}


def _written_at(setting: SettingText, number: int) -> tuple[str, int]:
    *above, own = setting.text.split("\n", number)[:number]
    start = sum(map(len, above)) + len(above)
    place = setting.place(start, start + len(own))
    return (place.path, place.line or 1) if place else ("", 0)
