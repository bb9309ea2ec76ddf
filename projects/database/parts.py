"""Paging through several queries as one list, where sorting all their rows together would be slow."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet


class Parts:
    """The ids of each ordered query in turn, for a paginator. Each comes with its number of rows."""

    def __init__(self, parts: Iterable[tuple[QuerySet[Any], int]]) -> None:
        self._parts = list(parts)

    def __len__(self) -> int:
        return sum(count for _, count in self._parts)

    def __getitem__(self, wanted: slice) -> list[int]:
        start, stop, ids = wanted.start, wanted.stop, list[int]()
        for rows, count in self._parts:
            if max(start, 0) < min(stop, count):
                ids += rows.values_list("pk", flat=True)[max(start, 0) : min(stop, count)]
            start, stop = start - count, stop - count
        return ids
