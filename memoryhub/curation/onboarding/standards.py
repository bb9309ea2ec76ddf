"""Adding the team's standards to the files that onboarding proposes."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from memoryhub.audit.hit import listing
from memoryhub.curation.onboarding.prospect import Prospect
from memoryhub.curation.standards import Drafts, Ground, Wording
from memoryhub.curation.standards.placing import place
from memoryhub.runtimes.alone import is_alone
from memoryhub.runtimes.survey import Survey


class Included(NamedTuple):
    files: dict[str, bytes]  # By real path.
    remarks: list[str]
    warnings: list[str]


def with_standards(prospect: Prospect, standards: Iterable[Wording]) -> Included:
    """Onboarding asks no questions, so it pushes no text past a cut, and deletes no file."""
    included = Included({}, [], [])
    for wording in standards:
        ground = Ground(partial(_survey, prospect.with_drafts(included.files)), wording.runtimes)
        placement = place(ground, wording)
        written = {ground.survey.source.resolve(path): data for path, _, data in placement.changes if data}
        included.files.update(written)
        if names := [prospect.workspace.short(path) for path in written]:
            included.remarks.append(f"The standard {wording.name} goes into {listing(names)}.")
        included.warnings.extend(
            f"{each.reader.name} will not load the standard {wording.name}. {each.detail}"
            for each in placement.unserved
        )
    return included


def _survey(prospect: Prospect, drafts: Drafts, counted: tuple[str, ...], start: str | None) -> Survey:
    survey = prospect.counting((*prospect.workspace.counted, *counted)).with_drafts(drafts).started_in(start)
    for document in survey.documents.values():
        if is_alone(survey.workspace) and survey.workspace.store_at(document.path):
            document.lock = "A repository has no store."
    return survey
