from django.http import HttpRequest
from django.urls import ResolverMatch
from ninja.security import HttpBearer

from projects import reviews
from projects.models import ApiToken, Role
from projects.operations import machines
from projects.people import access, tokens

_ROLES_TO_POST = {"gate": Role.VIEWER, "request-review": Role.EDITOR, "comment-review": Role.EDITOR}


class Bearer(HttpBearer):
    """Leaves the request as `projects.people.access` expects it."""

    def __call__(self, request: HttpRequest) -> ApiToken:
        token: ApiToken | None = super().__call__(request)
        if token is None:
            raise tokens.Refused("Send an API token in the header 'Authorization: Bearer TOKEN'.")
        if request.method == "POST" and request.resolver_match:
            _admit_before_parsing(request, token, request.resolver_match)
        return token

    def authenticate(self, request: HttpRequest, token: str) -> ApiToken:
        found = tokens.check(token.strip())
        request.user = found.user
        request.api_token = found  # type: ignore[attr-defined]
        return found


def _admit_before_parsing(request: HttpRequest, token: ApiToken, route: ResolverMatch) -> None:
    """A caller without the right costs no parsing. The route itself checks again, with the body."""
    named, need = route.kwargs, _ROLES_TO_POST.get(route.url_name or "", Role.REVIEWER)
    if "machine" in named:
        machines.require_may_speak_for(token, named["machine"])
    elif "ref" in named:
        access.checkout_for(request, named["ref"], need, for_gate=True)
    elif "number" in named:
        reviews.review_for(request, named["number"], need)
