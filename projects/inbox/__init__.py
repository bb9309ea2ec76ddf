"""Each file's review mark, and the inbox of files that have moved on from theirs."""

from collections import Counter
from collections.abc import Collection, Mapping

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from memoryhub.audit.secrets import mask
from projects.inbox.lines import line_changes, lines_of, text_of
from projects.inbox.weighing import Risk, rank
from projects.models import Checkout, Finding, InboxItem, MemoryFile, Revision
from projects.models.history import OUTSIDE_STORES
from projects.people import activity

# How far back lines are traced. Older ones are shown without an author.
_MOST_TRACED = 100
_MOST_TRACED_BYTES = 8 * 1024 * 1024


def versions() -> QuerySet[Revision]:
    """Those that a file really held."""
    return Revision.objects.exclude(action=Revision.Action.DISPLACED)


def _latest(column: str = "pk") -> Subquery:
    return Subquery(versions().filter(file=OuterRef("pk")).values(column)[:1])


def take_baseline(checkouts: Collection[int]) -> None:
    """What a project holds when it is first indexed is not a change, unless a shared store brought it."""
    MemoryFile.objects.filter(checkout__in=checkouts, reviewed=None, inbox_item=None).update(
        reviewed=_latest()
    )
    Checkout.objects.filter(pk__in=checkouts, state=Checkout.State.ACTIVE).update(has_workspace_baseline=True)


def take_workspace_baseline(checkout: Checkout) -> None:
    """Nor is what a workspace holds when it is registered after its store was found."""
    if Checkout.objects.filter(pk=checkout.pk, has_workspace_baseline=False).update(
        has_workspace_baseline=True
    ):
        checkout.files.filter(OUTSIDE_STORES).update(reviewed=_latest())


def take_file_baseline(files: Collection[int]) -> None:
    """Nor is a file that a runtime notices in its first look, after an upgrade."""
    MemoryFile.objects.filter(pk__in=files).update(reviewed=_latest())


def store(checkout: Checkout, risks: Mapping[str, Risk]) -> None:
    """Match the inbox to history, within a transaction. A file that is not in `risks` keeps its rank."""
    items = {item.file_id: item for item in InboxItem.objects.filter(checkout=checkout)}
    renames = Revision.objects.filter(
        file=OuterRef("pk"), action=Revision.Action.RENAMED, pk__gt=OuterRef("reviewed")
    )
    files = checkout.files.annotate(latest=_latest(), renamed=Exists(renames), mark=F("reviewed__blob"))
    moved_on = files.filter(Q(reviewed=None, latest__isnull=False) | Q(latest__gt=F("reviewed")))
    moved_on = moved_on.filter(is_manifest=False).annotate(latest_author=_latest("author_name"))
    findings = (
        list(checkout.findings.filter(state=Finding.State.OPEN).exclude(severity="note")) if risks else []
    )
    for file in moved_on.select_for_update(of=["self"]):
        is_approved = file.name in risks and risks[file.name].approved == (file.blob_id or "")
        if (file.blob_id == file.mark or is_approved) and not (file.renamed and file.blob_id):
            # The mark follows, so that an old page cannot accept a version from in between.
            MemoryFile.objects.filter(pk=file.pk).update(reviewed=file.latest)
            continue
        item = items.pop(file.pk, None) or InboxItem(file=file, checkout=checkout)
        before = _values(item)
        if item.pk and (item.revision_id, item.credited_from) != (file.latest, file.reviewed_id or 0):
            item.facts = None  # They were of other lines.
        if item.pk and item.revision_id != file.latest:
            item.delete()
        # Tracing reads up to a hundred versions under the write lock, so only a file that moved is traced.
        traced = (item.credited_from, item.credits[0][0] if item.credits else None)
        if not item.pk or traced != (file.reviewed_id or 0, file.latest_author):
            item.credits, item.credited_from = _credits(file), file.reviewed_id or 0
        item.revision_id, item.renamed = file.latest, file.renamed
        if file.name in risks:
            rank(item, risks[file.name], findings)
        if _values(item) != before:
            item.save()
    if items:
        InboxItem.objects.filter(file__in=list(items)).delete()


def _values(item: InboxItem) -> list[object]:
    return [field.value_from_object(item) for field in InboxItem._meta.fields]


def _credits(file: MemoryFile) -> list[tuple[str, str, list[int], list[int]]]:
    """Trace each changed line to the newest version that brought it, or took it away."""
    old = lines_of(text_of(file.reviewed.content if file.reviewed else None))
    new = lines_of(text_of(file.blob.content if file.blob else None))
    added: dict[str, list[int]] = {}
    removed: dict[str, list[int]] = {}
    for change in line_changes(old, new):
        if change.new:
            added.setdefault(new[change.new - 1], []).append(change.new)
        if change.old:
            removed.setdefault(old[change.old - 1], []).append(change.old)
    found, budget = [], _MOST_TRACED_BYTES
    since = versions().filter(file=file, pk__gt=file.reviewed_id or 0).select_related("blob", "before")
    for revision in since[:_MOST_TRACED].iterator(5):
        before, after = (lines_of(text_of(data)) for data in (revision.content_before, revision.content))
        came, went = Counter[str](), Counter[str]()
        for change in line_changes(before, after):
            came.update(after[change.new - 1 : change.new] if change.new else ())
            went.update(before[change.old - 1 : change.old] if change.old else ())
        found.append(
            (revision.author_name, revision.at.isoformat(), _take(added, came), _take(removed, went))
        )
        budget -= sum(blob.size for blob in (revision.before, revision.blob) if blob)
        if budget < 0:
            break
    return found


def _take(numbers: dict[str, list[int]], lines: Counter[str]) -> list[int]:
    return [numbers[line].pop() for line in lines.elements() if numbers.get(line)]


@transaction.atomic
def accept(revision: Revision, reviewer: User) -> bool:
    """Mark exactly this version as reviewed. False if it, or a later one, is marked already."""
    file, checkout = revision.file, revision.file.checkout
    behind = MemoryFile.objects.filter(Q(reviewed=None) | Q(reviewed__lt=revision.pk), pk=file.pk)
    if not behind.update(reviewed=revision):
        return False
    if versions().filter(file=file, pk__gt=revision.pk).exists():
        store(checkout, {})
        Checkout.objects.filter(pk=checkout.pk).mark_stale()  # What is left needs a rank of its own.
    else:
        InboxItem.objects.filter(file=file).delete()
    detail = f"the changes to {mask(file.name)}"
    activity.log(reviewer, "accepted", detail, checkout.project, revision.get_absolute_url())
    return True
