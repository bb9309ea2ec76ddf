"""Joining the front matter of two files, field by field, as each is written."""

import re

from memoryhub.files.text import BOM
from memoryhub.markdown.pieces import body_start

_KEY = re.compile(r"([^\s#:-][^:\n]*):(?:\s|$)")
_BEFORE_FIELD = re.compile(r"^(?=[^\s-])", re.MULTILINE)


def with_front_matter_of(source: str, text: str, newline: str) -> tuple[str, str]:
    """`text` with the fields that only `source` has, and those fields to which it gives another value."""
    theirs, ours = _fields(source), _fields(text)
    known, keys = {field.strip() for field in ours}, set(map(_key_of, ours))
    fresh = [field for field in theirs if field.strip() not in known]
    clashing = [field for field in fresh if _key_of(field) and _key_of(field) in keys]
    if added := "".join(field for field in fresh if field not in clashing):
        start, end = int(text.startswith(BOM)), body_start(text)
        if end == start:
            at, added = start, f"---\n{added}---\n"
        else:
            at = text.rindex("\n", 0, end - 1) + 1
        text = text[:at] + added.replace("\n", newline) + text[at:]
    return text, "".join(clashing)


def _fields(text: str) -> list[str]:
    lines = text[: body_start(text)].replace("\r\n", "\n").split("\n")[1:-2]
    return [field for field in _BEFORE_FIELD.split("".join(f"{line}\n" for line in lines)) if field.strip()]


def _key_of(field: str) -> str:
    return key[1].strip("\"' ") if (key := _KEY.match(field)) else ""
