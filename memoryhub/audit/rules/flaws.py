"""Reporting the flaws that adapters find."""

from collections.abc import Iterator

from memoryhub.audit.declaring import rule, widens
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import Check, Hit, flaws_of
from memoryhub.audit.rules.digitorn.settings import ignored_setting
from memoryhub.audit.rules.paths import path_escape, sensitive_file_loaded
from memoryhub.audit.rules.pizzapi import repository_overrides_prompt
from memoryhub.runtimes.flaws import FlawKind
from memoryhub.runtimes.survey import Survey


@rule("broken-import", Severity.WARNING, title="An import does not load", enough=1000)
def broken_import(survey: Survey) -> Iterator[Hit]:
    return flaws_of(survey, FlawKind.BROKEN_IMPORT)


@rule("hook-feeds-prompt", Severity.NOTE, title="A hook adds its output to the prompt")
def hook_feeds_prompt(survey: Survey) -> Iterator[Hit]:
    return flaws_of(survey, FlawKind.HOOK)


def _widen(shared: Check, kind: FlawKind) -> None:
    widens(shared)(lambda survey: flaws_of(survey, kind))


_widen(ignored_setting, FlawKind.IGNORED_SETTING)
_widen(path_escape, FlawKind.PATH_ESCAPE)
_widen(repository_overrides_prompt, FlawKind.OVERRIDES_PROMPT)
_widen(sensitive_file_loaded, FlawKind.SENSITIVE_FILE)
