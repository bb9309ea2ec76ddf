"""The changes that take a step back, such that no entry is doubled or comes back after its deletion."""

from collections import Counter
from collections.abc import Iterable, Sequence

from memoryhub.files.errors import Conflict, HubError
from memoryhub.files.merge import merge
from memoryhub.markdown.outline import Filed, outline_of
from projects.checkouts.looking import Look
from projects.edits import plans
from projects.edits.plans import Admitted

_EDITED_SINCE = (
    "Nothing was undone: lines that this step wrote have been changed or removed since. "
    "Undo the later change first, or restore a version from the file's history."
)


def inverse_of(look: Look, written: Sequence[Admitted]) -> list[Admitted]:
    """Those that the files still need, in the order to write them. Raises `HubError`."""
    inverse = [change.inverse for change in reversed(written)]
    try:
        plans.require_no_clash(look, inverse)
    except Conflict:
        raise HubError(_EDITED_SINCE) from None
    now = [look.backend.text_now(look, change.real_path) or b"" for change in inverse]
    results = (
        merge(c.before or b"", c.after or b"", text).data for c, text in zip(inverse, now, strict=True)
    )
    # A merge takes a moved line that was deleted since for half of the undo, and would do the other half.
    removed = _lines(change.before for change in written) - _lines(change.after for change in written)
    if _lines(results) - _lines(now) - removed:
        raise HubError(_EDITED_SINCE)
    inverse = [_without_returned(change, text) for change, text in zip(inverse, now, strict=True)]
    return [change for change in inverse if plans.is_needed(look, change)]


def _lines(texts: Iterable[bytes | None]) -> Counter[bytes]:
    return Counter(line.strip() for text in texts for line in (text or b"").splitlines() if line.strip())


def _without_returned(change: Admitted, now: bytes) -> Admitted:
    """Leaves out each entry that someone has put back already, as an agent does that learns it again."""
    if change.after is None or now == change.before:
        return change
    wanted = change.after.decode("utf-8", "surrogateescape")
    then, present = (
        _counted(data.decode("utf-8", "surrogateescape")) for data in (change.before or b"", now)
    )
    returned = (present - then) & (_counted(wanted) - then)
    for entry in reversed(_items(wanted)):
        if returned[_meaning(entry)] > 0:
            returned[_meaning(entry)] -= 1
            wanted = wanted[: entry.piece.start] + wanted[entry.piece.end :]
    return change._replace(after=wanted.encode("utf-8", "surrogateescape"))


def _items(text: str) -> list[Filed]:
    return [each for each in outline_of(text) if not each.is_heading and not each.opens]


def _counted(text: str) -> Counter[tuple[str, ...]]:
    return Counter(map(_meaning, _items(text)))


def _meaning(entry: Filed) -> tuple[str, ...]:
    return (*entry.context, entry.piece.text.strip())
