"""Masking a project's secrets in any of its text. A password that one file gives away is hidden in all."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from memoryhub.audit.known import secret_values
from memoryhub.audit.secrets import mask, secrets_in_name
from memoryhub.audit.secrets.masker import TextMasker
from memoryhub.files.paths import printable
from memoryhub.files.source import MAX_MEMORY_BYTES, Entry, File, Source, Stat
from memoryhub.files.text import is_wide, readings
from memoryhub.runtimes.survey import Survey
from projects.models import Blob, Checkout, KnownSecret

_COVERS = "X×✕𝖷"  # Plain in both Markdown and YAML, and one to four bytes long.
_SURROGATE = re.compile("[\ud800-\udfff]")


class Masker(TextMasker):
    @classmethod
    def of(cls, checkout: Checkout, survey: Survey | None = None, *more: Survey) -> "Masker":
        """For the secrets in its project's history, and in its files as the surveys have them."""
        known = KnownSecret.objects.filter(checkout__project=checkout.project_id)
        remembered = known.values_list("value", flat=True)
        found = [value for each in (survey, *more) if each for value in secret_values(each)]
        return cls([*found, *remembered])

    def stored(self, blob: Blob) -> str:
        """A version's masked text, without searching it again for what is known of it."""
        text = blob.text
        return mask(text, [*blob.spans(), *self._more_spans(text)])

    def cover(self, data: bytes) -> bytes:
        """Mask bytes without changing their length, so that budgets and cuts stay true."""
        covered = bytearray(data)
        for codec in readings(data):
            errors = "replace" if is_wide(codec) else "surrogateescape"  # Each keeps every byte's place.
            text, done, at = data.decode(codec, errors), 0, 0
            for start, end in sorted(self.spans(_SURROGATE.sub("\ufffd", text))):
                at += len(text[done:start].encode(codec, errors))
                start, done = max(start, done), max(end, done)
                cover = "".join(_cover_for(c, codec) for c in text[start:end]).encode(codec)
                covered[at : at + len(cover)] = cover
                at += len(cover)
        return bytes(covered[: len(data)])


def free_text_masker(checkout: Checkout) -> Callable[[str], str]:
    """It spares a secret in a file's name, which gets its stand-in when the response is masked."""
    known = dict(
        KnownSecret.objects.filter(checkout__project=checkout.project_id)
        .order_by("in_name")
        .values_list("value", "in_name")
    )
    masker = Masker(known)
    return lambda text: mask(text, [span for span in masker.spans(text) if not known.get(text[slice(*span)])])


@lru_cache(maxsize=1024)
def _cover_for(character: str, codec: str) -> str:
    """One character of as many bytes, since one runtime counts characters and another bytes."""
    if character in "\r\n\0":
        return character
    size = len(character.encode(codec, "replace"))
    return next(cover for cover in _COVERS if len(cover.encode(codec)) == size)


def _secrets_in_names(names: Iterable[str]) -> set[str]:
    return {value for name in names for value, _ in secrets_in_name(name)}


def names_in(survey: Survey) -> set[str]:
    paths = [path for document in survey.documents.values() for path in (document.path, document.real_path)]
    paths += [reader.manifest_path for reader in survey.readers if reader.manifest_path]
    return {printable(survey.workspace.name_of(path)) for path in paths}


def secrets_in_history(survey: Survey) -> list[str]:
    """Only those that history holds anyway may be remembered."""
    written = [value for value in secret_values(survey) if any(value in d.written_text for d in survey.texts)]
    return [*written, *_secrets_in_names(names_in(survey))]


def remember_secrets(checkout: Checkout, stored: list[str]) -> None:
    """Call it once the checkout's files, texts and apps are stored."""
    if stored:
        _remember(checkout, map(printable, stored))
        files, texts = (
            rows.values_list("name", flat=True) for rows in (checkout.files, checkout.search_texts)
        )
        apps = checkout.app_summaries.order_by().values_list("manifest", flat=True)
        remember_names(checkout, files.union(texts, apps))


def remember_names(checkout: Checkout, names: Iterable[str]) -> None:
    """For `secret_names`, which masks the secrets in them."""
    if found := _secrets_in_names(names):
        found -= set(checkout.known_secrets.filter(in_name=True).values_list("value", flat=True))
    if found:
        _remember(checkout, found)
        checkout.known_secrets.filter(value__in=found).update(in_name=True)


def _remember(checkout: Checkout, values: Iterable[str]) -> None:
    new = set(values).difference(checkout.known_secrets.values_list("value", flat=True))
    KnownSecret.objects.bulk_create(KnownSecret(checkout=checkout, value=value) for value in new)


class MaskedSource:
    """The disk as a viewer sees it. Every page is then masked before any cap can split a secret."""

    def __init__(self, inner: Source, masker: Masker) -> None:
        self._inner = inner
        self._masker = masker

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        file = self._inner.read(path, limit, partial=partial)
        return file._replace(data=self._masker.cover(file.data))

    def list(self, path: str) -> list[Entry]:
        return self._inner.list(path)

    def stat(self, path: str) -> Stat:
        return self._inner.stat(path)

    def resolve(self, path: str) -> str:
        return self._inner.resolve(path)


def in_each_string(value: object, change: Callable[[str], str]) -> object:
    """The value of a text or JSON field with its strings changed. Keys stay."""
    if isinstance(value, dict):
        return {key: in_each_string(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [in_each_string(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
