"""Bringing one checkout's rows up to date with its files."""

import logging
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from django.db import DatabaseError, transaction

from memoryhub import __version__
from memoryhub.audit.engine import audit
from memoryhub.audit.finding import Finding as Reported
from memoryhub.curation.recap_log import whole_recaps
from memoryhub.files import git, interrupted
from memoryhub.files.errors import HubError
from memoryhub.files.paths import printable
from memoryhub.runtimes.adapter import Kind, Reader
from memoryhub.runtimes.digitorn import RUNTIME as DIGITORN
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.digitorn.exposure import memory_writers, outside_inputs
from memoryhub.runtimes.prompt import Fate, Role
from projects import findings, inbox
from projects.checkouts import history
from projects.checkouts.folders import Registered
from projects.checkouts.looking import Look, look
from projects.checkouts.masking import remember_secrets, secrets_in_history
from projects.inbox import weighing
from projects.index import search, stamps
from projects.models import AppSummary, Checkout, Finding, Mirror, SearchText, Watch
from projects.reviews import statuses

logger = logging.getLogger(__name__)
_RECAP_WIDTH = 300
_TURNS: dict[int, threading.Lock] = {}
INDEX_FIELDS = (
    *("stamps", "indexed_by", "problem", "runtimes", "recap", "recap_at", "changed_at", "remote"),
    *("budget_used", "budget_limit", "budget_unit", "budget_share"),
)


class Reading(NamedTuple):
    """The rows that one look gives. The checkout's own fields are set, and nothing is saved yet."""

    seen: Look
    reported: Sequence[Reported]
    findings: list[Finding]
    apps: list[AppSummary]
    texts: list[SearchText]
    secrets: list[str]
    watch: Watch

    @property
    def checkout(self) -> Checkout:
        return self.seen.checkout


def fresh_look(checkout: Checkout, folders: Registered | None = None) -> Look:
    """Look at the disk, and bring the index along. The look is good even when the index cannot be written."""
    seen = look(checkout, folders)
    # A crowd on one project would each index it, and starve the saves. The scanner makes up for any skip.
    turn = _TURNS.setdefault(checkout.pk, threading.Lock())
    if not stamps.is_stale(checkout) or not turn.acquire(blocking=False):
        return seen
    try:
        is_finished = True
        try:
            if not checkout.machine and (unfinished := interrupted_folders(seen)):
                store = seen.survey.source.resolve(seen.workspace.store)
                is_finished = interrupted.finish(unfinished, store, history.recorder(seen))
                seen = look(checkout, seen.folders)
        finally:  # A write that cannot be finished is no reason to leave the rest unchecked.
            index(seen)
        if not is_finished:  # The next pass comes back to it.
            checkout.stamps = {}
            checkout.save(update_fields=["stamps"])
    except (HubError, DatabaseError) as error:
        logger.warning("%s could not be indexed: %s", checkout.key, error)
        note_problem(checkout, f"Its history and findings are not up to date: {error}")
    finally:
        turn.release()
    return seen


def note_problem(checkout: Checkout, problem: str) -> None:
    checkout.problem, checkout.stamps = printable(problem), {}
    with suppress(DatabaseError):
        checkout.save(update_fields=["problem", "stamps"])


def interrupted_folders(seen: Look) -> list[str]:
    """Those where a write has left its side files."""
    source = seen.survey.source
    paths = [*seen.survey.documents, *(reader.manifest_path or "" for reader in seen.survey.readers)]
    folders = {source.resolve(root) for root in seen.workspace.roots}
    folders |= {os.path.dirname(source.resolve(path)) for path in paths if path}
    return interrupted.with_side_files(source, folders)


def read(seen: Look) -> Reading:
    checkout, survey = seen.checkout, seen.survey
    reported = audit(survey)
    rows = findings.as_rows(reported, seen)
    apps = [_summary(seen, reader) for reader in survey.readers if reader.manifest_path]
    apps.sort(key=lambda app: app.manifest)
    texts = search.texts_of(seen)
    recaps = next((d for d in survey.documents.values() if d.kind is Kind.RECAPS), None)
    recap = next(reversed(whole_recaps(seen.mask(recaps.written_text))), None) if recaps else None
    times = [history.modified_at(document.file.stat) for document in survey.texts if document.file]

    checkout.recap = printable(recap.text[:_RECAP_WIDTH]) if recap else ""
    checkout.recap_at = recap.time if recap else None
    checkout.runtimes = "".join(f" {name} " for name in dict.fromkeys(r.runtime.id for r in survey.readers))
    checkout.set_budget(survey.fullest)
    checkout.changed_at = max(times, default=None)
    watched = {} if seen.mirror else stamps.worth_keeping(survey)
    checkout.stamps = {"layout": seen.mirror.digest} if seen.mirror else {"watched": len(watched)}
    checkout.indexed_by, checkout.problem = __version__, ""
    if not seen.mirror and checkout.is_git and seen.workspace.root:
        checkout.remote = git.remote_of(seen.disk, seen.workspace.root)
    return Reading(
        seen,
        reported,
        rows,
        apps,
        texts,
        secrets_in_history(survey),
        Watch(checkout=checkout, stamps=watched),
    )


def index(seen: Look) -> None:
    checkout = seen.checkout
    has_baseline = bool(checkout.indexed_by)
    reading = read(seen)
    risks = weighing.weigh(seen, reading.reported) if has_baseline else {}
    with transaction.atomic():
        if seen.mirror and not Mirror.objects.filter(pk=seen.mirror.pk, digest=seen.mirror.digest).exists():
            return  # A newer snapshot has arrived, and is indexed by the sync that brought it.
        history.record_survey(seen)
        if Checkout.objects.filter(pk=checkout.pk, indexed_by="").exists():
            inbox.take_baseline([checkout.pk])
        elif seen.workspace.root:
            inbox.take_workspace_baseline(checkout)
        deleted = checkout.files.filter(blob=None, revisions__blob=None, revisions__isnull=False)
        times = [checkout.changed_at, *deleted.values_list("revisions__at", flat=True)]
        checkout.changed_at = max(filter(None, times), default=None)
        checkout.save(update_fields=INDEX_FIELDS)
        stamps.watch([reading.watch])
        checkout.app_summaries.all().delete()
        AppSummary.objects.bulk_create(reading.apps)
        statuses.restate(checkout)
        findings.store(checkout, reading.findings)
        search.store(checkout, reading.texts)
        remember_secrets(checkout, reading.secrets)
        inbox.store(checkout, risks)


def _summary(seen: Look, reader: Reader) -> AppSummary:
    summary = AppSummary(
        checkout=seen.checkout,
        manifest=printable(seen.workspace.short(reader.manifest_path or "")),
        name=_public(seen, reader.name),
        runtime=reader.runtime.id,
        rejected=reader.error is not None,
    )
    if not isinstance(reader, App):
        return summary
    summary.digest = statuses.digest_of_app(seen, reader)
    memory = [candidate for candidate in reader.candidates if candidate.role is Role.MEMORY]
    loaded = [candidate.path for candidate in memory if candidate.loads]
    summary.loads = [
        printable(seen.workspace.name_of(os.path.normpath(path))) for path in dict.fromkeys(loaded)
    ]
    unknown = next((candidate for candidate in memory if candidate.fate is Fate.UNKNOWN), None)
    summary.unknown = (
        _public(seen, f"{seen.workspace.short(unknown.path)} {unknown.reason}") if unknown else ""
    )
    summary.setting = "sections"
    if reader.runtime is DIGITORN:
        summary.setting = _public(seen, reader.manifest.memory_setting.value) or '""'
    summary.set_budget(max((b for c in memory for b in c.budgets), key=lambda b: b.share, default=None))
    summary.outside_inputs = [_public(seen, name) for name in outside_inputs(reader.manifest)]
    tools = (t for path in loaded for t, _ in memory_writers(reader.manifest, path, reader.root.path or "/"))
    summary.writers = list(dict.fromkeys(tools))
    return summary


def _public(seen: Look, text: str) -> str:
    return printable(seen.mask(text))[:_RECAP_WIDTH]
