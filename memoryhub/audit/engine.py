"""Running the rules on one project."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from memoryhub.audit.catalog import RULES
from memoryhub.audit.finding import Finding
from memoryhub.audit.fingerprints import fingerprints, former_fingerprints
from memoryhub.audit.hit import WHO, Hit, who
from memoryhub.audit.policy import Policy
from memoryhub.audit.rules import CHECKS, DECLARED
from memoryhub.audit.secrets import MASK, ScannerUnavailable, mask
from memoryhub.audit.visible import clipped, visible
from memoryhub.files.errors import Unreadable
from memoryhub.runtimes.survey import Reach, Survey
from memoryhub.runtimes.workspace import Workspace

MAX_PER_FILE = 100  # Findings of one rule. One more stands for the rest.
_MAX_TEXT = 1000
_QUOTE_LENGTH = 60
_NO_POLICY = Policy()


def audit(survey: Survey, policy: Policy = _NO_POLICY) -> list[Finding]:
    """Worst first. Raises `ScannerUnavailable`, and nothing because of what a file holds."""
    return audit_each([(survey, policy)])[0]


def audit_each(projects: Sequence[tuple[Survey, Policy]]) -> list[list[Finding]]:
    """Rule by rule, which is quicker than by project: a rule's code stays in the processor's cache."""
    hits = {rule: [_run(survey, rule) for survey, _ in projects] for rule in CHECKS}
    return [
        _findings(survey, policy, {rule: found[number] for rule, found in hits.items()})
        for number, (survey, policy) in enumerate(projects)
    ]


def _findings(survey: Survey, policy: Policy, hits: dict[str, list[Hit]]) -> list[Finding]:
    secrets = [hit.secret for hit in hits["secret"] if hit.secret]
    found = (
        policy.apply(finding)
        for rule, found in hits.items()
        if found
        for finding in findings_of(survey.workspace, rule, found, secrets, hits["secret"])
        if not survey.is_borrowed(finding.path)
    )
    return sorted(filter(None, found), key=lambda f: (f.severity.rank, f.path, f.line or 0, f.rule))


def unsearched(workspace: Workspace, folder: Unreadable) -> Finding:
    """For a folder of the workspace that discovery could not enter."""
    message = f"This folder {folder.reason}, so any manifest or memory in it is unchecked."
    fix = "Let the user who runs MemoryHub read it, or accept this finding in a baseline."
    hit = Hit(folder.path, None, message, fix, "unsearched")
    return next(findings_of(workspace, "unreadable", [hit]))


def locate(survey: Survey, finding: Finding) -> Hit | None:
    """Where a finding is now; None if it is gone."""
    return hits_of(survey, finding.rule).get(finding.fingerprint)


def hits_of(survey: Survey, rule: str) -> dict[str, Hit]:
    """By the fingerprint of the finding that each makes."""
    hits = _run(survey, rule) if rule in CHECKS else []
    return dict(zip(fingerprints(survey.workspace, rule, hits), hits, strict=True))


def findings_of(
    workspace: Workspace,
    rule: str,
    hits: Sequence[Hit],
    secrets: Sequence[str] = (),
    leaks: Sequence[Hit] = (),
) -> Iterator[Finding]:
    """`secrets` are the project's, and `leaks` the hits that say where they stand."""

    def hidden(text: str) -> str:
        # A password that one file gives away by its wording must not be quoted from another.
        for secret in secrets:
            text = text.replace(secret, MASK)
        return mask(text) if text else ""

    def safe(text: str) -> str:
        return clipped(visible(hidden(text)), _MAX_TEXT)

    formers = former_fingerprints(workspace, rule, hits, leaks)
    for hit, fingerprint, former in zip(hits, fingerprints(workspace, rule, hits), formers, strict=True):
        names = who(hit.readers)
        message = re.sub(rf"(?:^|(?<=\. )){WHO}", WHO.upper(), hit.message)
        message = message.replace(WHO.upper(), names[0].upper() + names[1:]).replace(WHO, names)
        yield Finding(
            rule=rule,
            severity=hit.severity or RULES[rule].severity,
            project=workspace.key,
            path=hit.path,
            line=hit.line,
            reach=hit.reach,
            message=safe(message),
            fix=safe(hit.fix),
            fingerprint=fingerprint,
            manifests=tuple(dict.fromkeys(r.manifest_path for r in hit.readers if r.manifest_path)),
            secret=hit.secret,
            decoded=safe(hit.decoded),
            repair=hit.repair,
            quote=hidden((hit.quote or hit.evidence).partition("\n")[0])[:_QUOTE_LENGTH] if hit.line else "",
            exposed=hit.exposed,
            former_fingerprints=former,
        )


def _run(survey: Survey, rule: str) -> list[Hit]:
    try:
        hits = list(islice(CHECKS[rule](survey), DECLARED.enough.get(rule)))
        return _capped(rule, _merged(rule, hits)) if hits else []
    except ScannerUnavailable:
        raise
    except Exception:
        return _capped(rule, _merged(rule, _piece_by_piece(survey, rule)))


def _piece_by_piece(survey: Survey, rule: str) -> Iterator[Hit]:
    """After a rule has failed: keep what it finds in the other files, and name the one at fault."""
    pieces = [(d.path, replace(survey, readers=[], documents={d.path: d})) for d in survey.texts]
    root = survey.workspace.root or survey.workspace.store
    pieces += [(r.manifest_path or root, replace(survey, readers=[r], documents={})) for r in survey.readers]
    failed = []
    for path, piece in pieces:
        try:
            yield from CHECKS[rule](piece)
        except ScannerUnavailable:
            raise
        except Exception:
            failed.append(path)
    for path in failed or [root]:
        # The exception is left out, since its text may quote a secret.
        message = f"The rule {rule} failed here, so this is not known to be healthy."
        yield Hit(path, None, message, "Check it by hand, and report the failure as a bug.", "failed")


def _rank(rule: str, hit: Hit) -> tuple[int, int]:
    return (hit.severity or RULES[rule].severity).rank, list(Reach).index(hit.reach or Reach.UNLOADED)


def _merged(rule: str, hits: Iterable[Hit]) -> list[Hit]:
    """One for each place, however many apps or agents share it. The worst speaks for all."""
    places: dict[tuple[object, ...], Hit] = {}
    for hit in hits:
        key = (hit.path, hit.line, hit.evidence, hit.secret)
        if first := places.get(key):
            readers = {id(reader): reader for reader in (*first.readers, *hit.readers)}
            worst = min(first, hit, key=lambda each: _rank(rule, each))
            # As for a path that one line names twice.
            is_one_repair = (first.repair, first.replacement) == (hit.repair, hit.replacement)
            spans = tuple(sorted({*first.spans, *hit.spans})) if is_one_repair else worst.spans
            hit = replace(worst, readers=tuple(readers.values()), spans=spans)
        places[key] = hit
    return sorted(places.values(), key=lambda hit: (hit.path, hit.line or 0))


def _capped(rule: str, hits: list[Hit]) -> list[Hit]:
    by_path: dict[str, list[Hit]] = {}
    for hit in hits:
        by_path.setdefault(hit.path, []).append(hit)
    kept = []
    for path, found in by_path.items():
        kept += found[:MAX_PER_FILE]
        if rest := found[MAX_PER_FILE:]:
            worst = min(rest, key=lambda hit: _rank(rule, hit))
            count = f"at least {len(rest):,}" if rule in DECLARED.enough else f"{len(rest):,}"
            message = f"This file has {count} more of these, from this line on."
            evidence = "\n".join(f"{hit.evidence}{hit.secret or ''}" for hit in rest)
            fix = "Fix the earlier ones, then audit again."
            kept.append(
                Hit(path, rest[0].line, message, fix, evidence, worst.reach, worst.readers, worst.severity)
            )
    return kept
