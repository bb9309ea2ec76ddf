"""Adding a person's fact to memory, but only where an agent will load it."""

import os
import textwrap
from typing import NamedTuple

from memoryhub.curation.adding import Destination, at_the_end, at_the_top, destinations
from memoryhub.curation.arrival import arrival
from memoryhub.curation.importing import lost_files
from memoryhub.curation.placing import for_the_end
from memoryhub.curation.plan import Aim, Change, Plan, appended, editable_text
from memoryhub.curation.tools import Tools
from memoryhub.files.errors import HubError
from memoryhub.files.merge import end_line
from memoryhub.files.text import decode
from memoryhub.markdown.outline import new_entry
from memoryhub.runtimes.pizzapi.stores import INDEX_HEADER
from memoryhub.runtimes.stores import StoreKind
from memoryhub.runtimes.survey import Reach
from projects.checkouts import history
from projects.checkouts.history import Edit
from projects.checkouts.looking import Look
from projects.edits import editing, plans, steps


class NoRoom(HubError):
    """The end of the file is past the cut."""


class Fact(NamedTuple):
    summary: str  # One line.
    detail: str = ""
    topic: str = ""  # The file that takes the detail. Without one, the detail stays under the summary.
    pointer: str = StoreKind.pointer  # How its store's index points to a topic.

    @property
    def entry(self) -> str:
        if self.topic:
            return f"- {self.summary} {self.pointer.format(name=self.topic)}\n"
        return f"- {self.summary}\n" + (textwrap.indent(self.detail, "  ") + "\n" if self.detail else "")


def tools_for(look: Look, edit: Edit) -> Tools:
    recorder, writer = history.recorder(look, edit), look.backend.writer(look, edit)
    return Tools(look.survey.source, look.workspace.store, recorder, writer)


def open_destinations(look: Look) -> dict[str, Destination]:
    """By name, without the files that may not be edited. PizzaPi's stays, so that a refusal names why."""
    found = {look.workspace.name_of(each.path): each for each in destinations(look.survey)}
    new = set(editing.creatable(look, [name for name, each in found.items() if not each.is_pizzapis]))
    return {
        name: each
        for name, each in found.items()
        if each.is_pizzapis or name in new or ((there := look.document(name)) and not there.locked_reason)
    }


def is_full(look: Look, destination: Destination) -> bool:
    """Whether even the shortest fact would be past the cut."""
    try:
        _at_the_end(look, destination, Fact("…"))
    except HubError as error:
        return isinstance(error, NoRoom)
    return False


def add(look: Look, destination: Destination, fact: Fact, edit: Edit) -> Aim:
    """It appends, as an agent does, so that it cannot race with one."""
    target = editing.target(look, look.workspace.name_of(destination.path))
    change = _at_the_end(look, destination, fact)
    if destination.is_pizzapis:
        if heading := _heading_for(change.before, fact):
            look.backend.writer(look, edit).append(
                target.real_path, heading, history.recorder(look, edit), private=True
            )
        tools_for(look, edit).memory_save(fact.summary, fact.detail, fact.topic)
    elif fact.topic:
        title = f"Add a fact to {look.workspace.short(destination.path)} and {fact.topic}"
        steps.apply(look, Plan(title, (*_details(look, destination, fact), change)), edit.author)
    else:
        more = (change.after or b"").removeprefix(change.before or b"")
        recorder, private = history.recorder(look, edit), look.is_in_store(target.path)
        look.backend.writer(look, edit).append(target.real_path, more, recorder, private=private)
    return Aim(destination.path, fact.entry)


def add_on_top(look: Look, destination: Destination, fact: Fact, edit: Edit) -> Aim:
    """As a step, which can be undone, since it pushes other lines down."""
    change = at_the_top(plans.as_expected(look, [destination.path]).survey, destination.path, fact.entry)
    if not (
        found := arrival(look.with_drafts({change.path: change.after}).survey, change.path, fact.entry)
    ).loads:
        raise HubError(f"Nothing was added, since it would not load at the top either. {found.words}")
    title = f"Add a fact to the top of {look.workspace.short(destination.path)}"
    steps.apply(look, Plan(title, (*_details(look, destination, fact), change)), edit.author)
    return Aim(destination.path, fact.entry)


def _details(look: Look, destination: Destination, fact: Fact) -> list[Change]:
    if not fact.topic:
        return []
    path = os.path.join(os.path.dirname(destination.path), fact.topic)
    return [appended(path, editable_text(plans.as_expected(look, [path]).survey, path), f"{fact.detail}\n")]


def _heading_for(index: bytes | None, fact: Fact) -> bytes:
    """PizzaPi's tool appends under whatever ends the index, such as "Never:"."""
    entry = f"- {fact.summary}\n"
    heading = for_the_end(decode(index or b""), [new_entry(entry)]).removesuffix(entry)
    return f"\n{heading}".encode() if heading else b""


def _at_the_end(look: Look, destination: Destination, fact: Fact) -> Change:
    """Raises `HubError` if the fact would not load there."""
    path = destination.path
    if destination.is_pizzapis:
        now = look.backend.text_now(look, look.survey.source.resolve(path))
        change = Change(
            path, now, end_line(now or INDEX_HEADER.encode()) + _heading_for(now, fact) + fact.entry.encode()
        )
    else:
        change = at_the_end(plans.as_expected(look, [path]).survey, path, fact.entry)
    after = look.with_drafts({path: change.after}).survey
    if change.before is None and (lost := lost_files(look.survey, after)):
        (reader, hidden), short = lost[0], look.workspace.short
        raise HubError(f"Nothing was added: a new {short(path)} would hide {short(hidden)} from {reader}.")
    found = arrival(after, path, fact.entry)
    if found.reach is Reach.CUT:
        name = look.workspace.short(path)
        raise NoRoom(f"Nothing was added: at the end of {name} this fact would be past the cut.")
    if not found.loads:
        raise HubError(f"Nothing was added. {found.words}")
    return change
