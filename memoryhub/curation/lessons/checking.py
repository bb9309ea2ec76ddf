"""What should be said before text leaves a private store."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from memoryhub.audit.hit import listing
from memoryhub.runtimes.survey import Document, Survey

_NAME = r"[^\s/\\`'\"()<>$*{]+"
_HOME = re.compile(
    rf"(?<![\w.-])(?:/(?:var/)?home/|/Users/|/mnt/[a-z]/Users/|[A-Za-z]:[\\/]+Users[\\/]+){_NAME}"
    rf"|(?<![\w./-])/root(?=/)|(?<![\w/])~/(?!\.){_NAME}"
)
_MOST_QUOTED = 3
_LONGEST_QUOTE = 80


def personal_paths(text: str, folders: Iterable[str] = ()) -> list[str]:
    """A warning, if the text names a home folder or one of `folders`, where people keep their clones."""
    found = [match[0].rstrip(".,;:") for match in _HOME.finditer(text)]
    own = [each for each in folders if each.count("/") > 1 and each in text]
    found += [each for each in own if not each.startswith(tuple(found))]
    if not found:
        return []
    return [f"It names {listing(found)}, a personal path that others may not have."]


def pushed_past_cuts(before: Survey, after: Survey) -> Iterator[str]:
    """Quotes what each agent loses. Files can share a limit, so that may be in a file that did not change."""
    for new in after.texts:
        if not (new.cuts and (old := before.document_at(new.path))):
            continue
        had, has = _cut_lines(old), _cut_lines(new)
        lines = Counter(line.strip() for line in old.text.split("\n"))
        for name, cut in has.items():
            if lost := list((cut & lines) - had.get(name, Counter())):
                quoted = ", ".join(f"“{_shortened(line)}”" for line in lost[:_MOST_QUOTED])
                more = f" and {len(lost) - _MOST_QUOTED:,} more" if len(lost) > _MOST_QUOTED else ""
                yield f"{name} would lose these lines of {after.workspace.short(new.path)}: {quoted}{more}."


def _cut_lines(document: Document) -> dict[str, Counter[str]]:
    lines = [(number, line.strip()) for number, line in enumerate(document.text.split("\n"), 1)]
    return {
        reader.name: Counter(line for number, line in lines if line and number in cut.lines)
        for reader, cut in document.cuts
    }


def _shortened(line: str) -> str:
    return line if len(line) <= _LONGEST_QUOTE else line[: _LONGEST_QUOTE - 1] + "…"
