"""One way to page every list: `@paginate(Pages)` under the route's decorator."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Schema
from ninja.pagination import PaginationBase


class Pages(PaginationBase):
    class Input(Schema):
        limit: int = Field(100, ge=1, le=500)
        offset: int = Field(0, ge=0, le=10**9)

    class Output(Schema):
        items: list[Any]
        count: int = Field(description="Of all pages together.")
        next: str | None = Field(description="The path and query of the next page, if there is one.")

    def paginate_queryset(
        self, queryset: QuerySet[Any], pagination: Input, request: HttpRequest, **params: Any
    ) -> dict[str, Any]:
        count, end = self._items_count(queryset), pagination.offset + pagination.limit
        query = request.GET.copy()
        query["offset"] = str(end)
        path = request.get_full_path().partition("?")[0]
        following = f"{path}?{query.urlencode()}" if end < count else None
        return {"items": queryset[pagination.offset : end], "count": count, "next": following}
