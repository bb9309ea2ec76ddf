"""The two requests of a sync, and their answers. docs/sync.md describes the exchange."""

import base64
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from memoryhub.files.write import Event
from memoryhub.sync.snapshot import Digest, Folder, Key, Layout, Line, Message, Path

MACHINE_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}"
EARLIER_PART_FAILED = "An earlier part of the same change was not applied."

EditId = Annotated[int, Field(gt=0, lt=2**63)]


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def decoded(text: str) -> bytes:
    """Raises `ValueError`."""
    return base64.b64decode(text, validate=True)


class Offered(Message):
    home: Folder
    key: Key
    digest: Digest | None  # Of its layout. None if it is there, but could not be read.


class Offer(Message):
    """What a machine has."""

    checkouts: Annotated[list[Offered], Field(max_length=30_000)]
    # Where it searched in full: a checkout from there that is not offered is gone.
    folders: list[Path] = []
    homes: list[Path] = []
    accepts_edits: bool = False


class Edit(Message):
    id: EditId
    batch: str  # Edits with one batch depend on each other, in order.
    name: str  # Such as store/MEMORY.md.
    before: str | None  # In base64; None for no file.
    after: str | None


class Wanted(Message):
    home: str
    key: str
    digest: Annotated[str, Field(max_length=64)]  # Of the layout that the hub has; empty if it has none.
    contents: list[str]  # The digests of this checkout's files that the hub has.
    edits: list[Edit] = []
    path: str = ""  # Where the hub last heard that its workspace is.


class OfferAnswer(Message):
    wanted: list[Wanted]
    more_edits: bool = False  # Too many for one answer, so offer again.


class Result(StrEnum):
    APPLIED = "applied"
    CONFLICT = "conflict"
    REFUSED = "refused"


class Outcome(Message):
    id: EditId
    result: Result
    detail: Line = ""
    # What the safe write saw and wrote, for the history. None stands for no file.
    versions: Annotated[list[tuple[Event, Digest | None]], Field(max_length=100)] = []


class Upload(Message):
    layout: Layout
    replaces: Annotated[str, Field(max_length=64)]  # So that a late copy of an old upload changes nothing.
    contents: dict[Digest, str] = {}  # In base64.
    outcomes: list[Outcome] = []
    accepts_edits: bool = False

    @property
    def needed(self) -> set[str]:
        versions = {digest for outcome in self.outcomes for _, digest in outcome.versions if digest}
        return versions | set(self.layout.contents.values())


class UploadAnswer(Message):
    missing: list[str]  # Until the hub has these too, it changes nothing that anyone sees.
