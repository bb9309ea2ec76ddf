"""The exact prompt of each runtime's sessions and of each app's agents."""

from typing import Any

from django.http import Http404, HttpRequest
from ninja import Field, Router, Schema
from ninja.errors import HttpError
from ninja.pagination import paginate

from memoryhub.files.errors import HubError
from memoryhub.files.paths import printable
from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.prompt import Candidate, Fate, text_of
from memoryhub.runtimes.registry import RUNTIMES
from projects.api.paging import Pages
from projects.api.projects import Budget
from projects.checkouts.looking import Look
from projects.checkouts.sessions import BadStart, session
from projects.web.common import open_project

router = Router(tags=["previews"])


class Loader(Schema):
    runtime: str
    name: str
    manifest: str | None = Field(description="Relative to the workspace. Null for a runtime's sessions.")
    agents: list[str]
    error: str | None = Field(description="Why the runtime would reject its manifest.")


class Place(Schema):
    path: str
    fate: Fate
    reason: str
    cut_line: int | None
    imported_by: str | None = Field(None, description="The path of the file that imports it.")


class SentFile(Schema):
    path: str = Field(description="As the agent sees it.")
    text: str = Field(description="As it reaches the model.")


class Preview(Schema):
    runtime: str
    agent: str
    text: str = Field(description="What `memoryhub preview` prints.")
    whole: str = Field(description="The whole system prompt, with placeholders for what files do not hold.")
    truncated: bool
    exact: bool
    unknowns: list[str] = Field(description="Why it is not exact.")
    masked: bool = Field(description="Each character of a secret is an X.")
    budgets: list[Budget]
    candidates: list[Place] = Field(description="Where the runtime looks, and what came of each.")
    files: list[SentFile] = Field([], description="In the order sent. Empty for PizzaPi and for apps.")
    assumptions: list[str] = Field([], description="The text is exact only if these hold.")
    stopped: str | None = Field(None, description="Why the runtime does not start at all.")
    in_use: bool = Field(True, description="False if this is only what the runtime would load.")
    start: str = Field("", description="The session's folder, relative to the workspace. Empty for its root.")


@router.get("/projects/{ref}/previews", response=list[Loader], url_name="previews")
@paginate(Pages)
def list_previews(request: HttpRequest, ref: str) -> list[Loader]:
    look = open_project(request, ref)
    return [
        Loader(
            runtime=reader.runtime.id,
            name=printable(reader.name),
            manifest=reader.manifest_path and printable(look.workspace.short(reader.manifest_path)),
            agents=[printable(prompt.agent) for prompt in reader.prompts if prompt.agent],
            error=printable(str(reader.error)) if reader.error else None,
        )
        for reader in look.survey.readers
    ]


@router.get("/projects/{ref}/previews/pizzapi", response=Preview, url_name="pizzapi-preview")
def preview_pizzapi(request: HttpRequest, ref: str, start: str = "") -> dict[str, Any]:
    """The same as the route below, under the name that 0.1.0 gave it."""
    return preview_sessions(request, ref, "pizzapi", start)


@router.get("/projects/{ref}/previews/{runtime}", response=Preview, url_name="sessions-preview")
def preview_sessions(request: HttpRequest, ref: str, runtime: str, start: str = "") -> dict[str, Any]:
    """Of a runtime's sessions, by its id. One that was not checked in this project answers 409.

    `start` is the folder where the session starts, relative to the workspace. A bad one answers 422.
    """
    look = open_project(request, ref)
    if runtime not in RUNTIMES:
        raise Http404(f"There is no such runtime. The ids are {', '.join(RUNTIMES)}.")
    name = RUNTIMES[runtime].name
    if runtime not in look.survey.runtimes:
        raise HubError(f"{name} is not checked in this project. {look.backend.unchecked_advice}")
    try:
        seen, reader, is_in_use, folder = session(look, runtime, start)
    except BadStart as error:
        raise HttpError(422, str(error)) from None
    if reader is None:
        raise Http404(f"{name} loads nothing in this project.")
    return _preview(seen, reader, "") | {"in_use": is_in_use, "start": folder}


@router.get("/projects/{ref}/previews/apps/{file:manifest}", response=Preview, url_name="app-preview")
def preview_app(request: HttpRequest, ref: str, manifest: str, agent: str = "") -> dict[str, Any]:
    """By default, of the agent that a chat starts with. A rejected manifest answers 409."""
    look = open_project(request, ref)
    reader = look.app(manifest)
    if reader is None:
        raise Http404("This project has no such manifest.")
    return _preview(look, reader, agent)


def _preview(look: Look, reader: Reader, agent: str) -> dict[str, Any]:
    if reader.error:
        raise reader.error
    prompts = [prompt for prompt in reader.prompts if agent in ("", prompt.agent)]
    if not prompts:
        raise Http404("This app has no such agent.")
    prompt = prompts[0] if agent else reader.main_prompt
    return {
        "runtime": reader.runtime.id,
        "agent": printable(prompt.agent),
        "text": _sendable(prompt.text),
        "whole": _sendable(text_of(prompt.whole)),
        "truncated": prompt.truncated,
        "exact": prompt.exact,
        "unknowns": [printable(unknown) for unknown in prompt.unknowns],
        "masked": look.unmasked is not None,
        "budgets": prompt.budgets,
        "candidates": [_place(candidate) for candidate in prompt.candidates],
        "files": [SentFile(path=printable(file.path), text=_sendable(file.text)) for file in prompt.files],
        "assumptions": [printable(assumption) for assumption in prompt.assumptions],
        "stopped": printable(prompt.stopped) or None,
    }


def _place(candidate: Candidate) -> Place:
    return Place(
        path=printable(candidate.path),
        fate=candidate.fate,
        reason=printable(candidate.reason),
        cut_line=candidate.cut.line if candidate.cut else None,
        imported_by=printable(candidate.imported_at.path) if candidate.imported_at else None,
    )


def _sendable(text: str) -> str:
    """Many JSON parsers refuse half of a surrogate pair."""
    return text.encode("utf-8", "replace").decode()
