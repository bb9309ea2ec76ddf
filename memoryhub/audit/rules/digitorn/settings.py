"""Rules on what a manifest says."""

import os
from collections.abc import Iterator

from memoryhub.audit.declaring import rule
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import WHO, Hit
from memoryhub.audit.rules.digitorn.apps import (
    assumption,
    go_apps,
    meant_value,
    memory_value,
    python_apps,
    uses_root,
)
from memoryhub.audit.secrets import MASK, find_secrets
from memoryhub.files.confined import is_sensitive
from memoryhub.files.errors import Unreadable
from memoryhub.files.text import as_written
from memoryhub.runtimes.digitorn import MEMORY_FILE
from memoryhub.runtimes.digitorn.app import App, RejectedApp
from memoryhub.runtimes.digitorn.memory import APPS_FOLDER, Basis
from memoryhub.runtimes.prompt import Fate, Role
from memoryhub.runtimes.survey import Document, Survey


@rule("invalid-manifest", Severity.ERROR, title="Digitorn would reject the manifest")
def invalid_manifest(survey: Survey) -> Iterator[Hit]:
    for reader in survey.readers:
        if reader.error and not reader.error.problem:
            reason = reader.error.reason.replace(f"{survey.workspace.root}/", "")
            for value in _secrets_in(survey, reader.error.where.path):
                # YAML takes a password that starts with one of these for a tag or an alias, and quotes it.
                reason = reason.replace(value.lstrip("!*&"), MASK)
            message = f"The manifest of {WHO} is rejected, so its memory is unchecked: {reason.rstrip('.')}."
            fix = "Correct this line, then audit again."
            if isinstance(reader, RejectedApp) and reader.choice and reader.choice.is_go:
                message += " It is read as a manifest of the Go runtime."
            fix += assumption(reader) if isinstance(reader, RejectedApp) else ""
            yield Hit(*reader.error.where, message, fix, reason, readers=(reader,))


def _secrets_in(survey: Survey, path: str) -> list[str]:
    try:
        text = as_written(survey.source.read(path).data)
    except Unreadable:
        return []
    return [text[secret.start : secret.end] for secret in find_secrets(text)]


@rule("daemon-directory-memory", Severity.WARNING, title="Memory depends on how the daemon is started")
def daemon_directory_memory(survey: Survey) -> Iterator[Hit]:
    for app in filter(uses_root, python_apps(survey)):
        path, line = app.root.where or (app.manifest.path, None)
        if app.root.basis is Basis.DAEMON:
            no_workdir = app.manifest.workdir_mode.value == "none"
            cause = "workdir_mode: none does not turn memory off" if no_workdir else "The workdir is relative"
            message = f"{cause}: {WHO} loads memory from whichever folder the daemon was started in."
            instead = "remove workdir_mode: none" if no_workdir else "make the workdir an absolute path"
            fix = f'Set project_memory: "" to turn memory off, or {instead}.'
            written = "none" if no_workdir or not app.manifest.workdir else str(app.manifest.workdir.value)
            yield Hit(path, line, message, fix, written, readers=(app,))
        elif app.root.basis is Basis.ENVIRONMENT:
            message = f"The memory of {WHO} is unchecked: no value is known for {app.root.workdir}."
            fix = "Give the value that the daemon has (--env NAME=VALUE)."
            yield Hit(path, line, message, fix, app.root.workdir, readers=(app,), severity=Severity.NOTE)


@rule("memory-not-disabled", Severity.WARNING, title="A switch is taken as a file name")
def memory_not_disabled(survey: Survey) -> Iterator[Hit]:
    for app in python_apps(survey):
        value = memory_value(app)
        if (meant := meant_value(value)) is not None:
            yield Hit(
                *app.manifest.memory_setting.where,
                f'Digitorn takes "{value}" as a file name: {WHO} loads a file of that name, or nothing.',
                "Write auto, exactly so."
                if meant
                else 'Write project_memory: "", the only way to turn memory off.',
                evidence=value,
                readers=(app,),
                repair="switch-to-auto" if meant else "switch-off",
            )


@rule("missing-pin", Severity.WARNING, title="The pinned file is missing or blank")
def missing_pin(survey: Survey) -> Iterator[Hit]:
    for app in python_apps(survey):
        pin = memory_value(app)
        # Other rules speak for a mistaken switch and for a credentials file, and neither should be created.
        if pin == "auto" or meant_value(pin) is not None or is_sensitive(pin):
            continue
        for candidate in app.candidates:
            if candidate.role is Role.MEMORY and candidate.fate is Fate.PASSED and candidate.named_at:
                message = f'The pinned file "{pin}" {candidate.reason}, so {WHO} silently has no memory.'
                yield Hit(*candidate.named_at, message, _pin_advice(survey, app, pin), pin, readers=(app,))


def _pin_advice(survey: Survey, app: App, pin: str) -> str:
    if pin != pin.strip() or pin.startswith("~") or any(mark in pin for mark in ("{{", "*", "\\")):
        return (
            "Write a plain path: Digitorn does not trim a pin, or expand ~, globs, templates or backslashes."
        )
    folder = survey.workspace.short(app.root.path or "")
    base = "" if os.path.isabs(pin) or folder == "." else f" The pin is relative to {folder}."
    return f'Correct the path, write the file, or set project_memory: "".{base}'


@rule("ignored-setting", Severity.WARNING, title="A runtime ignores this setting")
def ignored_setting(survey: Survey) -> Iterator[Hit]:
    for app in go_apps(survey):
        setting = app.manifest.memory_setting
        value, is_set = setting.value, setting.where.line is not None
        if not isinstance(value, str) or not value or meant_value(value) == "":
            continue
        folders = dict.fromkeys(filter(None, (app.root.path, app.manifest.folder)))
        is_pin = value != "auto" and meant_value(value) is None
        names = [value] if is_pin else [os.path.join(APPS_FOLDER, app.name, MEMORY_FILE), MEMORY_FILE]
        paths = [os.path.join(folder, name) for folder in folders for name in names]
        documents = [d for d in map(survey.document_at, paths) if d and d.text.strip()]
        if any(reader is app for document in documents for reader, _ in document.loads):
            continue
        # With no setting, a file that another app loads is that app's.
        expected = [document for document in documents if is_set or not document.loads]
        if is_set or expected:
            name = value if is_pin else _first_name(survey, expected)
            cause = "project_memory" if is_set else MEMORY_FILE
            yield Hit(
                *setting.where,
                f"Digitorn's Go runtime ignores {cause}, so {WHO} does not get {name}.",
                f"Add a section with file: {name} to context.sections, or remove {cause}.{assumption(app)}",
                evidence=f"{cause} {name}",
                readers=(app,),
                severity=None if is_pin or expected else Severity.NOTE,  # Nothing is lost yet.
            )


def _first_name(survey: Survey, documents: list[Document]) -> str:
    return survey.workspace.short(documents[0].path) if documents else MEMORY_FILE
