"""A user's own API tokens. An admin sees, and can revoke, everyone's."""

from django import forms
from django.contrib import messages
from django.db.models import Case, Q, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from memoryhub.files.errors import HubError
from projects import people
from projects.models import ApiToken, Project
from projects.people import access, tokens
from projects.web.common import page_of
from projects.web.repeats import took_effect


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as a CI job.")
    scope = forms.ChoiceField(
        choices=[(scope.value, f"{scope.value}: {scope.label}") for scope in ApiToken.Scope],
        initial=ApiToken.Scope.READ,
        help_text="A token never has more than your own roles.",
    )
    project = forms.CharField(
        label="Project key", required=False, help_text="Leave it empty for every project that you can see."
    )
    days = forms.IntegerField(
        label="Days until it expires", min_value=1, max_value=tokens.MOST_DAYS, initial=tokens.DEFAULT_DAYS
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST if request.method == "POST" else None)
        self._checkouts = access.visible_checkouts(request)

    def clean_project(self) -> Project | None:
        ref = self.cleaned_data["project"]
        try:
            return people.project_by_key(ref, self._checkouts) if ref else None
        except HubError as error:
            raise forms.ValidationError(str(error)) from None


def _manageable(request: HttpRequest) -> QuerySet[ApiToken]:
    user = access.user_of(request)
    return ApiToken.objects.all() if user.is_superuser else ApiToken.objects.filter(user=user)


@never_cache
def token_list(request: HttpRequest) -> HttpResponse:
    form, created = TokenForm(request), None
    if form.is_valid():
        name, scope, project, days = (form.cleaned_data[f] for f in ("name", "scope", "project", "days"))
        # Shown in this answer alone. A redirect would have to keep it in a cookie or the session.
        created = tokens.create(access.user_of(request), name, scope, project, days)
        took_effect(request)
    ended = Q(revoked_at__isnull=False) | Q(expires_at__lte=timezone.now()) | Q(user__is_active=False)
    rows = _manageable(request).annotate(has_ended=Case(When(ended, then=True), default=False))
    page = page_of(request, rows.select_related("user", "project").order_by("has_ended", "-pk"))
    return render(request, "accounts/tokens.html", {"form": form, "created": created, "page": page})


@require_POST
def revoke(request: HttpRequest, number: int) -> HttpResponse:
    token = get_object_or_404(_manageable(request), pk=number)
    tokens.revoke(token, access.user_of(request))
    messages.success(request, f"Revoked {token.name}. It no longer works.")
    return redirect("tokens")
