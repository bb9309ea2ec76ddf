"""Numbering the changes to findings, so that an action can be limited to what a page has shown."""

import time

from projects.models import Finding


def latest() -> int:
    """Ask before reading findings. Whatever changes afterwards gets a higher number."""
    return Finding.objects.order_by("-edition").values_list("edition", flat=True).first() or 0


def new() -> int:
    """Call it in a transaction, since those take turns. The clock keeps it rising when rows are deleted."""
    return max(latest() + 1, time.time_ns() // 1000)
