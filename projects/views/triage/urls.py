from django.urls import URLPattern, path

from projects.views.triage import acting, listing

urlpatterns: list[URLPattern] = [
    path("groups/<slug:cause>/", listing.group, name="finding-group"),
    path("trend/", listing.chart, name="audit-trend"),
    path("triage/", acting.act, name="triage"),
    path("triage/undo/", acting.undo, name="triage-undo"),
]
