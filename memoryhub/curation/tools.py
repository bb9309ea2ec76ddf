"""PizzaPi's memory tools, for the browser, the shell and MCP. docs/tools.md lists where ours differ.

A negative answer is a `ToolError`. A file that cannot be read or written raises the `HubError` that says why.
"""

import os
import re
from datetime import UTC, datetime
from typing import Any

from memoryhub.curation.recap_log import block_for, whole_recaps
from memoryhub.curation.tool_calls import ToolError, values_for
from memoryhub.files import write
from memoryhub.files.confined import Confined
from memoryhub.files.errors import Conflict, HubError, Problem, Unreadable, WriteError
from memoryhub.files.paths import printable
from memoryhub.files.text import ENCODINGS, JS_SPACE, decode, foreign_encoding, is_wide
from memoryhub.files.write import History, no_history
from memoryhub.runtimes.pizzapi.memory import budgets_of, capped
from memoryhub.runtimes.pizzapi.stores import INDEX, INDEX_HEADER, RECAPS, Recap, file_name_for

__all__ = ["NEAR_WARNING", "OVER_WARNING", "Result", "ToolError", "Tools"]

Result = dict[str, Any]

NEAR_WARNING = "Note: memory index is near the load limit — keep entries to one line."
OVER_WARNING = (
    "WARNING: memory index is over the 200-line/25KB load limit — content past the limit will NOT load "
    "next session. Trim it (memory_edit) or move detail into topic files."
)
_EDIT_ATTEMPTS = 5


class Tools:
    def __init__(
        self, source: Confined, store: str, history: History = no_history, writer: write.Writer = write
    ) -> None:
        self.source = source
        self.store = store
        self._history = history
        self._writer = writer

    def call(self, name: str, arguments: object) -> Result:
        """Run a tool by its name, with a JSON object of the runtime's argument names."""
        values = values_for(name, arguments)
        result: Result = getattr(self, name)(*values)
        return result

    def memory_save(self, summary: str, detail: str | None = None, topic: str | None = None) -> Result:
        _require_unicode(summary=summary, detail=detail or "")
        entry = re.sub(r"\n+", " ", summary.strip(JS_SPACE))
        if not entry:
            raise ToolError("summary required")
        if detail and detail.strip(JS_SPACE) and not topic:
            raise ToolError("detail needs a topic to be saved in; nothing was saved")
        if not (detail and topic):
            return {"saved": True, **self._add_entry(self._target(INDEX), entry)}
        name = _file_name(topic)
        index, topic_path = self._target(INDEX), self._target(name)
        if _same_file(topic_path, index):
            raise ToolError(f"{name} is the index, so detail needs another topic; nothing was saved")
        # The detail goes first, so that no entry ever points at nothing.
        self._append(topic_path, _paragraph(detail))
        try:
            return {"saved": True, "wroteTopic": name, **self._add_entry(index, f"{entry} (see {name})")}
        except HubError as error:
            raise WriteError(f"The detail was added to {name}, but the entry was not: {error}") from None

    def memory_append(self, topic: str, text: str) -> Result:
        _require_unicode(text=text)
        name = _file_name(topic)
        self._append(self._target(name), _paragraph(text))
        return {"appended": name}

    def memory_edit(self, file: str, old_text: str, new_text: str) -> Result:
        _require_unicode(file=file, oldText=old_text, newText=new_text)
        name = _file_name(file)
        for _ in range(_EDIT_ATTEMPTS):
            base = self._existing(name)
            path = self._target(name)
            draft = _replaced(name, base, old_text, new_text)
            try:
                written = self._writer.save(path, draft, base, self._history, private=True)
            except Conflict:
                continue  # Someone changed the same line. The snippet may still be in it.
            if written.displaced:
                return {"edited": file, "warn": f"An agent's simultaneous edit of {name} was overwritten."}
            return {"edited": file}
        raise WriteError(f"{name} keeps changing on disk, so it was not edited. Try again.")

    def memory_read(self, file: str) -> Result:
        _require_unicode(file=file)
        return {"file": file, "content": decode(self._existing(_file_name(file)))}

    def memory_list(self) -> Result:
        files, unreadable, index = [], [], ""
        for name in self._names():
            try:
                text = decode(self.source.read(os.path.join(self.store, name)).data)
            except Unreadable as error:
                unreadable.append({"file": printable(name), "reason": error.reason})
                continue
            files.append(
                {"file": printable(name), "bytes": len(text.encode()), "lines": text.count("\n") + 1}
            )
            if name == INDEX:
                index = capped(text)[0]
        result = {"dir": printable(self.store), "files": files, "index": index}
        return result | {"unreadable": unreadable} if unreadable else result

    def recap(self, summary: str) -> Result:
        _require_unicode(summary=summary)
        self._append(self._target(RECAPS), block_for(summary, datetime.now(UTC)))
        return {"saved": True}

    def latest_recap(self) -> Result:
        recaps = self.recaps()
        return {"recap": recaps[-1].text if recaps else None}

    def recaps(self) -> list[Recap]:
        """Every recap, oldest first."""
        return whole_recaps(decode(self._content(RECAPS) or b""))

    def _names(self) -> list[str]:
        try:
            return sorted(entry.name for entry in self.source.list(self.store) if entry.name.endswith(".md"))
        except Unreadable as error:
            if error.problem is Problem.MISSING:
                return []
            raise

    def _content(self, name: str) -> bytes | None:
        try:
            return self.source.read(os.path.join(self.store, name)).data
        except Unreadable as error:
            if error.problem is Problem.MISSING:
                return None
            raise

    def _existing(self, name: str) -> bytes:
        if (data := self._content(name)) is None:
            raise ToolError(f"no such memory file: {name}")
        return data

    def _target(self, name: str) -> str:
        """The real path to write, after the checks that can be made before any file changes."""
        path = self.source.writable(os.path.join(self.store, name))
        encoding = foreign_encoding(self._content(name) or b"") or ""
        # UTF-8 can share a file with stray bytes, but not with two- or four-byte units.
        if is_wide(encoding):
            raise WriteError(
                f"{path} is {ENCODINGS[encoding]}, and writing would damage it. Convert it first."
            )
        return path

    def _append(self, path: str, text: str, header: str = "") -> str:
        written = self._writer.append(
            path, text.encode(), self._history, header=header.encode(), private=True
        )
        return decode(written.data or b"")

    def _add_entry(self, index: str, entry: str) -> Result:
        lines, size = budgets_of(self._append(index, f"- {entry}\n", INDEX_HEADER))
        over, near = lines.over or size.over, lines.near or size.near
        cap = {"lines": lines.used, "bytes": size.used, "overLimit": over, "nearLimit": near}
        return {"cap": cap, "warn": OVER_WARNING if over else NEAR_WARNING} if near else {"cap": cap}


def _file_name(topic: str) -> str:
    if (name := file_name_for(topic)) is None:
        raise ToolError("invalid topic name")
    return name


def _paragraph(text: str) -> str:
    return f"\n{text.strip(JS_SPACE)}\n"


def _same_file(one: str, other: str) -> bool:
    """Where the file system ignores case, `memory.md` is the index too."""
    try:
        return os.path.samefile(one, other)
    except OSError:
        return one == other


def _require_unicode(**texts: str) -> None:
    """JSON can spell half a surrogate pair, and a shell can pass any bytes."""
    for name, text in texts.items():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise ToolError(f"{name} is not valid Unicode") from None


def _replaced(name: str, data: bytes, old: str, new: str) -> bytes:
    """Works on bytes, so that those which are not UTF-8 stay as they are."""
    # The runtime counts the gaps between the pieces of a split, which for "" are UTF-16 units.
    count = data.count(old.encode()) if old else max(1, len(decode(data).encode("utf-16-le")) // 2 - 1)
    if count > 1:
        raise ToolError(f"oldText is not unique in {name}")
    if count == 0 and old in decode(data):
        raise ToolError(f"oldText covers bytes of {name} that are not UTF-8; convert the file first")
    if count == 0:
        raise ToolError(f"oldText not found in {name}")
    return data.replace(old.encode(), new.encode(), 1)
