from django.urls import URLPattern, path

from projects.views.cleanup import acting, listing

urlpatterns: list[URLPattern] = [
    path("cleanup/", listing.everywhere, name="cleanup"),
    path("cleanup/preview/", acting.preview, name="cleanup-preview"),
    path("cleanup/apply/", acting.apply, name="cleanup-apply"),
    path("cleanup/undo/", acting.undo, name="cleanup-undo"),
    path("cleanup/dismiss/", acting.dismiss, name="cleanup-dismiss"),
    path("cleanup/restore/", acting.restore, name="cleanup-restore"),
    path("projects/<str:ref>/cleanup/", listing.in_project, name="project-cleanup"),
]
