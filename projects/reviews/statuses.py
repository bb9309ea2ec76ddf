"""Whether each app in the hub's own checkouts is what was approved. Lists read the answer from the index."""

from contextlib import suppress

from memoryhub.curation.bundles.bundle import TOP
from memoryhub.curation.bundles.freezing import Frozen, freeze
from memoryhub.files.errors import HubError
from memoryhub.files.paths import is_within
from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.digitorn.app import App
from projects import webhooks
from projects.checkouts.looking import Look
from projects.models import AppSummary, Checkout, Project, Review

Status = AppSummary.ReviewStatus
State = Review.State


def freeze_app(look: Look, reader: Reader) -> Frozen:
    """As the hub's own checkout has it. A workdir that lies elsewhere is placed as the app's reviews did."""
    look = look.unmasked or look
    workspace, source = look.workspace, look.survey.source
    root, manifest = workspace.root or "", workspace.short(reader.manifest_path or "")
    maps = {path: TOP for path in (root, workspace.agent_root) if path}
    own = reader.root.path if isinstance(reader, App) else None
    if own and is_within(real := source.resolve(own), root):
        with suppress(HubError):
            return freeze(source, root, manifest, maps, workspace.short(real), reader.runtime.id)
    reviews = Review.objects.filter(project=look.checkout.project_id, manifest=manifest)
    latest = reviews.filter(state=State.APPROVED).order_by("-approved_at").first() or reviews.first()
    return freeze(
        source, root, manifest, (latest.layout["maps"] if latest else {}) | maps, None, reader.runtime.id
    )


def digest_of_app(look: Look, reader: Reader) -> str:
    """Empty if the hub cannot tell what the app would be given."""
    try:
        return freeze_app(look, reader).digest
    except HubError:
        return ""


def status_of(digest: str, states: dict[str, str]) -> str:
    """`states` has the status of each of the app's reviews, by digest."""
    if not states:
        return Status.NEVER
    if not digest:
        return Status.UNKNOWN
    if digest in states:
        return Status(states[digest])
    if not {State.APPROVED, State.REVOKED, Status.UNCOMMITTED}.isdisjoint(states.values()):
        return Status.DRIFTED
    return Status.WAITING if State.WAITING in states.values() else Status.CHANGES_REQUESTED


def restate(checkout: Checkout) -> None:
    """Update each app's review status from stored digests."""
    states: dict[str, dict[str, str]] = {}
    reviews = Review.objects.filter(project=checkout.project_id)
    for review in reviews.only("manifest", "digest", "state", "uncommitted"):
        states.setdefault(review.manifest, {})[review.digest] = review.status
    for app in checkout.app_summaries.filter(manifest__in=states) if states else ():
        if (status := status_of(app.digest, states[app.manifest])) != app.review_status:
            app.review_status = status
            app.save(update_fields=["review_status"])
            if status in (Status.DRIFTED, Status.REVOKED):
                announce_drift(checkout.project, app.name, app.manifest, app.digest, app.get_absolute_url())


def announce_drift(project: Project, name: str, manifest: str, digest: str, path: str) -> None:
    text = f"The prompt of {name} ({manifest}) in {project.name} is not an approved one: {digest[:12]}."
    webhooks.announce("drift", text, project, path, f"{manifest}:{digest}")
