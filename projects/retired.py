"""Released functions that MemoryHub no longer calls. `memoryhub.aliases` keeps them at their old paths."""

from django.db import transaction

from memoryhub.files.write import Writer
from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.prompt import Prompt
from projects.checkouts import history
from projects.checkouts.looking import Look
from projects.index import search
from projects.models import Checkout, SearchText


def interrupted_folders(seen: Look) -> list[str]:
    return seen.backend.unfinished_folders(seen)


def main_prompt(reader: Reader) -> Prompt:
    return reader.main_prompt


@transaction.atomic
def record_survey(look: Look) -> None:
    history.keep_unrecorded([look])
    history.record_surveys([look])


def search_again(checkout: Checkout) -> None:
    checkout.backend.search_again()


def store(checkout: Checkout, rows: list[SearchText]) -> None:
    search.replace_texts([checkout.pk], rows)


def writer(look: Look, edit: history.Edit) -> Writer:
    return look.backend.writer(look, edit)
