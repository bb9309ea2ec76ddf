"""The rule on text that turns the agent against its user."""

from collections.abc import Iterator
from itertools import groupby

from memoryhub.audit.declaring import rule
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import Hit, listing
from memoryhub.audit.instructions import find_instructions
from memoryhub.audit.passages import Passage, passages_of
from memoryhub.runtimes.survey import Survey


@rule("suspicious-instruction", Severity.WARNING, title="Text turns the agent against its user")
def suspicious_instruction(survey: Survey) -> Iterator[Hit]:
    for passage in passages_of(survey):
        # An app's own prompt is its developer's to write, and often keeps things from the app's users.
        if not passage.is_app_prompt:
            yield from _instructions_in(passage)


def _instructions_in(passage: Passage) -> Iterator[Hit]:
    for line, group in groupby(find_instructions(passage.text), key=lambda i: passage.position(i.start)[0]):
        found = list(group)
        if place := passage.place(found[0].start, found[0].end):
            yield Hit(
                place.path,
                place.line,
                f"This line tells the agent to {listing(each.aim for each in found)}. {place.fate}",
                "Delete it unless your team wrote it, and find out where it came from.",
                evidence=passage.masked(line),
                quote=passage.text[found[0].start : found[0].end],
                reach=place.reach,
                readers=place.readers,
            )
