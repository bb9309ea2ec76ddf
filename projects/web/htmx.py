from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails


def htmx_of(request: HttpRequest) -> HtmxDetails:
    """`request.htmx`, also for an error that comes before the middleware has set it."""
    return getattr(request, "htmx", HtmxDetails(request))
