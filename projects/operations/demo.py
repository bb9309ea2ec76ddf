"""Loading the demo, with the decisions, the other machine and the git remote that a hub in use would have."""

import os
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from memoryhub.demo import Demo, laptop, later, server, write_demo
from memoryhub.demo import standards as team_standards
from memoryhub.demo.writing import HOME, WORK
from memoryhub.files.confined import Bounds
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.sync.messages import Offer, Upload
from memoryhub.sync.receipts import Receipts
from memoryhub.sync.session import Choice, Session
from memoryhub.sync.snapshot import Message
from projects import findings, reviews, standards
from projects.checkouts import folders
from projects.checkouts.history import Edit
from projects.checkouts.looking import Look
from projects.edits import editing
from projects.index.indexing import fresh_look
from projects.index.scanning import index_now
from projects.models import Checkout, Folder, Grant, Machine, Review, Role, Standard
from projects.models.hub import home_kind
from projects.operations import remotes, rollouts
from projects.operations.machines import mirroring
from projects.operations.remotes.refreshing import refresh
from projects.operations.rollouts import batch
from projects.people import accounts, activity
from projects.reviews.statuses import freeze_app

_WAIVER_DAYS = 30


def add_demo() -> None:
    demo = write_demo(str(settings.DATA_DIR / "demo"))
    folders.register(demo.workspaces, Folder.Kind.WORKSPACES)
    folders.register(demo.pizzapi_home, Folder.Kind.PIZZAPI_HOME)
    for area, home in demo.other_homes.items():
        folders.register(home, home_kind(STORE_KINDS[area]))
    if demo.is_new:
        index_now([demo.workspaces])  # The inbox shows only what is written after a project's first index.
        author, reviewer = _account("demo-author"), _account("demo-reviewer")
        _review_apps(demo, author, reviewer)
        _waive(demo, reviewer)
        _sync_laptop(demo, author)
        _propose(demo, author)
        _roll_out(demo, author)
        later.let_agents_write(demo)


def _account(name: str) -> User:
    """Nobody can sign in as it."""
    locked = {"is_active": False, "password": make_password(None)}
    return User.objects.get_or_create(username=name, defaults=locked)[0]


def _look(demo: Demo, project: str) -> Look:
    return fresh_look(Checkout.objects.filter(path=os.path.join(demo.workspaces, project)).latest("pk"))


def _review_apps(demo: Demo, author: User, reviewer: User) -> None:
    def requested(look: Look, manifest: str) -> Review:
        reader = look.app(manifest)
        assert reader
        return reviews.request_review(look.checkout, freeze_app(look, reader), author)

    for project in ("help-centre", "storefront"):  # An agent then changes the second, which drifts.
        look = _look(demo, project)
        reviews.approve(look.checkout, requested(look, "app.yaml"), reviewer, "I have read the whole prompt.")
    waiting = requested(_look(demo, "support-desk"), "apps/refunds/app.yaml")
    reviews.comment(waiting, author, "This goes live with next week's release.")


def _waive(demo: Demo, reviewer: User) -> None:
    checkout = _look(demo, "office-bots").checkout
    finding = checkout.findings.filter(severity="warning").earliest("rule", "name")
    last_day = timezone.localdate() + timedelta(days=_WAIVER_DAYS)
    findings.waive(finding, reviewer, "This app is retired at the end of the month.", last_day)
    activity.log(reviewer, "waived", finding.rule, checkout.project, finding.get_absolute_url())


def _sync_laptop(demo: Demo, owner: User) -> None:
    """A real sync, but for the network between its two sides."""
    details = {"owner": owner, "owner_name": owner.get_username()}
    machine, is_new = Machine.objects.get_or_create(name=laptop.NAME, defaults=details)
    if not is_new:
        return

    def post(route: str, body: dict[str, object]) -> dict[str, object]:
        answer: Message
        if route == "offer":
            answer = mirroring.answer_offer(machine, Offer.model_validate(body))
        else:
            answer = mirroring.take_upload(machine, Upload.model_validate(body))
        return answer.model_dump(mode="json")

    work, home = (os.path.join(demo.laptop, part) for part in (WORK, HOME))
    choice = Choice([work], [home], False, Receipts(os.path.join(demo.laptop, "receipts")), Bounds())
    Session(choice, lambda step, done, total: None).exchange(post)
    author = accounts.shell_account()  # The edit of any other disabled account would be withheld.
    index = editing.target(fresh_look(Checkout.objects.get(machine=machine.name)), "store/MEMORY.md")
    index.write((index.data or b"") + laptop.PENDING_ENTRY.encode(), index.data, Edit(author))


def _roll_out(demo: Demo, author: User) -> None:
    """One standard is rolled out, and another's plan waits to be applied."""
    own = Checkout.objects.filter(
        Q(path__startswith=f"{demo.workspaces}/")
        | Q(machine=laptop.NAME)
        | Q(origin__url=demo.repository_url)
    )
    for name, text, names, is_applied in team_standards.STANDARDS:
        if Standard.objects.filter(name=name).exists():  # It is the team's own.
            continue
        projects = [checkout.project for checkout in own if checkout.name in names]
        rollout = rollouts.plan(standards.save(name, text, (), projects, author))
        batch.finish(rollout.standard_id)
        if is_applied:
            rollouts.begin(rollout, accounts.shell_account())
            batch.finish(rollout.standard_id)
    team_standards.let_one_drift(demo)


def _propose(demo: Demo, author: User) -> None:
    remote = refresh(remotes.add(demo.repository_url, actor=activity.HUB).pk)
    if remote is None or not remote.commit:  # As without git. Its page says why.
        return
    file = editing.target(fresh_look(remote.checkout), "workspace/AGENTS.md")
    Grant.objects.create(project=remote.checkout.project, user=author, role=Role.EDITOR)
    account = User.objects.filter(pk=author.pk)
    account.update(is_active=True)  # The hub pushes no edit of a disabled account.
    try:
        file.write((file.data or b"") + server.PROPOSED_ENTRY.encode(), file.data, Edit(author))
        refresh(remote.pk)
    finally:
        account.update(is_active=author.is_active)
