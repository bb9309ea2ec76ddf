"""The webhook's page. Its address and secret are credentials, so all of it is for admins."""

import re
from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from projects import webhooks
from projects.models import Delivery, Webhook
from projects.people import access
from projects.web.common import page_of
from projects.web.forms import ActionForm, cleaned
from projects.webhooks import delivering


def _validate_address(address: str) -> None:
    """Django's own check refuses a host without a dot, as containers have."""
    if not re.fullmatch(r"[!-~]+", address):
        raise forms.ValidationError("Percent-encode spaces and characters outside ASCII.")
    try:
        parts = urlsplit(address)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable:
        raise forms.ValidationError("Give an http:// or https:// address with a host and a valid port.")
    if "@" in parts.netloc:
        raise forms.ValidationError("Leave out the user and password. The signature identifies the hub.")


class WebhookForm(forms.Form):
    url = forms.CharField(
        label="Address",
        max_length=2000,
        validators=[_validate_address],
        widget=forms.URLInput({"autocomplete": "off"}),
        help_text="A Slack incoming webhook, or anything that takes JSON.",
    )
    hub_url = forms.CharField(
        label="This hub’s address",
        max_length=2000,
        validators=[_validate_address],
        widget=forms.URLInput(),
        help_text="As your team reaches it. Links in messages start with it.",
    )

    def clean_hub_url(self) -> str:
        address: str = self.cleaned_data["hub_url"]
        if "?" in address or "#" in address:
            raise forms.ValidationError("Leave out ? or # and what follows.")
        return address


@never_cache
def webhook(request: HttpRequest) -> HttpResponse:
    access.require_admin(request)
    user, current, action = (
        access.user_of(request),
        Webhook.objects.first(),
        cleaned(ActionForm(request.POST))["action"],
    )
    if current and action == "test":
        webhooks.announce("test", f"{user} is testing MemoryHub's webhook.", path="/")
        messages.success(request, "A test message is queued. Its result shows under Deliveries.")
    elif current and action == "replace-secret":
        webhooks.replace_secret(user)
        messages.success(request, "Messages are now signed with a new secret. Give it to the receiver.")
    elif current and action == "remove":
        webhooks.remove(user)
        messages.success(request, "The webhook is removed.")
    elif action:
        messages.warning(request, "Nothing was done. Set an address first.")
    else:
        initial = {
            "url": current.url if current else "",
            "hub_url": current.hub_url if current else request.build_absolute_uri("/").rstrip("/"),
        }
        form = WebhookForm(request.POST if request.method == "POST" else None, initial=initial)
        if not form.is_valid():
            page = page_of(request, Delivery.objects.all())
            is_sending = any(each.state == each.State.WAITING and not each.attempts for each in page)
            context = {"form": form, "webhook": current, "page": page, "is_sending": is_sending}
            return render(request, "webhook.html", {**context, "held_until": delivering.held_until()})
        webhooks.configure(form.cleaned_data["url"], form.cleaned_data["hub_url"], user)
        messages.success(request, "Saved. Send a test to check it.")
    return redirect("webhook")
