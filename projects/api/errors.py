"""Every failure is JSON with one `detail` that names its cause."""

import logging

from django.core.exceptions import (
    PermissionDenied,
    RequestDataTooBig,
    SuspiciousOperation,
)
from django.db import OperationalError
from django.http import Http404, HttpRequest, JsonResponse
from ninja import Schema
from ninja.errors import HttpError, ValidationError

from memoryhub.audit.visible import clipped
from memoryhub.files.errors import HubError
from memoryhub.files.paths import printable
from projects.edits.editing import NoSuchFile
from projects.people import access, tokens

logger = logging.getLogger(__name__)
_LONGEST_DETAIL = 4000
_MOST_CAUSES = 10


class Error(Schema):
    detail: str


def failure(status: int, detail: str) -> JsonResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    detail = clipped(detail, _LONGEST_DETAIL)  # It may quote the request.
    return JsonResponse({"detail": printable(detail)}, status=status, headers=headers)


def answer(request: HttpRequest, error: Exception) -> JsonResponse:
    match error:
        case tokens.Refused():
            return failure(401, str(error))
        case PermissionDenied():
            return failure(403, f"{str(error) or 'This is not allowed.'}{_scope_note(request)}")
        case Http404() | NoSuchFile():
            return failure(404, str(error) or "There is no such thing.")
        case access.SharedKey():
            refs = ", ".join(checkout.ref for checkout in error.checkouts)
            return failure(409, f"Several checkouts share this key. Name one: {refs}.")
        case HubError():
            return failure(409, str(error))
        case HttpError():
            return failure(error.status_code, str(error))
        case ValidationError():
            shown = error.errors[:_MOST_CAUSES]
            causes = [
                f"{'.'.join(str(part)[:100] for part in each['loc'])}: {each['msg']}." for each in shown
            ]
            more = len(error.errors) - len(shown)
            return failure(422, " ".join([*causes, *([f"And {more:,} more."] if more else [])]))
        case RequestDataTooBig():
            return failure(413, "The request's body is over the size limit.")
        case SuspiciousOperation():
            return failure(400, str(error))
        case OperationalError():
            return failure(503, f"MemoryHub's database reports: {error}.")
    logger.error("%s %s failed.", request.method, printable(request.path), exc_info=error)
    return failure(500, "MemoryHub failed. Its log has the cause.")


def _scope_note(request: HttpRequest) -> str:
    token = access.token_of(request)
    return f" This token has the {token.scope} scope." if token and token.scope != token.Scope.FULL else ""
