"""The two routes that `memoryhub sync` calls."""

from typing import cast

from django.http import HttpRequest
from ninja import Router
from ninja.errors import HttpError

from memoryhub.sync.messages import Offer, OfferAnswer, Upload, UploadAnswer
from projects.models import ApiToken, Machine
from projects.operations import machines
from projects.operations.machines import mirroring
from projects.people import access

router = Router(tags=["sync"])


def _machine(request: HttpRequest, name: str) -> Machine:
    return machines.spoken_for(cast(ApiToken, access.token_of(request)), name)


@router.post("/machines/{machine}/offer", response=OfferAnswer, url_name="offer")
def offer(request: HttpRequest, machine: str, sent: Offer) -> OfferAnswer:
    """Say what a machine has. The answer lists what the hub lacks, and the edits that wait."""
    return mirroring.answer_offer(_machine(request, machine), sent)


@router.post("/machines/{machine}/upload", response=UploadAnswer, url_name="upload")
def upload(request: HttpRequest, machine: str, sent: Upload) -> UploadAnswer:
    """Replace the hub's copy of one checkout, and say what became of its edits."""
    try:
        return mirroring.take_upload(_machine(request, machine), sent)
    except mirroring.BadUpload as error:
        raise HttpError(422, str(error)) from None
