from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from projects.web.htmx import htmx_of


def error_page(request: HttpRequest, title: str, message: str, status: int) -> HttpResponse:
    """A draft that was posted comes back with the error."""
    if htmx_of(request):
        return HttpResponse(f"{title}. {message}", content_type="text/plain; charset=utf-8", status=status)
    context = {"title": title, "message": message, "draft": request.POST.get("text")}
    return render(request, "error.html", context, status=status)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_page(request, "This form has expired", f"Reload the page and try again. {reason}", 403)
