"""Deploy reviews, and the two routes that `memoryhub gate` calls."""

from datetime import datetime
from typing import Any, Literal

from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from ninja import Field, Router, Schema
from ninja.errors import HttpError
from ninja.pagination import paginate

from memoryhub.audit.finding import Severity
from memoryhub.audit.secrets import mask
from memoryhub.curation.bundles.bundle import BadBundle, Bundle
from memoryhub.curation.bundles.freezing import CannotFreeze, Frozen, refreeze
from projects import models, reviews
from projects.api.paging import Pages
from projects.api.projects import listed
from projects.models import Checkout, Role
from projects.people import access
from projects.reviews import statuses
from projects.reviews.explaining import uncovered
from projects.reviews.reading import Reading, bundle_of, last_approved

router = Router(tags=["reviews"])

_MODEL_CHANGE = "Says so if a correction to MemoryHub, and no change to the app, moved an approved digest."


class Review(Schema):
    id: int
    project: str = Field(description="Its key.")
    manifest: str
    name: str = Field(description="The app's id.")
    runtime: str
    digest: str
    state: models.Review.State
    requester_name: str
    requested_at: datetime
    commit: str
    commit_author: str
    approver_name: str
    approved_at: datetime | None
    url: str

    @staticmethod
    def resolve_project(review: Any) -> str:
        return str(review.key)

    @staticmethod
    def resolve_url(review: models.Review) -> str:
        return review.get_absolute_url()


class BundleFinding(Schema):
    rule: str
    severity: Severity
    state: Literal["open", "waived"]
    name: str
    line: int | None
    message: str
    fingerprint: str


class LineFact(Schema):
    path: str
    line: int
    kind: str
    sentence: str


class ReviewNote(Schema):
    kind: models.ReviewNote.Kind
    author_name: str
    text: str
    at: datetime


class ReviewDetail(Review):
    base_id: int | None = Field(description="The approved review that `diff` starts from.")
    diff: str
    findings: list[BundleFinding]
    facts: list[LineFact] = Field(
        [], description="About the new lines, weightiest first. A line without one can still be harmful."
    )
    conversation: list[ReviewNote]
    obstacle: str = Field(description="Why nobody can approve it; empty if a reviewer can.")
    model_change: str = Field("", description=_MODEL_CHANGE)


class Remark(Schema):
    text: str = Field("", max_length=reviews.MAX_COMMENT)


class Submission(Schema):
    bundle: dict[str, Any] = Field(description="In the format that docs/gating.md describes.")
    commit: str = Field("", pattern=r"^[0-9a-f]{0,64}$")
    author: str = Field("", max_length=300, description="Of the commit, as `Name <address>`.")


class Verdict(Schema):
    status: Literal["approved", "waiting", "changes-requested", "revoked", "drifted", "never-reviewed"]
    digest: str = Field(description="As the hub computes it.")
    review_id: int | None
    url: str | None
    diff: str = Field(description="From the last approved version, if this is not one. Always masked.")
    errors: list[BundleFinding] = Field(description="Those that would block an approval.")
    model_change: str = Field("", description=_MODEL_CHANGE)
    uncovered: str = Field("", description="For an approved digest, permissions that have widened since.")


def _detail(checkout: Checkout, review: Any) -> models.Review:
    reading = Reading.of(checkout, review)
    review.base_id, review.diff = reading.base and reading.base.pk, reading.diff_text
    review.findings, review.obstacle = reading.findings, reviews.obstacle(review, reading)
    review.model_change, review.facts = reading.model_change, reading.facts
    review.conversation = list(review.notes.all())
    for note in review.conversation:
        note.text = reading.hide(note.text)
    return review  # type: ignore[no-any-return]


@router.get("/reviews", response=list[Review], url_name="reviews")
@paginate(Pages)
def list_reviews(
    request: HttpRequest, project: str = "", state: models.Review.State | None = None
) -> QuerySet[models.Review]:
    """Newest first."""
    rows = reviews.visible(request).filter(project__in=listed(request, project).values("project"))
    return (rows.filter(state=state) if state else rows).defer("layout")


@router.get("/reviews/{int:number}", response=ReviewDetail, url_name="review")
def get_review(request: HttpRequest, number: int) -> models.Review:
    """Below the editor role, secrets are masked."""
    return _detail(*reviews.review_for(request, number, Role.VIEWER))


@router.post("/reviews/{int:number}/approve", response=Review, url_name="approve-review")
def approve_review(request: HttpRequest, number: int, remark: Remark | None = None) -> models.Review:
    """403 for its requester or its commit's author, and 409 while it has an unwaived error."""
    checkout, review = reviews.review_for(request, number, Role.REVIEWER)
    reviews.approve(checkout, review, access.user_of(request), remark.text if remark else "")
    return review


@router.post("/reviews/{int:number}/request-changes", response=Review, url_name="request-changes")
def request_changes(request: HttpRequest, number: int, remark: Remark | None = None) -> models.Review:
    _, review = reviews.review_for(request, number, Role.REVIEWER)
    reviews.request_changes(review, access.user_of(request), remark.text if remark else "")
    return review


@router.post("/reviews/{int:number}/revoke", response=Review, url_name="revoke-review")
def revoke_review(request: HttpRequest, number: int, remark: Remark | None = None) -> models.Review:
    _, review = reviews.review_for(request, number, Role.REVIEWER)
    reviews.revoke(review, access.user_of(request), remark.text if remark else "")
    return review


@router.post("/reviews/{int:number}/comments", response=Review, url_name="comment-review")
def comment_on_review(request: HttpRequest, number: int, remark: Remark) -> models.Review:
    _, review = reviews.review_for(request, number, Role.EDITOR)
    reviews.comment(review, access.user_of(request), remark.text)
    return review


@router.post("/projects/{ref}/gate", response=Verdict, url_name="gate")
def check_deploy(request: HttpRequest, ref: str, sent: Submission) -> dict[str, Any]:
    """Whether this bundle is approved for its app. The bundle is not stored."""
    checkout = access.checkout_for(request, ref, Role.VIEWER, for_gate=True)
    frozen = _frozen(checkout, sent)
    verdict = _verdict(checkout, frozen)
    if verdict["status"] == "drifted" and checkout.can_edit:  # A viewer makes the hub say nothing.
        path = f"{reverse('reviews')}?q={checkout.key}"
        name, manifest = mask(frozen.app_id), frozen.bundle.manifest
        statuses.announce_drift(checkout.project, name, manifest, frozen.digest, path)
    return verdict


@router.post("/projects/{ref}/reviews", response=Verdict, url_name="request-review")
def request_review(request: HttpRequest, ref: str, sent: Submission) -> dict[str, Any]:
    """Open a review of this bundle, unless its digest has one, and answer as the gate does."""
    checkout = access.checkout_for(request, ref, Role.EDITOR, for_gate=True)
    frozen = _frozen(checkout, sent)
    reviews.request_review(checkout, frozen, access.user_of(request), sent.commit, sent.author)
    return _verdict(checkout, frozen)


def _frozen(checkout: Checkout, sent: Submission) -> Frozen:
    try:
        frozen = refreeze(Bundle.from_json(sent.bundle))
    except (BadBundle, CannotFreeze) as error:
        raise HttpError(422, str(error)) from None
    app = checkout.project.apps.filter(manifest=frozen.bundle.manifest).first()
    if app and app.runtime not in ("", frozen.runtime):
        raise HttpError(
            422,
            f"The app's page gives its runtime as {app.runtime}, but this bundle is for {frozen.runtime}. "
            f"Run the gate with --runtime {app.runtime}, or correct the page.",
        )
    return frozen


def _verdict(checkout: Checkout, frozen: Frozen) -> dict[str, Any]:
    of_app = checkout.project.reviews.filter(manifest=frozen.bundle.manifest)
    review = of_app.filter(digest=frozen.digest).first()
    unreviewed = "drifted" if of_app.exclude(approved_at=None).exists() else "never-reviewed"
    verdict = {
        "status": review.state if review else unreviewed,
        "digest": frozen.digest,
        "review_id": review and review.pk,
        "url": review and review.get_absolute_url(),
    }
    if review and review.state == models.Review.State.APPROVED:
        return verdict | {"diff": "", "errors": [], "uncovered": uncovered(bundle_of(review), frozen.bundle)}
    base = last_approved(checkout, frozen.bundle.manifest)
    comments = review.notes.values_list("text", flat=True) if review else ()
    reading = Reading(checkout, frozen.bundle, base, comments=comments, always_mask=True)
    errors = [*reading.errors, *([_erasure(review)] if review and review.erased else [])]
    verdict["model_change"] = reading.model_change
    return verdict | {"diff": reading.diff_text if base else "", "errors": errors}


def _erasure(review: models.Review) -> BundleFinding:
    """It blocks approval even where the secret is waived, or is one that the audit does not find."""
    return BundleFinding(
        rule="secret",
        severity=Severity.ERROR,
        state="open",
        name=f"workspace/{review.manifest}",
        line=None,
        message=reviews.ERASED_OBSTACLE,
        fingerprint="",
    )
