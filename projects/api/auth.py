from django.http import HttpRequest
from ninja.security import HttpBearer

from projects.models import ApiToken
from projects.people import tokens


class Bearer(HttpBearer):
    """Leaves the request as `projects.people.access` expects it."""

    def __call__(self, request: HttpRequest) -> ApiToken:
        token: ApiToken | None = super().__call__(request)
        if token is None:
            raise tokens.Refused("Send an API token in the header 'Authorization: Bearer TOKEN'.")
        return token

    def authenticate(self, request: HttpRequest, token: str) -> ApiToken:
        found = tokens.check(token.strip())
        request.user = found.user
        request.api_token = found  # type: ignore[attr-defined]
        return found
