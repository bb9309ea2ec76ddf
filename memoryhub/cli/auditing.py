"""What `memoryhub audit` does once its options are read."""

import gc
import os
import sys
from dataclasses import replace
from pathlib import Path
from threading import Thread

import click

from memoryhub import config
from memoryhub.audit.baseline import dump_baseline, labels_of, parse_baseline
from memoryhub.audit.engine import unsearched
from memoryhub.audit.exclusion import unchecked_by_policy
from memoryhub.audit.finding import Finding, Severity
from memoryhub.audit.fleet import fleet_findings
from memoryhub.audit.policy_file import PolicyFile, matches, matches_manifest, parse_policy
from memoryhub.audit.reporters import as_csv, as_json, as_sarif, as_text
from memoryhub.audit.secrets import mask
from memoryhub.audit.sweep import sweep
from memoryhub.audit.visible import visible
from memoryhub.cli import Failure
from memoryhub.cli.common import homes_by_area, progress_bar, uses_colour, write_exactly
from memoryhub.files.confined import Bounds
from memoryhub.files.paths import is_within
from memoryhub.files.source import Disk
from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.discovery import discover
from memoryhub.runtimes.homes import HomesByArea
from memoryhub.runtimes.workspace import KEYED_AREA, Workspace

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}

Found = list[tuple[Workspace, Finding]]


def run(
    loading: Thread,
    paths: tuple[str, ...],
    style: str,
    fail_on: str,
    baseline: str | None,
    write_baseline: str | None,
    policy_path: str | None,
    pizzapi_homes: tuple[str, ...],
    allowed: tuple[str, ...],
    daemon_cwd: str | None,
    env: dict[str, str],
    counted: tuple[str, ...] = (),
) -> None:
    policies = parse_policy(policy_path, Path(policy_path).read_bytes()) if policy_path else PolicyFile()
    accepted = parse_baseline(baseline, Path(baseline).read_bytes()) if baseline else frozenset()
    bounds = config.bounds(config.data_dir(), allowed)
    workspaces, found, problems, excluded = _search_and_audit(
        loading, paths, homes_by_area(pizzapi_homes), bounds, Given(daemon_cwd, env), policies, counted
    )
    if not workspaces and not problems:
        _say(
            f"No workspace found in {', '.join(paths)}, so nothing was checked. A workspace is a git "
            "repository, or a folder with an agent's store, a file such as CLAUDE.md or GEMINI.md, "
            "a Digitorn manifest or a .digitorn.md."
        )
    for pattern in policies.projects:
        if not any(matches(pattern, workspace) for workspace in workspaces):
            _say(f"{policy_path}: no project here matches {pattern!r}.")
    for pattern in policies.runtimes:
        if not any(matches_manifest(pattern, w.root or "/", path) for w in workspaces for path in w.files):
            _say(f"{policy_path}: no manifest here matches {pattern!r}.")

    new = found
    if write_baseline:
        if problems:
            raise Failure(f"No baseline was written, since the audit is incomplete: {problems[0]}")
        labels = labels_of(workspaces, paths, os.path.realpath(write_baseline))
        Path(write_baseline).write_text(dump_baseline(found, labels), "utf-8")
        _say(f"Wrote the baseline {write_baseline}.")
    elif baseline:
        labels = labels_of(workspaces, paths, os.path.realpath(baseline))
        new = [(w, f) for w, f in found if accepted.isdisjoint((labels[w.key], each) for each in f.known_by)]
    findings = [finding for _, finding in new]

    if style == "text":
        known = len(found) - len(new)
        write_exactly(as_text(findings, len(workspaces), known, _paint, len(excluded)) if workspaces else "")
    elif style == "sarif":
        write_exactly(as_sarif(findings, _sarif_roots(paths, workspaces), problems))
    else:
        write_exactly(as_json(findings, problems, None, excluded) if style == "json" else as_csv(findings))
    if excluded and style != "text":
        _say(unchecked_by_policy(len(excluded)))
    for problem in problems:
        _say(f"Not searched: {problem}")
    if problems:
        raise Failure("The audit is incomplete.")
    if (
        fail_on != "never"
        and not write_baseline
        and any(f.severity.reaches(Severity(fail_on)) for f in findings)
    ):
        sys.exit(1)


def _search_and_audit(
    loading: Thread,
    paths: tuple[str, ...],
    homes: HomesByArea,
    bounds: Bounds,
    given: Given,
    policies: PolicyFile,
    counted: tuple[str, ...],
) -> tuple[list[Workspace], Found, list[str], list[str]]:
    """Also gives what could not be searched, and the paths that the policy excludes."""
    found: Found = []
    excluded: set[str] = set()
    with progress_bar() as report:
        discovery = discover(
            Disk(),
            paths,
            homes[KEYED_AREA],
            bounds,
            with_orphans=False,
            other_homes=homes,
            on_found=lambda count: report("Searching", count, None),
        )
        if counted:
            discovery.workspaces = [replace(each, counted=counted) for each in discovery.workspaces]
        problems = []
        for problem in discovery.problems:
            around = [w for w in discovery.workspaces if w.root and is_within(problem.path, w.root)]
            if not around:
                problems.append(visible(mask(str(problem))))
            # As a finding it can be accepted: a database's own folder may never be readable.
            elif finding := policies.policy_for(around[-1]).apply(unsearched(around[-1], problem)):
                found.append((around[-1], finding))
        # The other rules that compare stores need every workspace, and not only those under PATH.
        for workspace, shared in fleet_findings(Disk(), discovery.workspaces, only="shared-store"):
            if finding := policies.policy_for(workspace).apply(shared):
                found.append((workspace, finding))
        seen = set()
        loading.join()
        gc.freeze()  # Or each collection would touch, and so copy, the pages that workers share.
        with sweep(discovery.workspaces, bounds, given, policies) as outcomes:
            for done, (workspace, outcome) in enumerate(zip(discovery.workspaces, outcomes, strict=True)):
                report("Auditing", done, len(discovery.workspaces))
                if isinstance(outcome, str):
                    problems.append(outcome)
                    continue
                excluded |= outcome.excluded
                for finding in outcome:
                    # A workspace with a store in two homes is audited twice.
                    if (place := (finding.project, finding.path, finding.fingerprint)) not in seen:
                        seen.add(place)
                        found.append((workspace, finding))
    kept: Found = []
    for workspace, finding in sorted(found, key=lambda pair: (pair[0].root or "", pair[1].severity.rank)):
        if policies.exclusion_for(workspace).covers(workspace.name_of(finding.path)):
            excluded.add(finding.path)
        else:
            kept.append((workspace, finding))
    return discovery.workspaces, kept, problems, sorted(excluded)


def _sarif_roots(paths: tuple[str, ...], workspaces: list[Workspace]) -> list[str]:
    """Code scanning wants paths from the top of the checkout, though PATH may be a folder in it."""
    roots = [workspace.root for workspace in workspaces if workspace.root]
    tops = [min((root for root in roots if is_within(path, root)), key=len, default=path) for path in paths]
    homes = (store.home for workspace in workspaces for store in workspace.stores if store.exists)
    return [os.path.commonpath(tops), *homes]


def _paint(severity: Severity) -> str:
    return click.style(severity, fg=_COLOURS[severity], bold=True) if uses_colour() else str(severity)


def _say(text: str) -> None:
    click.echo(visible(text), err=True)
