"""Calling a hub's API. The token goes to the given address and nowhere else."""

import http.client
import json
import os
import re
import urllib.error
import urllib.request
from typing import Any
from urllib.parse import urlsplit

import click

from memoryhub import __version__
from memoryhub.audit.visible import visible
from memoryhub.cli import Failure

_MAX_ANSWER = 32 * 1024 * 1024
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Refusal(Failure):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


class Hub:
    def __init__(self, url: str, timeout: float, scope: str = "gate") -> None:
        try:
            parts = urlsplit(url)
            is_plain = (
                parts.hostname and parts.port != 0 and not (parts.query or parts.fragment or parts.username)
            )
        except ValueError:
            is_plain = False
        if not is_plain or parts.scheme not in ("http", "https"):
            raise Failure("--hub takes the hub's address, such as https://hub.example.com.")
        self.url = url.rstrip("/")
        self._timeout = timeout
        self._not_found = " Check --project, and the token's roles." if scope == "gate" else " Check --hub."
        self._token = os.environ.get("MEMORYHUB_TOKEN", "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise Failure(
                f"Set MEMORYHUB_TOKEN to a token from `memoryhub token create USER --scope {scope}`."
            )
        if parts.scheme == "http" and parts.hostname not in _LOOPBACK:
            click.echo("Warning: over http, the token and the files travel in the clear.", err=True)
        # A proxy only tunnels https, but it would read a token sent over http.
        proxies = urllib.request.ProxyHandler(None if parts.scheme == "https" else {})
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)

    def post(self, route: str, body: dict[str, Any]) -> dict[str, Any]:
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "User-Agent": f"memoryhub/{__version__}",
        }
        try:
            request = urllib.request.Request(f"{self.url}/api/v1/{route}", json.dumps(body).encode(), headers)
            try:
                response = self._opener.open(request, timeout=self._timeout)
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                status, answer = response.status, _object_in(response.read(_MAX_ANSWER))
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = visible(str(getattr(error, "reason", error)))
            raise Failure(f"The hub at {self.url} cannot be reached: {cause}. Check --hub.") from None
        if 300 <= status < 400:
            raise Failure(
                f"{self.url} redirects, and the token does not follow. Give --hub the final address."
            )
        if answer is None:
            raise Failure(f"{self.url} does not answer as a hub does (HTTP {status}). Check --hub.")
        if status != 200:
            advice = {401: " Check MEMORYHUB_TOKEN.", 404: self._not_found}
            detail = visible(str(answer.get("detail", "")))
            raise Refusal(status, f"The hub refused (HTTP {status}): {detail}{advice.get(status, '')}")
        return answer


def _object_in(data: bytes) -> dict[str, Any] | None:
    try:
        answer = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, dict) else None
