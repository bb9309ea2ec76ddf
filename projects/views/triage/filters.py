"""The filters in the audit's address. Lists, exports and bulk actions all read them here."""

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.http import urlencode

from projects.findings import groups
from projects.models import Finding, Waiver
from projects.models.findings import RANKS
from projects.people import access
from projects.web.common import query

NAMES = ("project", "state", "reach", "rule", "severity", "assignee", "cause")
SETTING = "setting"  # In a URL, the reach of a finding that has none.
STATES = {
    Finding.State.OPEN.value: "Open",
    Finding.State.WAIVED.value: "Waived or false positive",
    Waiver.Kind.WAIVER.value: "Waived until a date",
    Waiver.Kind.FALSE_POSITIVE.value: "False positive",
    Finding.State.OFF.value: "Off by policy",
    Finding.State.CLOSED.value: "Closed",
    "any": "Any state",
}


class Filters:
    def __init__(self, request: HttpRequest, **fixed: str) -> None:
        self.given = {name: value for name in NAMES if (value := query(request, name))} | fixed
        self.state = state if (state := self.given.get("state", "")) in STATES else Finding.State.OPEN.value
        self.checkouts = access.current_checkouts(request)
        self._request = request
        if project := self.given.get("project"):  # One asked for by its key shows even when it is archived.
            named = access.named(access.visible_checkouts(request), project)
            self.checkouts = named if named.exists() else self.checkouts.filter(key__icontains=project)
        self._kinds = {name: self.given[name] for name in ("rule", "reach", "cause") if name in self.given}
        if self._kinds.get("reach") == SETTING:
            self._kinds["reach"] = ""

    def findings(self, *, few: bool = False) -> QuerySet[Finding]:
        """With `few`, it is quickest for a small part of them, and otherwise for a pass over all."""
        who, few = self.given.get("assignee", ""), few or "cause" in self.given
        rows = Finding.objects.filter(groups.in_state(self.state), **self._kinds)
        if "project" in self.given:
            rows = rows.filter(access.within(self.checkouts) if few else Q(checkout__in=self.checkouts))
        elif who != "waiting":  # That has a narrower test of its own.
            rows = rows.filter(access.in_current(self._request, few=few))
        rows = rows.filter(
            groups.waiting(self._request, few=few) if who == "waiting" else self._assigned(who)
        )
        return rows.filter(rank=RANKS.get(self.given["severity"], -1)) if "severity" in self.given else rows

    def as_query(self) -> str:
        """For a link to a group, or from it."""
        return urlencode({name: value for name, value in self.given.items() if name != "cause"})

    def for_episodes(self) -> dict[str, str]:
        """Those that hold for a finding's past too."""
        only = {f"finding__{name}": value for name, value in self._kinds.items()}
        return only | ({"severity": self.given["severity"]} if "severity" in self.given else {})

    def _assigned(self, who: str) -> Q:
        if who in ("me", "nobody"):
            return Q(assignee=self._request.user.pk if who == "me" else None)
        if who.isascii() and who.isdecimal() and len(who) < 18:
            return Q(assignee=int(who))
        return Q(pk=0) if who else Q()
