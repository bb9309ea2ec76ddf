from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from memoryhub.runtimes.registry import STORE_KINDS
from projects.checkouts import folders
from projects.models import Folder, ScanStatus
from projects.operations import scanner
from projects.operations.demo import add_demo
from projects.people import access, activity
from projects.web.forms import FolderForm
from projects.web.htmx import htmx_of
from projects.web.repeats import harmless


def folder_list(request: HttpRequest) -> HttpResponse:
    access.require_admin(request)
    form = FolderForm(request.POST or None)
    if form.is_valid():
        folder = folders.register(*(form.cleaned_data[field] for field in ("path", "kind", "agent_path")))
        activity.log(access.user_of(request), "registered", folder.path)
        scanner.request_scan()
        messages.success(request, f"Registered {folder.path}.")
        return redirect("projects" if folder.kind == Folder.Kind.WORKSPACES else "folders")
    known = folders.registered()
    own_homes = [(kind.runtime, known.homes_of(area)[0]) for area, kind in STORE_KINDS.items()]
    context = {"form": form, "folders": Folder.objects.all(), "own_homes": own_homes}
    return render(request, "folders.html", context | {"scan": ScanStatus.current()})


@require_POST
def unregister(request: HttpRequest, number: int) -> HttpResponse:
    access.require_admin(request)
    folder = get_object_or_404(Folder, pk=number)
    folders.unregister(folder)
    activity.log(access.user_of(request), "unregistered", folder.path)
    scanner.request_scan()
    messages.success(
        request, f"Unregistered {folder.path}. Its files are untouched, and its history is kept."
    )
    return redirect("folders")


@require_POST
def load_demo(request: HttpRequest) -> HttpResponse:
    access.require_admin(request)
    add_demo()
    scanner.request_scan()
    return redirect("projects")


@harmless
def scan(request: HttpRequest) -> HttpResponse:
    """Asks for a scan, or reports on one to the page that is waiting for it."""
    if request.method == "POST" and (
        access.user_of(request).is_superuser or access.visible_checkouts(request).exists()
    ):
        scanner.request_scan()
    if not htmx_of(request):
        return redirect("projects")
    status = ScanStatus.current()
    return (
        render(request, "parts/scan.html", {"scan": status}) if status.busy else HttpResponseClientRefresh()
    )
