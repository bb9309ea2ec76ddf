"""Reading the stores of a family of checkouts. All of their text is masked, for every role."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Q

from memoryhub.audit.secrets.masker import TextMasker
from memoryhub.curation.lessons.comparing import Files, Memory
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.workspace import Store
from projects.checkouts.folders import Registered, registered
from projects.checkouts.looking import OutOfReach, look
from projects.lessons.people import people_of
from projects.models import Checkout, Finding, KnownSecret, SearchText

_UNREAD_RULES = ("unreadable", "path-escape")


@dataclass
class Team:
    """The checkouts of one repository that one viewer may see."""

    checkouts: Sequence[Checkout]
    folders: Registered = field(default_factory=registered)

    @cached_property
    def people(self) -> dict[int, str]:
        return people_of(self.checkouts, self.folders)

    @cached_property
    def secrets(self) -> set[str]:
        """A password that one person's store gives away is one in the others' too."""
        known = KnownSecret.objects.filter(checkout__project__in={each.project_id for each in self.checkouts})
        return set(known.values_list("value", flat=True))

    @cached_property
    def masker(self) -> TextMasker:
        return TextMasker(self.secrets)

    @cached_property
    def memories(self) -> tuple[Memory, ...]:
        """Each store once, from the hub's index."""
        stores = [(each, store) for each in self.checkouts if each.is_readable for store in stores_of(each)]
        stored, found = self._stored_files(), {}
        for checkout, store in sorted(stores, key=lambda pair: bool(pair[1].owner)):
            if (place := (checkout.machine, store.path)) not in found:
                files = _borrowed(checkout, store) if store.owner else stored[checkout.pk, store.area]
                found[place] = Memory(checkout.pk, store.area, self.people[checkout.pk], self._masked(files))
        return tuple(memory for memory in found.values() if memory.files)

    @property
    def runtimes(self) -> set[str]:
        """The ids of those that any of them uses."""
        return {runtime for checkout in self.checkouts for runtime in checkout.runtimes.split()}

    def unread(self) -> Iterator[tuple[Checkout, str]]:
        """Each checkout that may hold more than was compared, with the reason."""
        findings = Finding.objects.filter(_in_stores(), checkout__in=self.checkouts, rule__in=_UNREAD_RULES)
        names = defaultdict(list)
        for pk, name in findings.exclude(state=Finding.State.CLOSED).values_list("checkout", "name"):
            names[pk].append(name)
        for checkout in self.checkouts:
            unchecked = [
                kind.runtime.name
                for kind in STORE_KINDS.values()
                if kind.runtime in checkout.unchecked_runtimes
            ]
            if not checkout.is_readable:
                yield checkout, "It cannot be reached, so it is left out."
            elif checkout.problem or not checkout.indexed_by:
                yield checkout, checkout.problem or "It has not been read yet."
            elif files := names.get(checkout.pk):
                yield checkout, f"These could not be read: {', '.join(sorted(set(files)))}."
            elif unchecked:
                yield checkout, f"Not checked: {', '.join(unchecked)}. {checkout.backend.unchecked_advice}"

    def _stored_files(self) -> dict[tuple[int, str], list[tuple[str, str]]]:
        rows = SearchText.objects.filter(_in_stores(), checkout__in=self.checkouts)
        files = defaultdict(list)
        for pk, name, text in rows.values_list("checkout", "name", "text"):
            area, _, relative = name.partition("/")
            files[pk, area].append((relative, text))
        return files

    def _masked(self, files: list[tuple[str, str]]) -> Files:
        """The index has masked only each project's own. A file that is named after a secret is left out."""
        if not self.secrets:
            return tuple(sorted(files))
        mask = self.masker.known_only
        return tuple(sorted((name, mask(text)) for name, text in files if mask(name) == name))


def stores_of(checkout: Checkout) -> list[Store]:
    """Without a store for all of a person's projects, whose entries may be about any of them."""
    stores = () if checkout.backend.why_no_stores else checkout.stores
    return [store for store in stores if store.area in STORE_KINDS and not store.is_common]


def _in_stores() -> Q:
    return Q(*(("name__startswith", area) for area in STORE_KINDS), _connector=Q.OR)


def _borrowed(checkout: Checkout, store: Store) -> list[tuple[str, str]]:
    """The index has these under their owner, which is not among the checkouts."""
    try:
        seen = look(checkout) if store.exists else None
    except OutOfReach:
        seen = None
    return [
        (seen.workspace.short(document.path), seen.mask(document.written_text))
        for document in (seen.survey.texts if seen else ())
        if seen and document.path.startswith(f"{store.path}/")
    ]
