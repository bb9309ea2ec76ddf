"""The exact prompt of a runtime's sessions, and what an app's page shares with that."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.prompt import Prompt
from memoryhub.runtimes.registry import RUNTIMES, STORE_KINDS
from memoryhub.runtimes.workspace import FIRST_RUNTIMES
from projects.checkouts.looking import Look
from projects.web import presenting
from projects.web.common import download, open_project


def chosen_prompt(request: HttpRequest, reader: Reader) -> Prompt:
    wanted = request.GET.get("agent")
    if not wanted:
        return reader.main_prompt
    found = next((prompt for prompt in reader.prompts if prompt.agent == wanted), None)
    if found is None:
        raise Http404("This app has no such agent.")
    return found


def respond_with_prompt(
    request: HttpRequest, look: Look, reader: Reader, template: str, context: dict[str, Any]
) -> HttpResponse:
    context |= {"checkout": look.checkout, "reader": reader}
    if reader.prompts:
        prompt = chosen_prompt(request, reader)
        if "raw" in request.GET:
            name = "-".join(filter(None, (look.checkout.name, reader.name, prompt.agent, "prompt.txt")))
            return download(prompt.text.encode("utf-8", "replace"), name)
        context["preview"] = presenting.preview(look, reader, prompt)
    return render(request, template, context)


def prompt(request: HttpRequest, ref: str, runtime: str = FIRST_RUNTIMES[0]) -> HttpResponse:
    """Without a runtime, it is the address that 0.1.0 gave to PizzaPi's."""
    look = open_project(request, ref)
    if runtime not in RUNTIMES:
        raise Http404("There is no such runtime.")
    kinds = (STORE_KINDS[store.area] for store in look.workspace.own_stores)
    context = {
        "checkout": look.checkout,
        "runtime": RUNTIMES[runtime],
        "is_checked": runtime in look.survey.runtimes,
        "index": next((f"{kind.area}/{kind.index}" for kind in kinds if kind.runtime.id == runtime), None),
    }
    reader = look.survey.reader(runtime)
    if reader is None:
        return render(request, "prompts/sessions.html", context)
    return respond_with_prompt(request, look, reader, "prompts/sessions.html", context)
