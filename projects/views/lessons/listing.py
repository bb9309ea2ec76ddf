"""The page that compares what each person's agents have learned."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.safestring import SafeString
from django.views.decorators.http import require_GET

from memoryhub.curation.lessons.comparing import Learned, Lesson, compare
from memoryhub.curation.lessons.entries import Entry
from memoryhub.runtimes.registry import STORE_KINDS
from projects.checkouts.looking import Look, OutOfReach, look
from projects.edits.lessons import counting, with_waiting
from projects.lessons.instructions import Instructions, Statement
from projects.lessons.reading import Team
from projects.models import Checkout
from projects.views.lessons.common import open_team
from projects.web.common import PAGE_SIZE, query
from projects.web.templatetags.markup import joined, markup

_WORDINGS_AT_ONCE = 3


class Wording(NamedTuple):
    entry: Entry
    learners: SafeString


class Row(NamedTuple):
    lesson: Lesson
    wordings: list[Wording]
    statement: Statement | None

    @property
    def is_long(self) -> bool:
        return len(self.wordings) > _WORDINGS_AT_ONCE


@require_GET
def lessons(request: HttpRequest, ref: str) -> HttpResponse:
    checkout, team = open_team(request, ref)
    instructions = Instructions(_looks_at_instructions(checkout, team), team.masker)
    everything = compare(team.memories, instructions.entries)
    people = sorted({memory.person for memory in team.memories}, key=str.casefold)
    shown, person, words = query(request, "show"), query(request, "person"), query(request, "q")
    wanted = [
        lesson
        for lesson in everything
        if (shown != "shared" or len(lesson.people) > 1) and (shown != "new" or not lesson.stated_in)
        if (not person or person in lesson.people) and (not words or _mentions(lesson, words))
    ]
    page = Paginator(wanted, PAGE_SIZE).get_page(request.GET.get("page"))
    drawer = _Drawer(team)
    context = {
        "checkout": checkout,
        "page": page,
        "rows": [Row(each, drawer.wordings(each), _statement(each, instructions)) for each in page],
        "total": len(everything),
        "shared": sum(len(lesson.people) > 1 for lesson in everything),
        "people": people,
        "stores": len(team.memories),
        "filters": {"show": shown, "person": person, "q": words},
        "unread": list(team.unread()),
        "can_act": any(each.can_edit for each in team.checkouts),
    }
    return render(request, "lessons/list.html", context)


def _statement(lesson: Lesson, instructions: Instructions) -> Statement | None:
    return instructions.best_of(lesson.stated_in) or instructions.nearest_of(lesson.resembles)


def _mentions(lesson: Lesson, words: str) -> bool:
    entries = (users[0].entry for users in lesson.wordings)
    text = " ".join(part for entry in entries for part in (*entry.context, entry.text)).casefold()
    return all(word in text for word in words.casefold().split())


def _looks_at_instructions(checkout: Checkout, team: Team) -> Iterator[Look]:
    """The git remote, and this checkout, or else the first that has a workspace."""
    active = [each for each in team.checkouts if each.state == Checkout.State.ACTIVE]
    remotes = [each for each in active if each.backend.proposes]
    nearest = [checkout] if checkout in active else [] if remotes else active[:1]
    for each in dict.fromkeys([*remotes, *nearest]):
        with suppress(OutOfReach):
            seen = counting(look(each, team.folders), team.runtimes)
            yield seen
            if each.backend.proposes and (proposed := with_waiting(seen)) is not seen:
                yield replace(proposed, merged=seen)


class _Drawer:
    """It works out each checkout's address once, since a page can name 1,500 entries."""

    def __init__(self, team: Team) -> None:
        self._places = {each.pk: each.place for each in team.checkouts}
        self._files = {each.pk: reverse("file", args=[each.ref, "-"])[:-1] for each in team.checkouts}

    def wordings(self, lesson: Lesson) -> list[Wording]:
        return [Wording(users[0].entry, self._learners(users)) for users in lesson.wordings]

    def _learners(self, users: list[Learned]) -> SafeString:
        found: dict[tuple[str, str], SafeString] = {}
        for memory, entry in users:
            url = f"{self._files[memory.checkout]}{memory.area}/{quote(entry.file)}#L{entry.line}"
            agent, place = STORE_KINDS[memory.area].runtime.name, self._places[memory.checkout]
            link = markup('<a href="{}" title="On {}">{} ({})</a>', url, place, memory.person, agent)
            found.setdefault((memory.person, agent), link)
        return joined(found.values(), ", ")
