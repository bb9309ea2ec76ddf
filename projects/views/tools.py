"""PizzaPi's own tools, for people: adding a fact, appending, replacing, and recaps."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from memoryhub.curation.recap_log import whole_recaps
from memoryhub.curation.tools import Tools
from memoryhub.files.errors import HubError
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.pizzapi.stores import RECAPS
from memoryhub.runtimes.workspace import KEYED_AREA
from projects.checkouts import history
from projects.checkouts.looking import Look
from projects.models import Role
from projects.web.common import PAGE_SIZE, edit_by, open_project, pending_note
from projects.web.forms import Line, Text, cleaned

_ARGUMENTS = {
    "memory_save": ("summary", "detail", "topic"),
    "memory_append": ("topic", "text"),
    "memory_edit": ("file", "oldText", "newText"),
    "recap": ("summary",),
}
_DONE = {"memory_save": "Added.", "memory_append": "Appended.", "memory_edit": "Replaced.", "recap": "Saved."}


class ToolForm(forms.Form):
    """The arguments of one tool, under the names that the runtime gives them."""

    def __init__(self, data: QueryDict, tool: str) -> None:
        super().__init__(data)
        self.tool = tool
        self.fields |= {name: Text() for name in _ARGUMENTS.get(tool, ())}

    def clean(self) -> None:
        if self.tool not in _ARGUMENTS:
            raise forms.ValidationError("Choose one of the forms on this page.")
        if self.tool == "recap" and not self.cleaned_data["summary"].strip():
            raise forms.ValidationError("A recap needs some text. An empty one would hide the one before it.")


class ChosenToolForm(forms.Form):
    tool = Line()


def _call(request: HttpRequest, look: Look, tool: str) -> None:
    arguments = cleaned(ToolForm(request.POST, tool))
    if look.workspace.store_in(KEYED_AREA) is None:
        raise HubError("This checkout has no PizzaPi home, so PizzaPi's tools have no store to write to.")
    if tool == "memory_edit":
        # A browser cannot say which line endings were meant, so they are the file's own.
        document = look.document(f"store/{arguments['file']}")
        if document and arguments["oldText"] not in document.text and "\r\n" in document.text:
            arguments |= {name: arguments[name].replace("\n", "\r\n") for name in ("oldText", "newText")}
    edit = edit_by(request, tool)
    tools = Tools(
        look.survey.source,
        look.workspace.store,
        history.recorder(look, edit),
        look.backend.writer(look, edit),
    )
    result = tools.call(tool, arguments)
    messages.success(request, pending_note(look) or _DONE[tool])
    if "warn" in result:
        messages.warning(request, result["warn"])


def remember(request: HttpRequest, ref: str) -> HttpResponse:
    look = open_project(request, ref, Role.EDITOR)
    tool, error = cleaned(ChosenToolForm(request.POST))["tool"], None
    if request.method == "POST":
        try:
            _call(request, look, tool)
        except HubError as refusal:
            error = refusal
        else:
            return redirect("remember", look.checkout.ref)
    in_store = [
        document
        for document in look.survey.texts
        if look.workspace.name_of(document.path).startswith(f"{KEYED_AREA}/")
    ]
    context = {
        "checkout": look.checkout,
        "error": error,
        "posted": {tool: request.POST},
        "files": [look.workspace.short(document.path) for document in in_store if not document.idle_reason],
        "topics": [
            look.workspace.short(document.path) for document in in_store if document.kind is Kind.TOPIC
        ],
        "index": next((document for document in in_store if document.kind is Kind.INDEX), None),
    }
    return render(request, "curation/remember.html", context)


def recaps(request: HttpRequest, ref: str) -> HttpResponse:
    look, error = open_project(request, ref), None
    if request.method == "POST":
        try:
            _call(request, look, "recap")
        except HubError as refusal:
            error = refusal
        else:
            return redirect("recaps", look.checkout.ref)
    document = look.document(f"store/{RECAPS}")
    timeline = [
        recap for recap in reversed(whole_recaps(document.written_text if document else "")) if recap.text
    ]
    page = Paginator(timeline, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"checkout": look.checkout, "page": page, "document": document}
    return render(
        request, "curation/recaps.html", context | {"error": error or (document and document.error)}
    )
