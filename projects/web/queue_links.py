"""The way back to the clean-up queue, from the pages that it leads to."""

from urllib.parse import unquote

from django.urls import Resolver404, resolve


def queue_url(given: str) -> str:
    """An address of the queue, with its filters and page. Empty if `given` is any other."""
    try:
        route = resolve(unquote(given.partition("?")[0])).url_name
    except Resolver404:
        return ""
    return given if route in ("cleanup", "project-cleanup") and given.isprintable() else ""
