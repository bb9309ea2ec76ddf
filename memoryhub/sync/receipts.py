"""What became of each edit, kept on the machine, since the hub sends an edit until it hears of it."""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress

from pydantic import ValidationError

from memoryhub.files.folder import Folder, locked
from memoryhub.sync.messages import Edit, Outcome
from memoryhub.sync.snapshot import Message

_KEPT_SECONDS = 30 * 86_400


class Receipt(Message):
    outcome: Outcome
    contents: dict[str, str] = {}  # Of the versions that the outcome names, in base64.


class Receipts:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def once(self, edit: Edit, apply: Callable[[], Receipt]) -> Receipt:
        """Even beside another sync. A crash can cost the last receipt, but one edit merges twice safely."""
        with locked(self._folder, create_mode=0o700) as folder:
            with (
                suppress(FileNotFoundError, ValidationError),
                open(folder.path_of(_name(edit)), "rb") as kept,
            ):
                return Receipt.model_validate_json(kept.read())
            _keep(folder, edit, receipt := apply())
            return receipt

    def note_heard(self, edit: Edit, outcome: Outcome) -> None:
        """The hub has the text now, so it need not stay here."""
        with locked(self._folder, create_mode=0o700) as folder:
            _keep(folder, edit, Receipt(outcome=outcome.model_copy(update={"versions": []})))

    def drop_old(self) -> None:
        with suppress(FileNotFoundError), os.scandir(self._folder) as entries:
            for entry in entries:
                if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                    os.unlink(entry.path)


def _name(edit: Edit) -> str:
    """A batch is random, so that two hubs' numbers cannot clash."""
    return hashlib.sha256(ascii((edit.id, edit.batch, edit.name)).encode()).hexdigest()[:32] + ".json"


def _keep(folder: Folder, edit: Edit, receipt: Receipt) -> None:
    folder.remove("new")
    folder.create("new", receipt.model_dump_json().encode(), mode=0o600)
    folder.replace("new", _name(edit))
