"""Between a file's bytes and the text in an editor, without changing what nobody touched."""

import codecs
import re
from collections import Counter
from contextlib import suppress

from memoryhub.files.errors import WriteError
from memoryhub.files.merge import changes

BOM = "\ufeff"
# What JavaScript's trim() removes. Python's strip() has another set.
JS_SPACE = "\t\n\v\f\r \u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_NUL_PICTURE = "\u2400"  # A browser turns NUL into U+FFFD, so the editor shows this instead.
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32", "le"),
    (codecs.BOM_UTF32_BE, "utf-32", "be"),
    (codecs.BOM_UTF16_LE, "utf-16", "le"),
    (codecs.BOM_UTF16_BE, "utf-16", "be"),
)
_UP_TO_AN_ENTRY = re.compile(rb"(?:..)*?(?=- |\n)", re.DOTALL)

ENCODINGS = {
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16 LE, no BOM",
    "utf-16-be": "UTF-16 BE, no BOM",
    "utf-32": "UTF-32",
    "utf-8+cp1252": "UTF-8 mixed with Windows-1252",
    "cp1252": "Windows-1252",
    "latin-1": "ISO 8859-1",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "mac-roman": "Mac Roman",
    "cp932": "Shift JIS",
    "gb18030": "GB 18030",
    "big5": "Big5",
    "cp949": "EUC-KR",
}


def decode(data: bytes) -> str:
    """Read as the runtimes do: UTF-8, with U+FFFD for each bad sequence."""
    return data.decode("utf-8", "replace")


def unify_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_at(text: str, offset: int) -> int:
    """The 1-based line of an offset. As for git and grep, only LF ends a line."""
    return text.count("\n", 0, offset) + 1


def foreign_encoding(data: bytes) -> str | None:
    """The likeliest key of `ENCODINGS` for a file that is not UTF-8; None for one that is."""
    for mark, encoding, _ in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    if b"\0" in data and len(wide := _apart_from_appended(data)[0]) >= 4:
        even, odd = wide[0::2].count(0), wide[1::2].count(0)
        if max(even, odd) > len(wide) // 4 and min(even, odd) <= len(wide) // 32:
            return "utf-16-le" if odd > even else "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError:
        # An agent appends UTF-8 to whatever an editor left, so the two often share a file.
        lines = [line for line in data.split(b"\n") if not line.isascii()]
        return "utf-8+cp1252" if any("\ufffd" not in decode(line) for line in lines) else "cp1252"
    return None


def is_wide(encoding: str | None) -> bool:
    """Whether even plain English in it is noise to a runtime."""
    return encoding is not None and encoding.startswith(("utf-16", "utf-32"))


def _apart_from_appended(data: bytes) -> tuple[bytes, str]:
    """UTF-16 or UTF-32, and the entries that agents have since appended to it in UTF-8."""
    past_last_nul = (data.rfind(0) + 2) // 2 * 2
    if data.endswith(b"\n") and (rest := _UP_TO_AN_ENTRY.match(data, past_last_nul)):
        with suppress(UnicodeDecodeError):
            return data[: rest.end()], data[rest.end() :].decode()
    return data, ""


def readings(data: bytes) -> list[str]:
    """The codecs in which some part of a file may be legible. None of them drops or adds a BOM."""
    for mark, family, order in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return ["utf-8", f"{family}-{order}"]
    encoding = foreign_encoding(data)
    return ["utf-8", encoding.removeprefix("utf-8+")] if encoding else ["utf-8"]


def decode_as(data: bytes, encoding: str, errors: str = "strict") -> str:
    if is_wide(encoding):
        wide, appended = _apart_from_appended(data)
        return wide.decode(encoding, errors) + appended
    if encoding != "utf-8+cp1252":
        return data.decode(encoding, errors)
    lines = data.split(b"\n")
    return "\n".join(
        line.decode("cp1252", errors) if "\ufffd" in decode(line) else line.decode() for line in lines
    )


def as_written(data: bytes) -> str:
    """What the author most likely typed, whatever the encoding."""
    encoding = foreign_encoding(data)
    return decode_as(data, encoding, "replace") if encoding else data.decode()


def convert_to_utf8(path: str, data: bytes, encoding: str) -> bytes:
    if encoding not in ENCODINGS:
        raise WriteError(f"MemoryHub cannot convert {path} from {encoding!r}. Choose another encoding.")
    try:
        return decode_as(data, encoding).removeprefix(BOM).encode()
    except UnicodeError:
        raise WriteError(f"{path} is not valid {ENCODINGS[encoding]}. Choose another encoding.") from None


def for_editor(text: str) -> str:
    return unify_newlines(text.removeprefix(BOM)).replace("\0", _NUL_PICTURE)


def apply_draft(path: str, base: bytes, draft: str, *, end_with_newline: bool = False) -> bytes:
    """The bytes for an edit of `base`, keeping its BOM and every untouched line exactly."""
    if foreign_encoding(base):
        raise WriteError(f"{path} is not UTF-8, and saving would damage it. Convert it first.")
    original = base.decode()
    draft = unify_newlines(draft)
    if draft == for_editor(original):
        return base
    if end_with_newline and draft and not draft.endswith("\n"):
        draft += "\n"
    mark = BOM if original.startswith(BOM) else ""
    old = LINE.findall(original.removeprefix(BOM))
    usual = Counter(filter(None, map(_ending, old))).most_common(1)
    lines = old.copy()
    shown = [unify_newlines(line).replace("\0", _NUL_PICTURE) for line in old]
    for change in reversed(changes(shown, LINE.findall(draft))):
        endings = [_ending(line) for line in old[change.start : change.end]]
        endings += [""] * len(change.lines)
        lines[change.start : change.end] = [
            (line.replace(_NUL_PICTURE, "\0") if "\0" in original else line).replace(
                "\n", ending or (usual[0][0] if usual else "\n")
            )
            for line, ending in zip(change.lines, endings, strict=False)
        ]
    for index in range(1, len(lines)):
        if lines[index] == "\n" and lines[index - 1].endswith("\r"):
            lines[index] = "\r\n"  # Or the two endings would read as one.
    if end_with_newline and lines and lines[-1].endswith("\r"):
        lines[-1] += "\n"
    return (mark + "".join(lines)).encode("utf-8", "replace")


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
