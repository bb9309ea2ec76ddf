"""Reporting the flaws that adapters find."""

from collections.abc import Iterator

from memoryhub.audit.declaring import rule, widens
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import Check, Hit
from memoryhub.audit.rules.digitorn.settings import ignored_setting
from memoryhub.audit.rules.paths import path_escape, sensitive_file_loaded
from memoryhub.audit.rules.pizzapi import repository_overrides_prompt
from memoryhub.runtimes.flaws import FlawKind
from memoryhub.runtimes.survey import Survey


def flaws_of(survey: Survey, kind: FlawKind) -> Iterator[Hit]:
    for reader in survey.readers:
        for flaw in reader.flaws:
            if flaw.kind is kind:
                document = survey.document_at(flaw.where.path)
                yield Hit(
                    *flaw.where,
                    flaw.message,
                    flaw.fix,
                    flaw.evidence,
                    document.reach_at(flaw.where.line or 1) if document else None,
                    (reader,),
                    Severity.NOTE if flaw.is_mild else None,
                )


@rule("broken-import", Severity.WARNING, title="An import does not load", enough=1000)
def broken_import(survey: Survey) -> Iterator[Hit]:
    return flaws_of(survey, FlawKind.BROKEN_IMPORT)


@rule("hook-feeds-prompt", Severity.NOTE, title="A hook adds its output to the prompt")
def hook_feeds_prompt(survey: Survey) -> Iterator[Hit]:
    return flaws_of(survey, FlawKind.HOOK)


@rule("unloaded-instructions", Severity.WARNING, title="Instructions for an agent do not load")
def unloaded_instructions(survey: Survey) -> Iterator[Hit]:
    return flaws_of(survey, FlawKind.UNLOADED_INSTRUCTIONS)


def _widen(shared: Check, kind: FlawKind) -> None:
    widens(shared)(lambda survey: flaws_of(survey, kind))


_widen(ignored_setting, FlawKind.IGNORED_SETTING)
_widen(path_escape, FlawKind.PATH_ESCAPE)
_widen(repository_overrides_prompt, FlawKind.OVERRIDES_PROMPT)
_widen(sensitive_file_loaded, FlawKind.SENSITIVE_FILE)
