"""Files of agents that MemoryHub does not model, where it could not read them."""

import os
from collections.abc import Iterator

from memoryhub.audit.declaring import widens
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import Hit
from memoryhub.audit.rules.attempts import name_in
from memoryhub.audit.rules.paths import BLOCKS_US, HOW_TO_READ, sensitive_file_loaded, unreadable
from memoryhub.files.errors import Problem, Unreadable
from memoryhub.runtimes.survey import Document, Reach, Survey
from memoryhub.runtimes.unmodelled import MOST_FILES, UNMODELLED, first_left_out


def _unread(survey: Survey) -> Iterator[tuple[Document, Unreadable]]:
    """Not those that a modelled runtime tries, since the rules report its attempt."""
    for document in survey.documents.values():
        is_tried = any(use.candidate is None or use.candidate.problem for use in document.uses)
        if document.unmodelled and document.error and not is_tried:
            yield document, document.error


@widens(sensitive_file_loaded)
def linked_credentials(survey: Survey) -> Iterator[Hit]:
    for document, error in _unread(survey):
        if error.problem is Problem.SENSITIVE:
            yield Hit(
                document.path,
                None,
                f"{document.unmodelled} may load {name_in(survey, document.real_path)}, a credentials file, "
                "and send it to the model's provider.",
                "Put a Markdown file here instead. If this has ever run, rotate what the file holds.",
                os.path.basename(document.real_path),
                Reach.UNMODELLED,
            )


@widens(unreadable)
def unchecked_files(survey: Survey) -> Iterator[Hit]:
    def warning(path: str, message: str, fix: str, evidence: str) -> Hit:
        return Hit(path, None, message, fix, evidence, Reach.UNMODELLED, severity=Severity.WARNING)

    for document, error in _unread(survey):
        if error.problem in BLOCKS_US:
            message = f"The file {error.reason}, so it is unchecked. {document.unmodelled} may load it."
            fix = HOW_TO_READ.get(error.problem, "Replace it with a regular file.")
            yield warning(document.path, message, fix, error.problem.name)
    workspace = survey.workspace
    if workspace.root and workspace.was_searched_for(UNMODELLED) and (path := first_left_out(workspace)):
        message = (
            f"This workspace has over {MOST_FILES:,} files for other agents, skills and commands. "
            f"The deepest are unchecked, such as {workspace.short(path)}."
        )
        yield warning(workspace.root, message, "Remove those that nobody uses.", "too many files")
