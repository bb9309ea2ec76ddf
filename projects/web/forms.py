"""The fields and forms that several views share. A form for one page stands beside its view."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from django import forms

from memoryhub.files.errors import HubError
from memoryhub.files.text import unify_newlines
from projects.checkouts import folders
from projects.models import Folder

DAMAGED = "The form is damaged. Reload the page."
_NUMBER = re.compile(r"[0-9]{1,18}")


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """For a form that people cannot fill in wrongly, or whose page shows one error. Raises `HubError`."""
    if not form.is_valid():
        raise HubError(next((str(error) for errors in form.errors.values() for error in errors), DAMAGED))
    return form.cleaned_data


class Verbatim(forms.Field):
    """Text as it was posted, or None if it was not. A `CharField` would strip it, and refuse a NUL."""

    def __init__(self) -> None:
        super().__init__(required=False)


class Text(Verbatim):
    """What someone typed for a file, with the browser's line endings undone."""

    def to_python(self, value: str | None) -> str:
        return unify_newlines(value or "")


class Line(Verbatim):
    """A name, a digest or a choice. The database cannot be asked about a NUL, so that is dropped."""

    def __init__(self, most: int | None = None) -> None:
        super().__init__()
        self._most = most

    def to_python(self, value: str | None) -> str:
        return (value or "").replace("\0", "")[: self._most]


class Several(Verbatim):
    widget = forms.MultipleHiddenInput


class Numbers(Several):
    """Ids that a page has put into its form."""

    def __init__(self, most: int, separator: str = "") -> None:
        super().__init__()
        self._most, self._separator = most, separator

    def to_python(self, value: list[str] | None) -> list[int]:
        values = value or []
        values = values[-1].split(self._separator) if values and self._separator else values
        if len(values) > self._most or not all(map(_NUMBER.fullmatch, values)):
            raise forms.ValidationError(DAMAGED)
        return list(map(int, values))


class _Presence(forms.HiddenInput):
    def value_from_datadict(self, data: Mapping[str, Any], files: object, name: str) -> bool:
        return name in data


class Pressed(Verbatim):
    """Whether a button or a tick box with this name was sent, whatever its value."""

    widget = _Presence


class Yes(Verbatim):
    def to_python(self, value: str | None) -> bool:
        return value == "yes"


class ActionForm(forms.Form):
    """Which of a page's forms was sent."""

    action = Line()


class ShownForm(forms.Form):
    """Confirms a change, and names the version or the plan that the page showed."""

    base = Line()


class ShownPlanForm(forms.Form):
    bases = Line()
    digest = Verbatim()  # None until the plan has been shown.


if TYPE_CHECKING:  # Django's class takes a type argument only in its stubs.
    _FolderForm = forms.ModelForm[Folder]
else:
    _FolderForm = forms.ModelForm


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
