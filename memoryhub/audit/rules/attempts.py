"""The paths that readers try to open, as the rules on paths need them."""

import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from memoryhub.audit.hit import Hit
from memoryhub.files.errors import Problem
from memoryhub.files.paths import is_within
from memoryhub.files.text import unify_newlines
from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.prompt import Fate, Location, Role
from memoryhub.runtimes.survey import Reach, Survey


class Attempt(NamedTuple):
    """A runtime's try at opening a path."""

    reader: Reader
    path: str
    problem: Problem | None
    reason: str
    named_at: Location | None = None
    role: Role = Role.MEMORY
    reach: Reach = Reach.INJECTED
    is_import: bool = False


def attempts_of(survey: Survey) -> Iterator[Attempt]:
    for reader in survey.readers:
        for c in reader.candidates:
            if c.role not in (Role.INHERITED, Role.PERSONAL) and (c.problem or c.fate is not Fate.PASSED):
                reach = Reach.ON_DEMAND if c.fate is Fate.LATER else Reach.INJECTED
                yield Attempt(reader, c.path, c.problem, c.reason, c.named_at, c.role, reach, c.is_import)
        for path in reader.on_demand:
            if (document := survey.document_at(path)) and (error := document.error):
                yield Attempt(reader, path, error.problem, error.reason, reach=Reach.ON_DEMAND)
        if reader.error and reader.error.problem:
            reason = reader.error.reason.removeprefix("it ")
            yield Attempt(reader, reader.error.where.path, reader.error.problem, reason, role=Role.TEMPLATE)


def name_in(survey: Survey, path: str) -> str:
    """A path as it is said in this project, so that it is the same in another checkout."""
    if not os.path.isabs(path):
        return path
    root = survey.workspace.root
    return path.removeprefix(f"{root}/") if root and is_within(path, root) else survey.workspace.short(path)


def target_of(survey: Survey, path: str) -> str:
    """Where a path leads, which is not yet known under an unknown root."""
    return survey.source.resolve(path) if os.path.isabs(path) else path


def as_written(survey: Survey, attempt: Attempt) -> str:
    """For a fingerprint, which must not depend on the folders around the checkout."""
    name = name_in(survey, attempt.path)
    return attempt.reader.as_written(name) if os.path.isabs(name) else name


def hit_by_name(survey: Survey, attempt: Attempt, matches: Callable[[str], bool]) -> tuple[Hit, str] | None:
    """A hit without its words, at the setting or link that leads to a matching name; and that name."""
    name, target = name_in(survey, attempt.path), name_in(survey, target_of(survey, attempt.path))
    readers = (attempt.reader,)
    if matches(name) and attempt.named_at:
        hit = Hit(*attempt.named_at, "", "", as_written(survey, attempt), readers=readers)
    elif matches(target):
        hit, name = Hit(attempt.path, None, "", "", os.path.basename(target), attempt.reach, readers), target
    else:
        return None
    return replace(hit, exposed=_digest_of_text(survey, attempt.path)), name


def _digest_of_text(survey: Survey, path: str) -> str:
    """The same in a clone with other line endings. Empty for a file that is not read."""
    document = survey.document_at(path)
    text = unify_newlines(document.written_text) if document else ""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest() if text else ""
