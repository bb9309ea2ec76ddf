from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest

from memoryhub.files.errors import HubError
from projects.checkouts import folders
from projects.models import Folder
from projects.operations import scanner

# Django's classes take a type argument only in its stubs.
if TYPE_CHECKING:
    _FolderAdmin = admin.ModelAdmin[Folder]
    _FolderForm = forms.ModelForm[Folder]
    _UserAdmin = auth_admin.UserAdmin[User]
else:
    _FolderAdmin, _FolderForm, _UserAdmin = admin.ModelAdmin, forms.ModelForm, auth_admin.UserAdmin

admin.site.site_header = admin.site.site_title = "MemoryHub"
admin.site.index_title = "Users and folders"


admin.site.unregister([User, Group])


# Roles come from the People page, so Django's own permissions would only mislead.
@admin.register(User)
class UserAdmin(_UserAdmin):
    fieldsets = (
        (None, {"fields": ("username", "password", "first_name", "last_name", "email")}),
        ("Access", {"fields": ("is_active", "is_staff", "is_superuser", "groups")}),
    )
    filter_horizontal = ()


@admin.register(Group)
class GroupAdmin(auth_admin.GroupAdmin):
    fields = ["name"]
    filter_horizontal = ()


class FolderForm(_FolderForm):
    class Meta:
        model = Folder
        fields = ["path", "kind", "agent_path"]

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        if data.get("path") and data.get("kind"):
            try:
                data["path"] = folders.checked_path(data["path"], data["kind"])
                data["agent_path"] = folders.checked_agent_path(data.get("agent_path", ""), data["kind"])
            except HubError as error:
                self.add_error("path", str(error))
        return data


@admin.register(Folder)
class FolderAdmin(_FolderAdmin):
    form = FolderForm
    list_display = ["path", "kind", "agent_path", "added_at"]
    list_filter = ["kind"]

    def save_model(self, request: HttpRequest, obj: Folder, form: FolderForm, change: bool) -> None:
        super().save_model(request, obj, form, change)
        for kind in {obj.kind, form.initial.get("kind", obj.kind)}:
            folders.note_change(kind)
        scanner.request_scan()

    def delete_model(self, request: HttpRequest, obj: Folder) -> None:
        self.delete_queryset(request, Folder.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Folder]) -> None:
        for folder in queryset:
            folders.unregister(folder)
        scanner.request_scan()
