from typing import TYPE_CHECKING

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest

from projects.checkouts import folders
from projects.models import Folder
from projects.operations import scanner
from projects.web.forms import FolderForm

# Django's classes take a type argument only in its stubs.
if TYPE_CHECKING:
    _FolderAdmin = admin.ModelAdmin[Folder]
    _UserAdmin = auth_admin.UserAdmin[User]
else:
    _FolderAdmin, _UserAdmin = admin.ModelAdmin, auth_admin.UserAdmin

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
