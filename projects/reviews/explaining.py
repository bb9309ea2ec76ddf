"""What a digest alone does not tell: that MemoryHub's model moved it, or what it leaves uncovered."""

from contextlib import suppress

from memoryhub.audit.hit import listing
from memoryhub.curation.bundles.bundle import FORMER_MODEL, Bundle
from memoryhub.curation.bundles.freezing import CannotFreeze, formerly, refreeze
from memoryhub.curation.bundles.reading import unasked_tools
from projects.models import Project, Review

_CORRECTED = "MemoryHub's model of Digitorn's Go runtime was corrected after 0.1.0"


def model_change(project: Project, bundle: Bundle) -> str:
    """Why files that were approved under 0.1.0 have another digest now. Empty if that is not the case."""
    reviews = project.reviews.filter(manifest=bundle.manifest, state=Review.State.APPROVED)
    approved = reviews.filter(digest=bundle.former_digest).first() if bundle.former_digest else None
    if approved is None or approved.layout.get("model", FORMER_MODEL) != FORMER_MODEL:
        return ""
    cause = (
        "That review took it for a Python app. If it is one, say so on its page and with --runtime digitorn, "
        "and that approval stands."
        if approved.runtime == "digitorn"
        else "That review did not show all of the prompt as the Go runtime builds it."
    )
    return (
        f"MemoryHub's model changed, not the app's files: nothing that review {approved.pk} approved is "
        f"different. {_CORRECTED}, which gives this app another digest. {cause}"
    )


def outdated(review: Review, bundle: Bundle) -> str:
    """Why no checkout can have this review's digest any more. Empty if one can."""
    if bundle.model != FORMER_MODEL or review.erased or review.runtime == "digitorn":
        return ""
    with suppress(CannotFreeze):
        if refreeze(bundle).digest == review.digest:
            return ""
    if (then := formerly(bundle)) is None or then.digest != review.digest:
        return ""
    return (
        f"MemoryHub's model changed, not the app's files. {_CORRECTED}, and the files of this review no "
        "longer have its digest, so the gate does not pass on it. Request a new review."
    )


def uncovered(approved: Bundle, sent: Bundle) -> str:
    """Permissions can widen within one digest, since it covers only some of them."""
    if approved.model == FORMER_MODEL or (approved.exposure is None and sent.exposure is None):
        return ""
    before = unasked_tools(approved)
    added = [tool for tool in unasked_tools(sent) if tool not in before]
    return f"Since the approval, the app may also run {listing(added, 9)} unasked." if added else ""
