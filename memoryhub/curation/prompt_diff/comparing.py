"""Comparing two versions of a repository."""

from collections.abc import Container, Sequence
from dataclasses import replace

from memoryhub.audit.exclusion import unchecked_by_policy
from memoryhub.audit.finding import Finding
from memoryhub.audit.hit import counted as number_of
from memoryhub.audit.policy_file import PolicyFile
from memoryhub.curation.prompt_diff.difference import Difference
from memoryhub.curation.prompt_diff.files import file_changes, unread_files
from memoryhub.curation.prompt_diff.findings import new_findings
from memoryhub.curation.prompt_diff.new_lines import facts_between
from memoryhub.curation.prompt_diff.prompts import compare_prompts
from memoryhub.curation.prompt_diff.showing import Showing
from memoryhub.curation.prompt_diff.side import Side
from memoryhub.files.source import Source

MOST_STARTS = 300  # Each costs a survey of both sides.
_NO_POLICIES = PolicyFile()


def compare(
    before: Source,
    after: Source,
    root: str,
    *,
    counted: Sequence[str] = (),
    policies: PolicyFile = _NO_POLICIES,
    accepted: Container[str] = (),
) -> Difference:
    """Each source shows the repository at `root`, and nothing around it. `accepted` has fingerprints."""
    sides = old, new = Side(before, root, counted, policies), Side(after, root, counted, policies)
    # A runtime that only one side uses counts on both, or nothing would show what it loses.
    runtimes = old.in_use | new.in_use
    folders = old.start_folders(runtimes) | new.start_folders(runtimes)
    starts = sorted(folders, key=lambda folder: (folder.count("/"), folder))
    for side in sides:
        side.survey_all(runtimes, sorted(starts[:MOST_STARTS]))
    showing = Showing(sides)
    prompts = compare_prompts(old, new, showing)
    unknowns = [*prompts.unknowns, *unread_files(new, showing)]
    if rest := starts[MOST_STARTS:]:
        example = showing.name(rest[0])
        unknowns.append(
            f"Sessions in {number_of(len(rest), 'more folder')}, such as {example}, are not compared."
        )
    findings, notes = _findings_and_notes(old, new, policies, accepted)
    readers = (reader for side in (new, old) for reader in side.surveys[root].readers)
    return Difference(
        prompts=tuple(prompts.changes),
        files=tuple(file_changes(old, new, prompts, showing)),
        findings=tuple(_shown(finding, showing) for finding in findings),
        unknowns=tuple(unknowns),
        notes=tuple(notes),
        compared=tuple(dict.fromkeys(showing.sentence(reader.name) for reader in readers)),
        facts=tuple(facts_between(old, new, showing)),
    )


def _findings_and_notes(
    old: Side, new: Side, policies: PolicyFile, accepted: Container[str]
) -> tuple[list[Finding], list[str]]:
    """The new findings to report, and what to say of the others."""
    workspace = new.audited.workspace
    exclusion = policies.exclusion_for(workspace)

    def is_excluded(finding: Finding) -> bool:
        return exclusion.covers(workspace.name_of(finding.path))

    found = new_findings(old.audited, new.audited, policies.policy_for(workspace), is_excluded)
    checked = [finding for finding in found if not is_excluded(finding)]
    reported = [finding for finding in checked if not any(each in accepted for each in finding.known_by)]
    notes = []
    if held := len(checked) - len(reported):
        notes.append(f"The baseline accepts {number_of(held, 'new finding')}.")
    if unchecked := exclusion.paths_in(new.audited) | {each.path for each in found if is_excluded(each)}:
        notes.append(unchecked_by_policy(len(unchecked)))
    return reported, notes


def _shown(finding: Finding, showing: Showing) -> Finding:
    return replace(
        finding,
        path=showing.name(finding.path),
        message=showing.sentence(finding.message),
        fix=showing.sentence(finding.fix),
        decoded=showing.sentence(finding.decoded),
        manifests=tuple(map(showing.name, finding.manifests)),
        secret=None,
        quote="",
    )
