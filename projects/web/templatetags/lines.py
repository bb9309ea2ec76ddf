"""The numbered lines of a file or a diff, and the rule that marks a cut."""

from collections.abc import Iterable

from django import template
from django.template.defaultfilters import pluralize
from django.utils.safestring import SafeString

from memoryhub.runtimes.prompt import Cut
from projects.web.presenting import Row, rows_of
from projects.web.templatetags.hub import icon, visible
from projects.web.templatetags.markup import NOTHING, joined, markup

register = template.Library()
register.filter("diff_rows", rows_of)  # For the lines of a diff that was stored.
_NUMBER, _NO_NUMBER = '<span class="number">%d</span>', '<span class="number"></span>'
_TEXT = {"added": "<ins>{}</ins>", "removed": "<del>{}</del>"}


def line(
    kind: str, numbers: Iterable[int | None], text: SafeString, *, anchor: str = NOTHING, lead: str = NOTHING
) -> SafeString:
    pattern = '<div class="line {}"{}>{}{}' + _TEXT.get(kind, "<span>{}</span>") + "</div>\n"
    gutter = SafeString("".join([_NUMBER % number if number else _NO_NUMBER for number in numbers]))
    return markup(pattern, kind, anchor, gutter, lead, text)


def cut_rule(words: str) -> SafeString:
    return markup('<p class="cut">{}<span>{}</span></p>\n', icon("cut"), words)


@register.simple_tag
def cut_line(cut: Cut, by: str = "") -> SafeString:
    if cut.resumes:
        who = markup("{} drops", visible(by)) if by else "Cut from"
        return cut_rule(markup("{} line {} to line {}: the end loads again", who, cut.line, cut.lines[-1]))
    return cut_rule(
        markup(
            "{} {} line {}: {} line{} never reach{} the model",
            markup("{} stops", visible(by)) if by else "Cut",
            "inside" if cut.column else "before",
            cut.line,
            f"{cut.lost_lines:,}",
            pluralize(cut.lost_lines),
            pluralize(cut.lost_lines, "es,"),
        )
    )


@register.filter
def lost_part(cut: Cut) -> str:
    """Which lines, to be followed by "of" and the file."""
    count = f"{cut.lost_lines:,} line{pluralize(cut.lost_lines)}"
    return f"{count} in the middle" if cut.resumes else f"the last {count}" if cut.offset else f"the {count}"


@register.simple_tag
def lines(rows: Iterable[Row], is_diff: bool, anchors: bool, cut: Cut | None, cut_by: str) -> SafeString:
    drawn = []
    for kind, number, text, old_number in rows:
        if cut and number == cut.line:
            drawn.append(cut_line(cut, cut_by))
        anchor = markup(' id="L{}"', number) if anchors and number else NOTHING
        drawn.append(line(kind, (old_number, number) if is_diff else (number,), text, anchor=anchor))
    return joined(drawn)
