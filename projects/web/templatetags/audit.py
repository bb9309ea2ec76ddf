"""Findings, as every page draws them, and their trend."""

from collections.abc import Iterable, Sequence

from django import template
from django.urls import reverse
from django.utils.safestring import SafeString

from memoryhub.audit.hit import counted, listing
from projects.findings.groups import Group
from projects.findings.trend import Day
from projects.models import Finding
from projects.web.templatetags.hub import ago, reach_tag, severity, short, visible
from projects.web.templatetags.lines import line
from projects.web.templatetags.markup import NOTHING, joined, markup

register = template.Library()


@register.simple_tag
def finding_item(finding: Finding, with_project: bool = False, only: str = "") -> SafeString:
    """In a list. One that spans the fleet names the project, and has the excerpt. `only` is a tag."""
    head = [
        severity(finding.severity),
        markup('<a class="strong" href="{}">{}</a>', finding.get_absolute_url(), finding.title),
    ]
    if finding.state != Finding.State.OPEN:
        head.append(_tag(finding.state_label))
    if finding.reach:
        head.append(reach_tag(finding.reach))
    if only:
        head.append(markup('<span class="tag only">{}</span>', only))
    return markup(
        '<li class="finding"><div class="finding-head">{} <span class="where">{}</span></div>'
        "<p>{}</p>{}</li>\n",
        joined(head, " "),
        _in_project(finding) if with_project else where(finding),
        visible(finding.message),
        excerpt(finding) if with_project else NOTHING,
    )


@register.simple_tag
def group_row(group: Group, filters: str = "") -> SafeString:
    """A row of the audit. The `filters` go into its link, so that the group's page counts the same."""
    lead, is_one = group.lead, group.size == 1
    url = lead.get_absolute_url()
    if not is_one:
        url = reverse("finding-group", args=[group.key]) + (f"?{filters}" if filters else "")
    tick = NOTHING
    if group.decidable:
        tick = markup(
            '<input type="checkbox" name="ticked" value="{}" data-size="{}" aria-label="Tick: {}, in {}">',
            f"{group.key}:{group.size}" if isinstance(group.key, str) else group.key,
            *(group.size, lead.title, lead.checkout.title),
        )
    return markup(
        '<li class="change triage-row" tabindex="-1">{}<div class="finding"><div class="finding-head">{} '
        '<a class="strong" href="{}" data-open>{}</a> {} <span class="hint triage-facts">{}</span></div>'
        '<p><span class="where">{}{}</span> {}</p>{}</div></li>\n',
        *(tick, severity(lead.severity), url, lead.title, group_tags(group), group_facts(group)),
        _in_project(lead),
        NOTHING if is_one else f" and {group.size - 1:,} more",
        visible(lead.message),
        excerpt(lead, with_neighbours=is_one),
    )


@register.simple_tag
def group_tags(group: Group) -> SafeString:
    tags = []
    if group.size > 1:
        spread = f" in {group.checkouts:,} checkouts" if group.checkouts > 1 else ""
        tags.append(
            markup('<span class="tag triage-size">{}</span>', counted(group.size, "finding") + spread)
        )
    elif group.lead.reach:
        tags.append(reach_tag(group.lead.reach))
    if group.states != {Finding.State.OPEN.label}:
        tags += map(_tag, sorted(group.states))
    if group.elsewhere > 0:
        tags.append(_tag(f"also in {counted(group.elsewhere, 'other project')}"))
    return joined(tags, " ")


@register.simple_tag
def group_facts(group: Group) -> SafeString:
    """Who has it, who decided on it, and its age."""
    facts: list[str] = []
    if names := sorted(filter(None, group.assignees)):
        lead = "Partly assigned" if None in group.assignees else "Assigned"
        facts.append(markup("{} to <b>{}</b>", lead, listing(names, 3)))
    if group.deciders:
        facts.append(f"Decided by {listing(sorted(group.deciders), 3)}")
    return joined([*facts, markup("First seen {}", ago(group.since))], " · ")


def _tag(words: object) -> SafeString:
    return markup('<span class="tag">{}</span>', words)


def _in_project(finding: Finding) -> SafeString:
    checkout = finding.checkout
    return markup('<a href="{}">{}</a> · {}', checkout.get_absolute_url(), checkout.title, where(finding))


@register.simple_tag
def where(finding: Finding) -> SafeString:
    """Its file and line, as a link if there is a page to see them on."""
    name, number, ref = short(finding.name), finding.line, finding.checkout.ref
    label = markup("{}:{}", visible(name), number) if number else visible(name)
    if finding.state == Finding.State.CLOSED:
        return label
    if finding.in_document and number:
        url = f"{reverse('edit', args=[ref, finding.name])}?line={number}"
    elif finding.in_document:
        url = reverse("file", args=[ref, finding.name])
    elif name in finding.manifests:
        url = reverse("app", args=[ref, name])
    else:
        return label
    return markup('<a href="{}">{}</a>', url, label)


@register.simple_tag
def excerpt(finding: Finding, with_neighbours: bool = True) -> SafeString:
    """Its line between its neighbours, and what any hidden text there reads."""
    rows = joined(
        line("marked" if number == finding.line else "", (number,), visible(text))
        for number, text in finding.context
        if with_neighbours or number == finding.line
    )
    drawn = markup('<div class="lines excerpt">{}</div>', rows) if rows else NOTHING
    if finding.decoded:
        return markup("{}<p>The hidden text reads: <code>{}</code></p>", drawn, visible(finding.decoded))
    return drawn


@register.simple_tag
def trend_bars(days: Iterable[Day]) -> SafeString:
    return joined(map(_day, days))


@register.simple_tag
def trend_in_words(days: Sequence[Day]) -> str:
    """A template cannot ask a `Counter` for its total: it would look that up as a key."""
    return (
        f"Open findings went from {days[0].counts.total()} to {days[-1].counts.total()} in {len(days)} days"
    )


def _day(day: Day) -> SafeString:
    bar = '<rect class="{}" x="{}" y="{}" width="8" height="{}"/>'
    counts = ", ".join(f"{day.counts[level]} {level}s" for level in ("error", "warning", "note"))
    return markup(
        "<g><title>{}</title>{}{}</g>",
        f"{day.date:%b} {day.date.day}: {counts}",
        markup(bar, "floor", day.x, 48, 2),
        joined(markup(bar, level, day.x, y, height) for level, y, height in day.bars),
    )
