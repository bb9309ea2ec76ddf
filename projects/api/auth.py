from typing import Any

from django.http import HttpRequest
from ninja.security import HttpBearer

from projects import reviews
from projects.models import ApiToken, Role
from projects.operations import machines
from projects.people import access, tokens


class Bearer(HttpBearer):
    """Leaves the request as `projects.people.access` expects it."""

    def __call__(self, request: HttpRequest) -> ApiToken:
        token: ApiToken | None = super().__call__(request)
        if token is None:
            raise tokens.Refused("Send an API token in the header 'Authorization: Bearer TOKEN'.")
        if request.method == "POST" and request.resolver_match:
            _admit_before_parsing(request, token, request.resolver_match.kwargs)
        return token

    def authenticate(self, request: HttpRequest, token: str) -> ApiToken:
        found = tokens.check(token.strip())
        request.user = found.user
        request.api_token = found  # type: ignore[attr-defined]
        return found


def _admit_before_parsing(request: HttpRequest, token: ApiToken, named: dict[str, Any]) -> None:
    """Whoever has no right to what the path names costs no parsing. Each route then asks for its own role."""
    if "machine" in named:
        machines.require_may_speak_for(token, named["machine"])
    elif "ref" in named:
        access.checkout_for(request, named["ref"], Role.VIEWER, for_gate=True)
    elif "number" in named:
        reviews.review_for(request, named["number"], Role.EDITOR)
