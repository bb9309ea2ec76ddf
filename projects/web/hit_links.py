"""Opening a page at one line of a file, as a search hit's links do."""

from django.http import HttpRequest

from projects.web.common import query


def asked_line(request: HttpRequest) -> int:
    """0 if the address names none."""
    typed = query(request, "line")
    return int(typed) if typed.isdecimal() else 0
