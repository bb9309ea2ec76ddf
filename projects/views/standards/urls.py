from django.urls import path

from projects.views.standards import covering, editing, planning

urlpatterns = [
    path("", covering.standard_list, name="standards"),
    path("new/", editing.edit, name="new-standard"),
    path("<slug:standard>/", covering.standard_page, name="standard"),
    path("<slug:standard>/edit/", editing.edit, name="edit-standard"),
    path("<slug:standard>/delete/", editing.delete, name="delete-standard"),
    path("<slug:standard>/plan/", planning.plan, name="standard-plan"),
    path("<slug:standard>/plan/<int:number>/", planning.prompts, name="standard-prompts"),
]
