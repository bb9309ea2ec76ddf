"""Search. Only masked text is indexed, so every role gets the same lines."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from memoryhub.runtimes.survey import Reach
from projects.api.paging import Pages
from projects.api.projects import listed
from projects.index import search
from projects.models import SearchText
from projects.web.common import query

router = Router(tags=["search"])
_LINES_PER_FILE = 20
_LINE_WIDTH = 2000


class Hit(Schema):
    line: int
    text: str
    reach: Reach
    reason: str = Field(description="Why the line does, or does not, get to a model.")


class Match(Schema):
    project: str
    name: str
    hits: list[Hit]
    more: int = Field(description="Matching lines beyond those in `hits`.")


@dataclass(frozen=True)
class _Matches:
    """Sorted and paged by id alone, so that only one page's texts are loaded."""

    files: QuerySet[SearchText]
    terms: list[str]

    @cached_property
    def _ids(self) -> list[int]:
        return list(self.files.order_by("checkout__key", "name", "pk").values_list("pk", flat=True))

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, page: slice) -> list[Match]:
        ids = self._ids[page]
        rows = SearchText.objects.filter(pk__in=ids).select_related("checkout").defer("checkout__stamps")
        found = {row.pk: self._match(row) for row in rows.iterator(20)}
        return [found[pk] for pk in ids if pk in found]

    def _match(self, row: SearchText) -> Match:
        hits = search.hits_in(row, self.terms)
        shown = [
            Hit(line=hit.line, text=hit.text[:_LINE_WIDTH], reach=Reach(hit.reach), reason=hit.reason)
            for hit in hits[:_LINES_PER_FILE]
        ]
        return Match(project=row.checkout.ref, name=row.name, hits=shown, more=len(hits) - len(shown))


@router.get("/search", response=list[Match], url_name="search")
@paginate(Pages)
def search_memory(request: HttpRequest, q: str = "", project: str = "") -> _Matches:
    """The files that hold every word, and every phrase in quotes, of `q`."""
    terms = search.terms_in(query(request, "q"))
    return _Matches(search.matching(listed(request, project), terms), terms)
