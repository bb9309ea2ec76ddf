"""The text that a change begins on. In a git remote, that is what the open proposal makes of the file."""

from dataclasses import replace

from memoryhub.files.overlay import Overlay
from projects.checkouts import history, pending
from projects.checkouts.looking import Look
from projects.models import Blob, SavedDraft
from projects.models.history import digest_of


def for_editing(look: Look) -> Look:
    """Further edits go on from the open proposal, so its files are laid over those that are merged."""
    if not (look.backend.proposes and look.checkout.can_edit) or look.merged:
        return look
    if not (drafts := pending.awaited(look)):
        return look
    return replace(look.with_drafts(drafts), disk=Overlay(look.disk, drafts), merged=look)


def keep(look: Look, path: str, data: bytes) -> None:
    """Make sure that a later save can merge against this text. History takes only what is merged."""
    name = look.history_name(path)
    if look.backend.proposes:
        digest = Blob.keep(data)
        SavedDraft(_key(look, name, digest), blob_id=digest).save()
    else:
        history.record(look.checkout, name, data)


def find(look: Look, path: str, digest: str) -> bytes | None:
    """A text that this file, and no other, has had or was shown with."""
    checkout, name = look.checkout, look.history_name(path)
    for version in (history.version, pending.version):
        if (found := version(checkout, name, digest)) is not None:
            return found
    shown = SavedDraft.objects.filter(pk=_key(look, name, digest)).first()
    return shown.blob.content if shown else None


def _key(look: Look, name: str, digest: str) -> str:
    return digest_of(f"shown:{look.checkout.pk}:{name!r}:{digest!r}".encode())
