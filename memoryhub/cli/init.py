"""Onboarding on the command line. It needs a database only to read a team's starter."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import click

from memoryhub import config
from memoryhub.audit.secrets import mask
from memoryhub.audit.visible import visible
from memoryhub.cli import Failure
from memoryhub.cli.common import FOLDER, all_homes, allowed_roots_option, pizzapi_homes_option, progress_bar
from memoryhub.curation.onboarding import starters
from memoryhub.curation.onboarding.creating import create
from memoryhub.curation.onboarding.places import Place
from memoryhub.curation.onboarding.planning import Choices, Proposal, propose
from memoryhub.curation.onboarding.prospect import Prospect, workspaces_in
from memoryhub.curation.onboarding.sections import Section
from memoryhub.files.confined import Bounds
from memoryhub.files.errors import HubError
from memoryhub.files.paths import is_within
from memoryhub.files.source import Disk
from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.discovery import discover
from memoryhub.runtimes.registry import RUNTIMES
from memoryhub.runtimes.survey import survey


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=FOLDER)
@click.option("--dry-run", is_flag=True, help="Show the plan, and write nothing.")
@click.option("--yes", "-y", is_flag=True, help="Write without asking.")
@click.option(
    "--runtime",
    "runtimes",
    type=click.Choice(list(RUNTIMES)),
    multiple=True,
    help="Only this runtime. Repeatable.",
)
@click.option("--app", "apps", metavar="ID", multiple=True, help="Of the apps, only this one. Repeatable.")
@click.option(
    "--starter", metavar="NAME", help=f"{' or '.join(starters.BUILT_IN)}, or one of the team's starters."
)
@click.option("--from-project", type=FOLDER, help="Start from the memory of the project in this folder.")
@click.option(
    "--bring",
    metavar="SECTION",
    multiple=True,
    help="Copy into an app's new memory: a section's id or title, a file's name, or all. Repeatable.",
)
@click.option("--no-facts", is_flag=True, help="Leave out the commands and layout that the repository shows.")
@pizzapi_homes_option
@allowed_roots_option
@click.option("--daemon-cwd", type=FOLDER, help="The folder where Digitorn's daemon is started.")
def command(
    paths: tuple[str, ...],
    dry_run: bool,
    yes: bool,
    runtimes: tuple[str, ...],
    apps: tuple[str, ...],
    starter: str | None,
    from_project: str | None,
    bring: tuple[str, ...],
    no_facts: bool,
    pizzapi_homes: tuple[str, ...],
    allowed: tuple[str, ...],
    daemon_cwd: str | None,
) -> None:
    """Create the memory that each project under PATH lacks. Nothing is overwritten.

    Exits 2 if a project is refused; the others are still onboarded.
    """
    if starter is not None and from_project:
        raise click.UsageError("Give --starter or --from-project, not both.")
    homes, bounds = all_homes(pizzapi_homes), config.bounds(config.data_dir(), allowed)
    first_text = _from_project(from_project, homes, bounds) if from_project else _named(starter)
    choices = Choices(first_text, runtimes or tuple(RUNTIMES), with_facts=not no_facts)
    found = discover(Disk(), paths, homes, bounds, with_orphans=False)
    for problem in found.problems:
        _say(f"Not searched: {problem}", err=True)
    prospects = [
        Prospect(workspace, bounds, dict.fromkeys(workspace.files, Given(daemon_cwd)))
        for workspace in workspaces_in(paths, found, homes[0])
    ]
    if not prospects:
        raise Failure(f"There is nothing to onboard in {', '.join(paths)}.")
    _require_known(prospects, apps, bring)
    proposals = []
    with progress_bar() as report:
        for done, prospect in enumerate(prospects):
            report("Planning", done, len(prospects))
            proposals.append(propose(prospect, _narrowed(choices, prospect, apps, bring)))
    for proposal in proposals:
        _show(proposal, with_prompts=dry_run or not yes, with_offer=not bring)
    refused = [f"{each.prospect.root}: {each.refusal}" for each in proposals if each.refusal]
    ready = [proposal for proposal in proposals if proposal.plan.changes]
    if not ready:
        _say("Nothing to create.")
    elif dry_run:
        _say(f"Would create {_amount(ready)}. Nothing was written.")
    else:
        if not yes:
            _confirm(ready)
        refused += _write(ready)
    if refused:
        raise Failure("\n  ".join(["Refused:", *(visible(mask(line)) for line in refused)]))


def _named(name: str | None) -> starters.Starter:
    if name is None or name in starters.BUILT_IN:
        return starters.BUILT_IN[name or starters.DEFAULT]
    from memoryhub.cli.database import database

    with database():
        from projects.models import Starter

        texts = dict(Starter.objects.values_list("name", "text"))
    if name not in texts:
        raise Failure(
            f"No starter is named {name!r}. Choose from: {', '.join([*starters.BUILT_IN, *texts])}."
        )
    return starters.from_text(name, texts[name])


def _from_project(folder: str, homes: list[str], bounds: Bounds) -> starters.Starter:
    found = discover(Disk(), [folder], homes, bounds, with_orphans=False).workspaces
    around = [workspace for workspace in found if workspace.root and is_within(folder, workspace.root)]
    if not around:
        raise Failure(f"{folder} is not a project with memory to start from.")
    return starters.from_project(survey(Disk(), around[-1], bounds))


def _is_app(prospect: Prospect, place: Place, name: str) -> bool:
    path = place.manifest_path
    return path is not None and name in (place.name, path, prospect.workspace.short(path))


def _is_section(section: Section, name: str) -> bool:
    return name in ("all", section.id, section.file) or name.casefold() == section.title.casefold()


def _require_known(prospects: list[Prospect], apps: Sequence[str], bring: Sequence[str]) -> None:
    for name in apps:
        if not any(_is_app(prospect, place, name) for prospect in prospects for place in prospect.places):
            raise Failure(f"No app here has the id or manifest {name!r}.")
    for name in bring:
        if name != "all" and not any(_is_section(s, name) for each in prospects for s in each.sections):
            raise Failure(f"No section here matches {name!r}. --dry-run without --bring lists them.")


def _narrowed(choices: Choices, prospect: Prospect, apps: Sequence[str], bring: Sequence[str]) -> Choices:
    manifests = [
        p.manifest_path or "" for name in apps for p in prospect.places if _is_app(prospect, p, name)
    ]
    sections = [section.id for name in bring for section in prospect.sections if _is_section(section, name)]
    return replace(choices, manifests=manifests if apps else None, sections=sections)


def _show(proposal: Proposal, *, with_prompts: bool, with_offer: bool) -> None:
    prospect, short = proposal.prospect, proposal.prospect.workspace.short
    _say(f"{prospect.root} ({prospect.workspace.key})")
    if proposal.refusal:
        _say(f"  refused  {proposal.refusal}")
    for change in proposal.plan.changes:
        _say(f"  create   {change.path} ({len(change.after or b''):,} bytes)")
    for remark in proposal.remarks:
        _say(f"  keep     {remark}")
    for warning in proposal.plan.warnings:
        _say(f"  warning  {warning}")
    if any(reader.manifest_path for reader in proposal.readers):
        for problem in prospect.offer[1]:
            _say(f"  warning  {problem}")
        for section in prospect.sections if with_offer else ():
            _say(f"  offer    --bring {section.id!r} ({len(section.text):,} characters)")
    for finding in proposal.findings:
        where = short(finding.path) + (f":{finding.line}" if finding.line else "")
        _say(f"  audit    {finding.severity} {finding.rule} at {where}: {finding.message}")
    if not (proposal.findings or proposal.refusal):
        _say("  audit    no findings")
    for reader in proposal.readers if with_prompts else ():
        for prompt in reader.prompts:
            who = f"{reader.name}, agent {prompt.agent}" if prompt.agent else reader.name
            _say(f"  prompt   {who}{'' if prompt.exact else ' (not exact)'}")
            for line in mask(prompt.text).split("\n"):
                _say(f"    | {line}".rstrip(" "))
    _say("")


def _amount(proposals: list[Proposal]) -> str:
    files, projects = sum(len(proposal.plan.changes) for proposal in proposals), len(proposals)
    return f"{files} file{'s' * (files != 1)} in {projects} project{'s' * (projects != 1)}"


def _confirm(ready: list[Proposal]) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise Failure("Nothing was written. Pass --yes to create these files, or --dry-run only to look.")
    if not click.confirm(f"Create {_amount(ready)}?", err=True):
        _say("Nothing was written.")
        sys.exit(1)


def _write(ready: list[Proposal]) -> list[str]:
    done, refused = [], []
    for proposal in ready:
        try:
            create(proposal)
            done.append(proposal)
        except HubError as error:
            refused.append(f"{proposal.prospect.root}: {error}")
    _say(f"Created {_amount(done)}.")
    if any(reader.manifest_path for proposal in done for reader in proposal.readers):
        _say("Commit the apps' new files to share them.")
    return refused


def _say(text: str, *, err: bool = False) -> None:
    click.echo(visible(text), err=err)
