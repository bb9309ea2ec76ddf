"""Signing in, and the pages that one-time links lead to."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, PasswordChangeView, PasswordResetConfirmView
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.debug import sensitive_post_parameters

from projects import people
from projects.people import accounts, activity
from projects.web.errors import error_page

_BACKEND = "django.contrib.auth.backends.ModelBackend"
_FORM_PAGE = "accounts/form.html"

sign_in = LoginView.as_view(
    template_name="accounts/login.html", extra_context={"has_admin": accounts.has_admin}
)


class ChangePassword(PasswordChangeView):
    template_name = _FORM_PAGE
    extra_context = {"heading": "Change your password", "button": "Change it"}
    success_url = reverse_lazy("projects")

    def form_valid(self, form: Any) -> HttpResponse:
        _note_new_password(self.request, form.user)
        return super().form_valid(form)


class ResetPassword(PasswordResetConfirmView):
    template_name = _FORM_PAGE
    extra_context = {"heading": "Choose a new password", "button": "Set it"}
    success_url = reverse_lazy("login")

    def get_user(self, uidb64: str) -> Any:
        """A disabled account could not sign in with the new password."""
        user = super().get_user(uidb64)
        return user if user and user.is_active else None

    def form_valid(self, form: Any) -> HttpResponse:
        accounts.lift_lock_out(form.user)
        _note_new_password(self.request, form.user)
        return super().form_valid(form)


def _note_new_password(request: HttpRequest, user: User) -> None:
    activity.log(user, "changed", "their password")
    messages.success(request, "Your password is changed.")


@login_not_required
@sensitive_post_parameters()
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not accounts.is_setup_token(token):
        advice = (
            "Sign in, or if there is no admin yet, use the link that the server printed when it last started."
        )
        return error_page(request, "This link has expired", advice, 404)
    return _sign_up(request, "Create the first admin", lambda form: accounts.create_first_admin(token, form))


@login_not_required
@sensitive_post_parameters()
def join(request: HttpRequest, token: str) -> HttpResponse:
    if people.open_invitation(token) is None:
        return error_page(request, "This link has expired", "Ask an admin for a new invitation.", 404)
    return _sign_up(request, "Create your account", lambda form: people.join(token, form))


def _sign_up(
    request: HttpRequest, heading: str, create: "Callable[[UserCreationForm[User]], User]"
) -> HttpResponse:
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    hint = "The one in your git commits, so that nobody approves their own."
    form.fields["email"] = forms.EmailField(label="E-mail address", required=False, help_text=hint)
    if form.is_valid():
        form.instance.email = form.cleaned_data["email"]
        login(request, create(form), _BACKEND)
        return redirect("projects")
    return render(request, _FORM_PAGE, {"form": form, "heading": heading, "button": "Create and sign in"})


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return HttpResponse("The database does not answer.\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")
