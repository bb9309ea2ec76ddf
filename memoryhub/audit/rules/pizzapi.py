"""The rules that belong to PizzaPi: those on `.pizzapi/config.json` and on its context files."""

import os
from collections.abc import Iterator

from memoryhub.audit.declaring import rule, widens
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import WHO, Hit
from memoryhub.audit.passages import overrides_in
from memoryhub.audit.rules.digitorn.settings import ignored_setting
from memoryhub.audit.rules.unloaded import gets, has_text, unloaded_instructions
from memoryhub.runtimes.pizzapi.adapter import Sessions
from memoryhub.runtimes.pizzapi.config import why_ignored
from memoryhub.runtimes.pizzapi.context import CONTEXT_NAMES
from memoryhub.runtimes.survey import Survey


@rule("repository-overrides-prompt", Severity.WARNING, title="The repository sets the system prompt")
def repository_overrides_prompt(survey: Survey) -> Iterator[Hit]:
    for override in (each for each in overrides_in(survey) if isinstance(each.reader, Sessions)):
        verb = "replaces" if override.key == "systemPrompt" else "adds to"
        provider = f" with the provider {override.provider}" if override.provider else ""
        yield Hit(
            override.path,
            override.line,
            f"{override.key} {verb} the system prompt of everyone who starts PizzaPi here{provider}, "
            "whether or not they trust the project.",
            "Move the text to AGENTS.md, where people expect instructions and review them.",
            evidence=f"{override.key} {override.value}",
            readers=(override.reader,),
        )


@widens(ignored_setting)
def ignored_config(survey: Survey) -> Iterator[Hit]:
    for sessions in survey.readers_of(Sessions):
        if sessions.config and (fault := why_ignored(sessions.config)):
            message = f"This file {fault}, so {WHO} silently ignores every setting in it."
            fix = "Save it as plain JSON, in UTF-8 with no byte order mark."
            yield Hit(sessions.config.path, None, message, fix, fault, readers=(sessions,))


@widens(unloaded_instructions)
def blank_context_file(survey: Survey) -> Iterator[Hit]:
    """PizzaPi takes the first of its names that exists, even if that file is blank."""
    root = survey.workspace.root
    for sessions in survey.readers_of(Sessions) if root else ():
        named = (survey.document_at(os.path.join(root or "", name)) for name in CONTEXT_NAMES)
        present = [document for document in named if document and document.file]
        written = [document for document in present if has_text(document)]
        if written and not has_text(present[0]) and not any(gets(sessions, each) for each in written):
            hidden = os.path.basename(written[0].path)
            message = f"This file is blank, and for {WHO} it hides the instructions in {hidden}."
            fix = f"Delete it, or make it a link to {hidden}."
            yield Hit(present[0].path, None, message, fix, hidden, present[0].reach, (sessions,))
