from django.urls import path

from projects.views.lessons import listing, promoting, seeding

urlpatterns = [
    path("projects/<str:ref>/lessons/", listing.lessons, name="lessons"),
    path("projects/<str:ref>/lessons/promote/", promoting.promote, name="promote-lessons"),
    path("projects/<str:ref>/lessons/seed/", seeding.seed, name="seed-store"),
]
