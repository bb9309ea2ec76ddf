from collections.abc import Callable
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.models import AnonymousUser
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_cache_control, patch_vary_headers

from memoryhub.files.errors import HubError
from projects.edits.editing import NoSuchFile
from projects.people.access import SharedKey
from projects.web.errors import error_page
from projects.web.htmx import htmx_of
from projects.web.repeats import had_no_effect


def address_behind_proxy(request: HttpRequest) -> str:
    """The last address is the one that the proxy saw. Without it, one guesser would lock a user out."""
    try:
        return str(ip_address(request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()))
    except ValueError:
        return str(request.META.get("REMOTE_ADDR", ""))


def database_failure(request: HttpRequest, error: OperationalError) -> HttpResponse:
    request.user = AnonymousUser()  # The page must render without the database.
    cause = f"MemoryHub's {settings.DATABASE_LABEL} reports: {error}."
    return error_page(request, "The database cannot be used", cause, 503)


class SignInRequired(LoginRequiredMiddleware):
    def process_view(self, request: HttpRequest, *view: Any, **named: Any) -> Any:
        try:
            return super().process_view(request, *view, **named)
        except OperationalError as error:  # Reading the session is a request's first query.
            return database_failure(request, error)

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        # A redirect would put the sign-in page inside a fragment, or drop a posted draft.
        if htmx_of(request) or "text" in request.POST:
            return error_page(request, "You are signed out", "Sign in again in another tab, then retry.", 401)
        had_no_effect(request)
        return super().handle_no_permission(request, view_func)


class PlainErrors:
    """Answers expected failures with their cause, and keeps pages out of shared caches."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self._get_response(request)
        patch_cache_control(response, private=True, no_cache=True)
        patch_vary_headers(response, ["HX-Request"])
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, SharedKey):
            return render(request, "projects/choose.html", {"checkouts": error.checkouts})
        if isinstance(error, NoSuchFile):
            return error_page(request, "No such file", str(error), 404)
        if isinstance(error, HubError):
            return error_page(request, "That could not be done", str(error), 409)
        if isinstance(error, OperationalError):
            return database_failure(request, error)
        return None
