"""Reading a review: its bundle, the audit of it, and what changed since the last approval."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice

from memoryhub.audit.engine import audit
from memoryhub.audit.facts import Fact, new_facts
from memoryhub.audit.finding import Severity
from memoryhub.audit.policy import Policy
from memoryhub.audit.secrets import find_secrets
from memoryhub.curation.bundles.bundle import Bundle
from memoryhub.curation.bundles.reading import Difference, differences, survey_of
from memoryhub.curation.bundles.sources import ROOT
from memoryhub.files.merge import changes
from memoryhub.files.text import as_written
from memoryhub.runtimes.prompt import Prompt, text_of
from memoryhub.runtimes.survey import Survey
from projects import findings
from projects.checkouts.masking import Masker
from projects.findings import waivers
from projects.models import Checkout, Finding, KnownSecret, Review
from projects.models.findings import OFF, RANKS
from projects.reviews import explaining

_DIFF_LINES = 2000
_TELLING_LINE = 16


def bundle_of(review: Review) -> Bundle:
    files = {file.path: file.blob.content for file in review.files.select_related("blob")}
    return Bundle.from_layout(review.layout, files)


def last_approved(checkout: Checkout, manifest: str, review: Review | None = None) -> Review | None:
    """What a review is compared with. Once it is approved itself, that is the approval before it."""
    approved = checkout.project.reviews.filter(manifest=manifest, state=Review.State.APPROVED)
    if review and review.state == Review.State.APPROVED:
        approved = approved.filter(approved_at__lt=review.approved_at)
    return approved.order_by("-approved_at").first()


class Reading:
    """A bundle as an admitted checkout's role may see it. The audit runs afresh, so no secret is copied."""

    def __init__(
        self,
        checkout: Checkout,
        bundle: Bundle,
        base: Review | None,
        *,
        comments: Iterable[str] = (),
        always_mask: bool = False,
        review: Review | None = None,
    ) -> None:
        self.checkout = checkout
        self.bundle = bundle
        self.base = base
        self._review = review
        self._comments = comments
        self._masks = always_mask or not checkout.can_edit

    @classmethod
    def of(cls, checkout: Checkout, review: Review) -> "Reading":
        base = last_approved(checkout, review.manifest, review)
        comments = review.notes.values_list("text", flat=True)
        return cls(checkout, bundle_of(review), base, comments=comments, review=review)

    @cached_property
    def model_change(self) -> str:
        """Where MemoryHub itself moved the app's digest, a sentence that says so."""
        outdated = explaining.outdated(self._review, self.bundle) if self._review else ""
        return outdated or explaining.model_change(self.checkout.project, self.bundle)

    @cached_property
    def _before(self) -> Bundle | None:
        return bundle_of(self.base) if self.base else None

    @cached_property
    def _survey(self) -> Survey:
        return survey_of(self.bundle, self.checkout.key)

    @cached_property
    def _masker(self) -> Masker:
        return Masker(self._secrets())

    def _secrets(self) -> Iterator[str]:
        """One that is given away in either bundle, a comment or the project's history is hidden in all."""
        surveys = [self._survey, *([survey_of(self._before, self.checkout.key)] if self._before else [])]
        texts = [as_written(data) for b in (self.bundle, self._before) if b for data in b.files.values()]
        texts += [text_of(p.whole) for survey in surveys for reader in survey.readers for p in reader.prompts]
        for text in (*texts, *self._comments):
            for secret in find_secrets(text):
                yield (value := text[secret.start : secret.end])
                # YAML indents, or escapes, a secret of several lines.
                yield from (line for line in value.splitlines() if len(line) >= _TELLING_LINE)
        known = KnownSecret.objects.filter(checkout__project=self.checkout.project_id)
        yield from known.order_by("-id").values_list("value", flat=True)

    @property
    def hide(self) -> Callable[[str], str]:
        return self._masker if self._masks else str

    def masked(self, text: str) -> str:
        """For every role."""
        return self._masker(text)

    @cached_property
    def differences(self) -> list[Difference]:
        return list(differences(self._before, self.bundle, self.hide))

    @cached_property
    def facts(self) -> list[Fact]:
        """About the lines that the last approved bundle lacks. They are masked for every role."""
        before, after = (
            {path: as_written(data) for path, data in bundle.files.items()} if bundle else {}
            for bundle in (self._before, self.bundle)
        )
        found = new_facts(before, after, self._masker, "the approved version does not name")
        hide = cache(self.hide)
        return [fact._replace(path=hide(fact.path)) for fact in found]

    @cached_property
    def findings(self) -> list[Finding]:
        """Under the project's policy and waivers, as rows that are never saved."""
        project = self.checkout.project_id
        # A bundle is frozen, so the calendar must not change what its review says.
        levels = findings.levels_for(project) | {"expired-entry": OFF}
        policy = Policy({rule: None if level == OFF else Severity(level) for rule, level in levels.items()})
        in_force = waivers.in_force(project)
        excerpt = findings.excerpts(self._survey, self._masker)  # Masked for every role, as in the audit.
        rows = []
        for reported in audit(self._survey):
            if (judged := policy.apply(reported)) is None:
                continue
            row = findings.as_row(reported, self._survey.workspace)
            row.checkout, row.severity = self.checkout, str(judged.severity)
            row.context = excerpt(reported)  # A false positive is bound to its line.
            row.waiver = waivers.covering(row, in_force)
            row.state = Finding.State.WAIVED if row.waiver else Finding.State.OPEN
            row.message, row.fix, row.decoded = (
                self.hide(text.replace(f"{ROOT}/", "")) for text in (row.message, row.fix, row.decoded)
            )
            row.name = self.hide(row.name)
            rows.append(row)
        return sorted(rows, key=lambda row: -RANKS[row.severity])

    @property
    def errors(self) -> list[Finding]:
        return [f for f in self.findings if f.severity == Severity.ERROR and f.state == Finding.State.OPEN]

    @cached_property
    def prompts(self) -> list[Prompt]:
        survey = self._survey
        if self._masks:  # Before any cap can split a secret.
            covered = {path: self._masker.cover(data) for path, data in self.bundle.files.items()}
            survey = survey_of(replace(self.bundle, files=covered), self.checkout.key)
        return [prompt for reader in survey.readers for prompt in reader.prompts]

    @property
    def diff_text(self) -> str:
        lines = (line for difference in self.differences for line in _unified(difference))
        shown = list(islice(lines, _DIFF_LINES))
        return "".join(f"{line}\n" for line in [*shown, *(["… and more."] if next(lines, None) else [])])


def _unified(difference: Difference) -> Iterator[str]:
    path, before, after = difference
    yield f"--- {'/dev/null' if before is None else path}"
    yield f"+++ {'/dev/null' if after is None else path}"
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    if old == new:
        yield "@@ The change is in a masked secret, the encoding or the last line break. @@"
    shift = 0
    for start, end, lines in changes(old, new):  # Not difflib, which can take quadratic time.
        yield f"@@ -{start + (end > start)},{end - start} +{start + shift + bool(lines)},{len(lines)} @@"
        yield from (f"-{line}" for line in old[start:end])
        yield from (f"+{line}" for line in lines)
        shift += len(lines) - (end - start)
