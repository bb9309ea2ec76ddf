from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from memoryhub.audit.catalog import RULES
from projects import findings
from projects.models import Role, RulePolicy
from projects.models.findings import OFF, RANKS
from projects.people import access, activity
from projects.web.forms import cleaned

_LEVELS = (*reversed(RANKS), OFF)


class PolicyForm(forms.Form):
    """A level for each rule. Empty leaves the rule as it is inherited."""

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data)
        for rule in RULES:
            self.fields[rule] = forms.ChoiceField(
                choices=[(level, level) for level in _LEVELS],
                required=False,
                error_messages={
                    "invalid_choice": f"The level of {rule} must be one of {', '.join(_LEVELS)}."
                },
            )


def policy(request: HttpRequest, ref: str = "") -> HttpResponse:
    """Every rule with its severity, for the hub or for one project. Admins can change them."""
    checkout = access.checkout_for(request, ref, Role.VIEWER) if ref else None
    project = checkout.project if checkout else None
    if request.method == "POST":
        access.require_admin(request)
        levels = {rule: level for rule, level in cleaned(PolicyForm(request.POST)).items() if level}
        findings.set_policy(project, levels)
        settings = ", ".join(f"{rule}: {level}" for rule, level in levels.items()) or "the defaults"
        activity.log(access.user_of(request), "set", f"the audit policy to {settings}", project)
        messages.success(request, "The policy is saved, and the findings follow it.")
        return redirect(request.path)
    own = dict(RulePolicy.objects.filter(project=project).values_list("rule", "level"))
    inherited = findings.levels_for(None) if project else {}
    rows = [(rule, inherited.get(rule.id, rule.severity), own.get(rule.id, "")) for rule in RULES.values()]
    context = {"tab": "policy", "checkout": checkout, "rows": rows, "levels": _LEVELS}
    return render(request, "audit/policy.html", context)
