"""How risky each unreviewed change is, found by comparing a checkout with itself as it was reviewed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memoryhub.audit.engine import audit
from memoryhub.audit.facts import Fact, new_facts, weight_of
from memoryhub.audit.finding import Finding as Reported
from memoryhub.audit.invisible import find_hidden
from memoryhub.files.paths import printable
from memoryhub.runtimes.survey import Document, Reach
from projects.checkouts.looking import Look
from projects.inbox.lines import line_changes, lines_of
from projects.inbox.stored_facts import to_store
from projects.models import Blob, Finding, InboxItem
from projects.models.history import digest_of
from projects.standards.recognising import only_follows_standards

_SHARP_SHARE = 50  # Per cent.
_SHARP_BYTES = 200  # Half of a two-line file is no alarm.


class Risk(NamedTuple):
    fingerprints: frozenset[str]
    hides_text: bool
    cut_line: int | None  # Only where all that follows is lost.
    pushed_lines: list[int]
    shrank_by: int
    reach: str
    editable: bool
    # Set where it only carries out a standard: the digest of that text, or empty for a file that is gone.
    approved: str | None = None
    facts: Sequence[Fact] = ()


def weigh(seen: Look, reported: Sequence[Reported]) -> dict[str, Risk]:
    """By the file's name. It surveys and audits again, so call it outside a transaction."""
    marks = dict(seen.checkout.files.values_list("name", "reviewed__blob"))
    now = _documents(seen)
    paths = {
        name: document.real_path
        for name, document in now.items()
        if document.file and digest_of(document.file.data) != marks.get(name)
    }
    for name, digest in marks.items():
        if (
            digest
            and name not in now
            and (path := seen.workspace.path_of(name))
            and not seen.is_present(path)
        ):
            paths[name] = path
    if not paths:
        return {}
    blobs = Blob.objects.in_bulk({marks[name] for name in paths if marks.get(name)})
    texts = {digest: blob.content for digest, blob in blobs.items()}
    reviewed = seen.with_drafts({path: texts.get(marks.get(name) or "") for name, path in paths.items()})
    then = _documents(reviewed)
    known = {finding.fingerprint for finding in audit(reviewed.survey)}
    new = {
        f.fingerprint: printable(seen.history_name(f.path)) for f in reported if f.fingerprint not in known
    }
    facts = _facts(seen, marks, then, now)
    # Deleting a topic gives the index a dead link. With one changed file, there is no doubt of the cause.
    return {
        name: _risk(
            seen.checkout.project_id,
            then.get(name),
            now.get(name),
            frozenset(fingerprint for fingerprint, place in new.items() if place == name or len(paths) == 1),
        )._replace(facts=facts.get(name, ()))
        for name in paths
    }


def _facts(
    seen: Look, marks: Mapping[str, str | None], then: Mapping[str, Document], now: Mapping[str, Document]
) -> dict[str, list[Fact]]:
    """Only reviewed text counts as said before, so one unread change cannot vouch for another."""
    before = {
        name: document.written_text
        for name, document in then.items()
        if document.file and digest_of(document.file.data) == marks.get(name)
    }
    found: dict[str, list[Fact]] = {}
    for fact in new_facts(before, {name: each.written_text for name, each in now.items()}, seen.mask):
        found.setdefault(fact.path, []).append(fact)
    return found


def _documents(seen: Look) -> dict[str, Document]:
    return {printable(seen.history_name(document.path)): document for document in seen.survey.own_texts}


def _risk(project_id: int, then: Document | None, now: Document | None, fingerprints: frozenset[str]) -> Risk:
    old, new = (lines_of(document.written_text) if document else [] for document in (then, now))
    edits = list(line_changes(old, new))
    added, removed = [edit.new for edit in edits if edit.new], [edit.old for edit in edits if edit.old]
    # A cap takes the end or the middle, so the first or the last changed line has the highest reach.
    changed = ((now, added), (then, removed))
    reaches = {d.reach_at(numbers[end]) for d, numbers in changed if d and numbers for end in (0, -1)}
    was_lost = Counter(old[number - 1] for number in _lost(then, old))
    pushed = []
    for number in _lost(now, new):
        was_lost[new[number - 1]] -= 1
        if was_lost[new[number - 1]] < 0:
            pushed.append(number)
    before, after = (len(document.written_text.encode()) if document else 0 for document in (then, now))
    shrank_by = 100 * (before - after) // before if before - after >= _SHARP_BYTES else 0
    latest, cut = now or then, now.cuts[0][1] if now and now.cuts else None
    is_harmless = not (fingerprints or pushed or any(each and each.encoding for each in (then, now)))
    texts = (each.text if each else None for each in (then, now))
    is_approved = is_harmless and only_follows_standards(project_id, *texts)
    return Risk(
        fingerprints,
        hides_text=any(find_hidden("".join(f"\n{new[number - 1]}" for number in added))),
        cut_line=cut.line if cut and not cut.resumes else None,
        pushed_lines=pushed,
        shrank_by=shrank_by if shrank_by >= _SHARP_SHARE else 0,
        reach=next((str(reach) for reach in Reach if reach in reaches), ""),
        editable=bool(latest and not latest.locked_reason and not (now and now.encoding)),
        approved=(digest_of(now.file.data) if now and now.file else "") if is_approved else None,
    )


def _lost(document: Document | None, lines: list[str]) -> list[int]:
    taken = document.cuts[0][1].lines if document and document.cuts else range(0)
    return [number for number in taken if number <= len(lines) and lines[number - 1].strip()]


def rank(item: InboxItem, risk: Risk, findings: Sequence[Finding]) -> None:
    """Put a risk on its item. `findings` are the checkout's open errors and warnings."""
    new = [finding for finding in findings if finding.fingerprint in risk.fingerprints]
    item.finding_ids = [finding.pk for finding in new]
    item.hides_text, item.cut_line, item.pushed_lines = risk.hides_text, risk.cut_line, risk.pushed_lines
    item.shrank_by, item.reach, item.editable = risk.shrank_by, risk.reach, risk.editable
    item.facts = to_store(risk.facts)
    counts = Counter(finding.severity for finding in new)
    # A decimal digit each, so that no amount of one outweighs the one before it.
    digits = (
        counts["error"],
        counts["warning"],
        risk.hides_text,
        weight_of(risk.facts),
        len(risk.pushed_lines),
        risk.shrank_by // 10,
        risk.reach == Reach.INJECTED,
    )
    item.rank = int("".join(str(min(int(digit), 9)) for digit in digits))
