"""Facts about new lines, as the inbox and a review draw them."""

from collections.abc import Iterable, Mapping, Sequence

from django import template
from django.template.defaultfilters import pluralize
from django.utils.safestring import SafeString

from memoryhub.audit.facts import MOST_FACTS, NOT_A_VERDICT, Fact
from projects.web.presenting import Row
from projects.web.templatetags.hub import icon
from projects.web.templatetags.lines import line
from projects.web.templatetags.markup import NOTHING, joined, markup

register = template.Library()


@register.simple_tag
def facts_caveat() -> str:
    return NOT_A_VERDICT


@register.simple_tag
def stated(facts: Iterable[Fact]) -> SafeString:
    return joined(markup('<span class="fact">{}{}</span>', icon("note"), fact.sentence) for fact in facts)


def beside_line(facts: Sequence[Fact] | None) -> SafeString:
    return markup('<p class="line-facts">{}</p>\n', stated(facts)) if facts else NOTHING


def facts_tag(facts: Mapping[int, Sequence[Fact]]) -> SafeString:
    more = " or more" if sum(map(len, facts.values())) >= MOST_FACTS else ""
    words = f"{len(facts):,}{more} line{pluralize(len(facts))} to check"
    return markup('<span class="fact">{}{}</span>', icon("note"), words)


@register.simple_tag
def lines_with_facts(
    rows: Iterable[Row], facts: Mapping[int, Sequence[Fact]], file_number: int
) -> SafeString:
    drawn = []
    for kind, number, text, old_number in rows:
        own = facts.get(number or 0)
        anchor = markup(' id="F{}-L{}"', file_number, number) if own else NOTHING
        drawn += [line(kind, (old_number, number), text, anchor=anchor), beside_line(own)]
    return joined(drawn)
