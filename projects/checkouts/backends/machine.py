"""A checkout on another machine: the hub reads the copy that it last sent, and queues edits for it."""

from dataclasses import replace
from datetime import datetime

from django.conf import settings

from memoryhub.files.confined import Bounds
from memoryhub.runtimes.survey import Survey
from memoryhub.sync.applying import other_than_memory
from memoryhub.sync.snapshot import Layout, Snapshot
from projects.checkouts import pending
from projects.checkouts.backends import Backend, Contents
from projects.checkouts.folders import Registered
from projects.checkouts.history import Edit
from projects.checkouts.looking import Look, OutOfReach
from projects.models import Checkout, Mirror


class MachineBackend(Backend):
    label_template = "machines/_label.html"
    notices_template = "machines/_notices.html"
    facts_template = "machines/_facts.html"
    store_only_template = "machines/_store_only.html"
    unchecked_advice = "Its machine last synced with an older MemoryHub. Upgrade it there, and sync again."

    def open(self, folders: Registered | None) -> Contents:
        """The hub's own folders and disk play no part, whatever paths the machine names."""
        checkout = self.checkout
        checkout.mirror, snapshot = snapshot_of(checkout)
        workspace = replace(snapshot.layout.workspace, counted=settings.COUNTED_RUNTIMES)
        # Worked out at each look, since an upgrade of the hub can make sense of more of a layout.
        if (searched_for := " ".join(workspace.searched_for or ())) != checkout.searched_for:
            checkout.searched_for = searched_for
            checkout.save(update_fields=["searched_for"])
        checkout.set_stores(workspace.stores)
        return Contents(snapshot, workspace, Registered((), (checkout.home,), Bounds(), {}), checkout.mirror)

    def edition(self, look: Look) -> str:
        return look.mirror.digest if look.mirror else ""

    def is_current(self, look: Look) -> bool:
        return Mirror.objects.filter(checkout=self.checkout, digest=self.edition(look)).exists()

    def unchanged_until(self, look: Look) -> datetime | None:
        return look.mirror.unchanged_until if look.mirror else None

    @property
    def read_only_reason(self) -> str:
        checkout = self.checkout
        if not (checkout.is_readable and hasattr(checkout, "mirror")):
            return f"It cannot be reached on {checkout.machine}."
        if checkout.mirror.accepts_edits:
            return ""
        return f"It is on {checkout.machine}, whose owner does not sync with --accept-edits."

    def refusal(self, what: str) -> str:
        return f"This project is on {self.checkout.machine}, and only there can you {what}."

    def lock_documents(self, survey: Survey) -> None:
        others, read_only = other_than_memory(survey), self.read_only_reason
        reason = f"Only memory files can be edited on {self.checkout.machine}."
        for document in survey.documents.values():
            document.lock = read_only or (reason if document.real_path in others else "")

    def writer(self, look: Look, edit: Edit) -> pending.Queue:
        return pending.Queue(look, edit)

    def text_now(self, look: Look, real_path: str) -> bytes | None:
        return pending.expected(look, real_path)

    @property
    def pending_note(self) -> str:
        return f"Pending: {self.checkout.machine} applies it at its next sync."


def snapshot_of(checkout: Checkout) -> tuple[Mirror, Snapshot]:
    while True:  # Until no sync comes between the two queries.
        mirror = Mirror.objects.filter(checkout=checkout).first()
        if mirror is None:
            raise OutOfReach(f"The hub has forgotten the machine {checkout.machine}.")
        if not mirror.layout:
            raise OutOfReach(f"{checkout.path or checkout.store} is gone from {checkout.machine}.")
        contents = {digest: bytes(data) for digest, data in mirror.blobs.values_list("digest", "data")}
        if Mirror.objects.filter(pk=mirror.pk, digest=mirror.digest).exists():
            return mirror, Snapshot(Layout.model_validate_json(mirror.layout), contents)
