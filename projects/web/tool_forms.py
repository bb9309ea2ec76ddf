"""The forms for adding to memory. PizzaPi's tools bend a bad name or drop a stray one; these refuse it."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from memoryhub.curation.adding import Destination
from memoryhub.files.errors import HubError
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.stores import StoreKind
from memoryhub.runtimes.workspace import KEYED_AREA
from projects.edits import editing
from projects.web.forms import Line, Pressed, Text


def _topic_file(typed: str, kind: StoreKind = STORE_KINDS[KEYED_AREA]) -> str:
    special = list(filter(None, (kind.index, kind.recaps)))
    if typed.strip().lower().removesuffix(".md") + ".md" in map(str.lower, special):
        what = "are not topics" if kind.recaps else "is not a topic"
        raise forms.ValidationError(f"{' and '.join(special)} {what}. Choose another name.")
    try:
        return editing.topic_name(typed, kind.area).partition("/")[2]
    except HubError as error:
        raise forms.ValidationError(str(error)) from None


class FactForm(forms.Form):
    summary = Text()
    detail = Text()
    topic = Line()
    destination = Line()
    on_top = Pressed()

    def __init__(self, data: QueryDict, destinations: Mapping[str, Destination]) -> None:
        super().__init__(data)
        self._destinations = destinations

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        summary, detail, topic = (
            " ".join(data["summary"].strip().splitlines()),
            data["detail"].strip(),
            data["topic"],
        )
        if not self._destinations:
            raise forms.ValidationError("Nothing was added: no agent here is known to load a memory file.")
        first, *others = self._destinations.values()
        if others and not (data["destination"] or first.is_pizzapis):  # The form of 0.1.0 named none.
            raise forms.ValidationError("Choose which agent the fact is for.")
        destination = self._destinations.get(data["destination"]) if data["destination"] else first
        if destination is None:
            raise forms.ValidationError("No agent loads that file any more. Choose where the fact goes.")
        if not summary:
            raise forms.ValidationError("Write the fact under Summary.")
        kind = destination.index_of
        if topic.strip() and not kind:
            raise forms.ValidationError(
                "Only the index of an agent's memory has topics. Leave the topic empty."
            )
        topic = _topic_file(topic, kind) if kind and topic.strip() else ""
        if topic and not detail:
            raise forms.ValidationError("A topic holds the detail. Write some, or leave the topic empty.")
        if detail and not topic and kind:
            raise forms.ValidationError("Name a topic for the detail, since the index takes only one line.")
        return data | {"summary": summary, "detail": detail, "topic": topic, "destination": destination}


class AppendForm(forms.Form):
    topic = Line()
    text = Text()

    def clean_topic(self) -> str:
        if not self.cleaned_data["topic"].strip():
            raise forms.ValidationError("Name the topic to append to.")
        return _topic_file(self.cleaned_data["topic"])

    def clean_text(self) -> str:
        if not (text := str(self.cleaned_data["text"]).strip()):
            raise forms.ValidationError("Write the text to append.")
        return text


class ReplaceForm(forms.Form):
    """Its fields have the names that the runtime gives them."""

    file = Line()
    oldText = Text()
    newText = Text()

    def __init__(self, data: QueryDict, texts: Mapping[str, str]) -> None:
        super().__init__(data)
        self._texts = texts

    def clean(self) -> dict[str, Any]:
        name, old, new = (self.cleaned_data[field] for field in ("file", "oldText", "newText"))
        name = name if name in self._texts else f"{name}.md"
        if (text := self._texts.get(name)) is None:
            raise forms.ValidationError("The store has no such file. Choose one from the list.")
        if not old:
            raise forms.ValidationError("Give the text to replace.")
        if old == new:
            raise forms.ValidationError("The two texts are the same, so nothing would change.")
        # A browser cannot say which line endings were meant, so they are the file's own.
        if "\r\n" in text and ("\n" not in old or old not in text):
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        if not (count := text.count(old)):
            raise forms.ValidationError(f"{name} does not hold that text. Copy it letter for letter.")
        if count > 1:
            raise forms.ValidationError(f"That text occurs {count} times in {name}. Give more of its line.")
        return {"file": name, "oldText": old, "newText": new}


class RecapForm(forms.Form):
    summary = Text()

    def clean_summary(self) -> str:
        if not (summary := str(self.cleaned_data["summary"]).strip()):
            raise forms.ValidationError("A recap needs some text. An empty one would hide the one before it.")
        return summary
