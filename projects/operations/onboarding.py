"""Onboarding in the site. Nothing is registered or written before `apply`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet

from memoryhub.curation.onboarding import starters
from memoryhub.curation.onboarding.creating import create
from memoryhub.curation.onboarding.planning import Proposal
from memoryhub.curation.onboarding.prospect import Prospect, workspaces_in
from memoryhub.files import git
from memoryhub.files.errors import HubError
from memoryhub.files.git import addresses
from memoryhub.files.paths import is_within, printable
from memoryhub.files.source import Disk
from memoryhub.runtimes.adapter import Given
from projects.checkouts import folders, history
from projects.checkouts.folders import Registered
from projects.checkouts.looking import Look, look
from projects.edits import bases
from projects.index.indexing import fresh_look
from projects.models import App, Checkout, Folder, Project, Remote, Role, Starter
from projects.operations import scanner

_MOST_OFFERED = 500  # Projects to start from.


@dataclass(frozen=True)
class Found:
    path: str
    prospects: list[Prospect]
    problems: list[str]
    folders: Registered
    repository: Look | None = None  # Set for a git remote, where the files become a proposal.


def find(typed: str) -> Found:
    """`typed` is a folder, or the address of a repository that the hub follows."""
    if not typed.startswith(("/", "~")) and ":" in typed:
        return _find_repository(typed)
    path = folders.checked_path(typed, Folder.Kind.WORKSPACES)
    registered = folders.registered()
    discovery = registered.discover([path], with_orphans=False)
    problems = [str(problem) for problem in discovery.problems]
    given = _given_by_root()
    prospects = []
    for workspace in workspaces_in(
        [path], discovery, registered.homes[0], registered.agent_path, registered.other_homes
    ):
        root = workspace.root or ""
        if printable(root) != root:
            problems.append(f"{printable(root)} is left out, because its name is not UTF-8.")
            continue
        if not workspace.has_store:
            workspace = replace(workspace, home=registered.home_for(root))
        prospects.append(Prospect(workspace, registered.bounds, given.get(root, {})))
    return Found(path, prospects, problems, registered)


def _followed() -> QuerySet[Checkout]:
    return Checkout.objects.filter(origin__in=Remote.objects.followed())


def _find_repository(typed: str) -> Found:
    address = addresses.parse(typed)
    if (checkout := _followed().filter(remote=address.normalised).first()) is None:
        raise HubError("MemoryHub does not follow this repository. Add it under Repositories first.")
    checkout.role = Role.EDITOR  # Only admins onboard.
    seen = bases.for_editing(fresh_look(checkout))
    prospect = Prospect(seen.workspace, seen.folders.bounds, seen.given, source=seen.disk)
    return Found(address.url, [prospect], [], seen.folders, seen)


def remote_urls(found: Found) -> dict[str, str]:
    """By its root, the address under which each clone can be onboarded by a proposal instead."""
    urls = {} if found.repository else dict(_followed().values_list("remote", "origin__url"))
    clones = [each.root for each in found.prospects if urls and each.workspace.is_git]
    return {root: url for root in clones if (url := urls.get(git.remote_of(Disk(), root, with_folders=True)))}


def _given_by_root() -> dict[str, dict[str, Given]]:
    """What users have told the hub about the daemons of apps that it knows already."""
    given: dict[str, dict[str, Given]] = {}
    apps = App.objects.filter(project__checkouts__in=Checkout.objects.on_disk())
    for app in apps.annotate(root=F("project__checkouts__path")):
        given.setdefault(app.root, {})[os.path.join(app.root, app.manifest)] = app.given
    return given


def starter_options(checkouts: QuerySet[Checkout]) -> dict[str, list[tuple[str, str]]]:
    """Values for `starter_for` with their labels, by group."""
    with_memory = checkouts.filter(budget_used__gt=0).order_by("-changed_at")[:_MOST_OFFERED]
    return {
        "Built in": [(name, starter.name) for name, starter in starters.BUILT_IN.items()],
        "The team’s": [(f"team:{starter.pk}", starter.name) for starter in Starter.objects.all()],
        "Another project’s memory": [
            (f"project:{pk}", key) for key, pk in sorted(with_memory.values_list("key", "pk"))
        ],
    }


def starter_for(value: str, checkouts: QuerySet[Checkout]) -> starters.Starter:
    if value in starters.BUILT_IN:
        return starters.BUILT_IN[value]
    kind, _, number = value.partition(":")
    pk = int(number) if number.isascii() and number.isdigit() and len(number) < 10 else 0
    if kind == "team" and (own := Starter.objects.filter(pk=pk).first()):
        return starters.from_text(own.name, own.text)
    if kind == "project" and (checkout := checkouts.filter(pk=pk).first()):
        return starters.from_project(look(checkout).survey)
    raise HubError("That starter does not exist any more. Choose another.")


def preview_look(found: Found, proposal: Proposal) -> Look:
    """For drawing a proposal. Its checkout is not saved."""
    prospect = proposal.prospect
    checkout = Checkout(key=prospect.workspace.key)
    return Look(checkout, proposal.after, found.folders, prospect.given, prospect.source)


class Outcome(NamedTuple):
    proposal: Proposal
    checkout: Checkout | None
    refusal: str = ""


def apply(
    found: Found, proposals: Sequence[Proposal], shown: Mapping[str, str], author: User
) -> list[Outcome]:
    """`shown` holds the digest of each plan that the user saw, by project key."""
    outcomes = [_apply(found, proposal, shown, author) for proposal in proposals]
    if not found.repository and any(outcome.checkout for outcome in outcomes):
        scanner.request_scan()
    return outcomes


def _apply(found: Found, proposal: Proposal, shown: Mapping[str, str], author: User) -> Outcome:
    prospect = proposal.prospect
    if proposal.refusal:
        return Outcome(proposal, None, proposal.refusal)
    if shown.get(prospect.workspace.key) != proposal.plan.digest:
        return Outcome(
            proposal, None, "Its files or the starter changed after the preview. Preview it again."
        )
    if found.repository:
        return _propose(found.repository, proposal, author)
    if not any(is_within(found.path, folder) for folder in found.folders.workspaces):
        folders.register(found.path, Folder.Kind.WORKSPACES)
    checkout = _checkout_of(prospect)
    seen = Look(checkout, prospect.survey, found.folders, prospect.given, Disk())
    try:
        create(proposal, history.recorder(seen, history.Edit(author, note="onboarding")))
    except HubError as error:
        return Outcome(proposal, checkout, str(error))
    return Outcome(proposal, checkout)


def _propose(seen: Look, proposal: Proposal, author: User) -> Outcome:
    """All of its files or none, as one commit."""
    writer = seen.backend.writer(seen, history.Edit(author, note=proposal.plan.title))
    try:
        with transaction.atomic():
            for path, before, after in proposal.plan.changes:
                writer.save(path, after or b"", before)
    except HubError as error:
        return Outcome(proposal, seen.checkout, str(error))
    return Outcome(proposal, seen.checkout)


@transaction.atomic
def _checkout_of(prospect: Prospect) -> Checkout:
    """History needs one before the first write, and a scan finds a plain folder only after it."""
    workspace = prospect.workspace
    same_key = Checkout.objects.on_disk().filter(key=workspace.key)
    checkout = same_key.filter(home=workspace.home).first() or same_key.filter(has_store=False).first()
    checkout = checkout or Checkout(
        project=Project.objects.create(name=workspace.key.rpartition("-")[0][:300]),
        key=workspace.key,
        shares_key=same_key.exists(),
    )
    checkout.home, checkout.path, checkout.state = workspace.home, prospect.root, Checkout.State.ACTIVE
    checkout.is_git, checkout.found_files = workspace.is_git, list(workspace.files)
    checkout.set_stores(workspace.stores)
    checkout.save()
    checkout.mark_stale()
    return checkout
