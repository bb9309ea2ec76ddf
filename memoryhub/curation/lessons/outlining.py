"""A file's outline, with all that an entry may depend on: a telling title, and the paragraph above a list."""

import re
from collections.abc import Iterator

from memoryhub.files.text import line_at
from memoryhub.markdown.fences import fenced_spans, unclosed_fence
from memoryhub.markdown.headings import introduces, title_tells
from memoryhub.markdown.outline import Filed, Heading, outline_of
from memoryhub.markdown.pieces import is_item

_CODE_OR_COMMENT = re.compile(r"`[^`\n]*+`|(?P<comment><!--)")


def full_outline(text: str, *, titled: bool = True, in_store: bool = False) -> list[Filed]:
    outline = outline_of(text, titled=titled)
    if outline and outline[0].is_title:
        untitled = outline_of(text, titled=False)
        if (title := untitled[0].opens) and title_tells(title.title, in_store=in_store):
            outline = untitled
    found: list[Filed] = []
    lead, is_opening = None, True
    for each, following in zip(outline, [*outline[1:], None], strict=False):
        is_opening &= each.is_title or each.is_prose
        if each.can_be_led:
            found.append(each._replace(trail=(*each.trail, lead)) if lead else each)
            continue
        lead = None
        if each.is_prose and following and following.can_be_led:
            words = " ".join(each.piece.text.split())
            # The opening of instructions describes the project.
            is_introduction = is_opening and titled and not in_store and is_item(following.piece)
            if _is_sentence(words) and (introduces(words) or not is_introduction):
                lead = Heading(each.level, words)
        found.append(each._replace(opens=lead) if lead else each)
    return found


def without_comments(text: str) -> str:
    """On the same lines. What is commented out does not hold. A comment beside an entry stays with it."""
    for start, end in reversed(list(_comments(text))):
        if end and not text[text.rfind("\n", 0, start) + 1 : start].strip("\ufeff \t"):
            text = text[:start] + "\n" * text.count("\n", start, end) + text[end:]
    return text


def left_open(text: str) -> str:
    """What would swallow anything that follows the text, such as "a comment on line 3". Else empty."""
    if unclosed_fence(text):
        return f"a block of code on line {line_at(text, fenced_spans(text)[-1][0])}"
    return next(
        (f"a comment on line {line_at(text, start)}" for start, end in _comments(text) if not end), ""
    )


def _is_sentence(words: str) -> bool:
    return any(map(str.isalpha, words)) and not words.startswith(("<!--", "|"))


def _comments(text: str) -> Iterator[tuple[int, int]]:
    """Outside code. One that is never closed ends at 0."""
    if "<!--" not in text:
        return
    edges, position = [0, *(edge for span in fenced_spans(text) for edge in span), len(text)], 0
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        while found := _CODE_OR_COMMENT.search(text, max(start, position), end):
            position = found.end()
            if found["comment"]:
                if (closing := text.find("-->", position)) < 0:
                    yield found.start(), 0
                    return
                position = closing + len("-->")
                yield found.start(), position
