"""Which entries a store has, and which of them state one fact."""

import pytest

from memoryhub.curation.lessons.checking import personal_paths
from memoryhub.curation.lessons.comparing import Memory, compare
from memoryhub.curation.lessons.entries import entries_of_store
from memoryhub.curation.lessons.pointers import without_pointers
from memoryhub.markdown.blocks import block_text
from memoryhub.runtimes.registry import STORE_KINDS

FACT_FILE = """\
---
name: No mocks
description: Tests use a real database
type: feedback
---
Integration tests must use a real database.

**Why:** a mock hid a broken migration.
"""


def words(files, area="store"):
    return [(*each.context, each.words) for each in entries_of_store(STORE_KINDS[area], files)]


def is_one_fact(first, second):
    stores = [each if isinstance(each, dict) else {"MEMORY.md": each} for each in (first, second)]
    memories = tuple(Memory(n, "claude-code", str(n), tuple(each.items())) for n, each in enumerate(stores))
    return any(len(lesson.people) == 2 for lesson in compare(memories))


def test_recaps_standards_comments_and_lines_that_lead_a_list_are_no_entries():
    standard = block_text("tests", 1, "- Run the tests.")
    index = f"\ufeff# Project Memory\r\n\r\n{standard}<!-- kept short -->\r\n\r\nNever:\r\n- force-push"
    assert words({"MEMORY.md": index, "recaps.md": "\n## 2026-01-01\nFixed it.\n"}) == [
        ("Never:", "force-push")
    ]


def test_an_entry_of_a_topic_stands_under_its_title_or_its_name():
    files = {"db.md": "# Staging\n\n- port 5432\n", "load-tests.md": "- only after ten\n"}
    assert words(files) == [("Staging", "port 5432"), ("Load tests", "only after ten")]


def test_a_one_fact_file_and_its_line_in_the_index_are_one_entry():
    files = {"MEMORY.md": "- [No mocks](mocks.md) — use a real database\n", "mocks.md": FACT_FILE}
    [(caption, text)] = words(files, "claude-code")
    assert caption == "No mocks"
    assert text.startswith("Integration tests must") and text.endswith("broken migration.")


def test_a_listed_topic_that_is_missing_leaves_its_line():
    assert words({"MEMORY.md": "- [Ports](ports.md): the API is on 4010\n"}, "claude-code")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("- Run the tests before pushing.\n", "## Habits\n\n* Always run tests before you push\n"),
        ("- Deploys need a ticket (see deploys.md)\n", "- Deploys need a ticket [notes.md](notes.md)\n"),
        ("Follow these rules:\n- Deploys need a ticket\n", "- Deploys need a ticket\n"),
        ("Never:\n- force-push to main\n", "- Don't force-push to main.\n"),
        ({"mocks.md": FACT_FILE}, "- Integration tests must use a real database\n"),
        ({"mocks.md": FACT_FILE}, "- Tests use a real database.\n"),
    ],
)
def test_one_fact(first, second):
    assert is_one_fact(first, second) and is_one_fact(second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("- Commit directly to main.\n", "- Never commit directly to main.\n"),
        ("Never:\n- commit directly to main\n", "- commit directly to main\n"),
        ("## Things to avoid\n- Commit directly to main\n", "## Habits\n- Commit directly to main\n"),
        ("## Niemals:\n- direkt auf main committen\n", "- direkt auf main committen\n"),
        ("## Staging\n- The database listens on 5432\n", "## Production\n- The database listens on 5432\n"),
        ("## Redis\n- port 6000\n", "## Postgres\n- port 6000\n"),
        ({"mocks.md": FACT_FILE}, {"mocks.md": FACT_FILE.replace("must use", "must not use")}),
    ],
)
def test_two_facts(first, second):
    assert not is_one_fact(first, second) and not is_one_fact(second, first)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("- Use tabs (see style.md)\n", "- Use tabs\n"),
        ("- Use tabs [style.md](style.md)\n", "- Use tabs\n"),
        ("- Use tabs. See [style.md](style.md).\n", "- Use tabs.\n"),
        ("- Follow [the guide](style.md) closely\n", "- Follow the guide closely\n"),
        ("- Use tabs, as [PEP 8](https://example.com/a.md) does not\n",) * 2,
    ],
)
def test_a_pointer_goes_and_its_sentence_stays(text, left):
    assert without_pointers(text) == left


@pytest.mark.parametrize(
    "path", ["/home/dev/x", "/Users/dev/x", r"C:\Users\dev\x", "~/code/x", "/srv/dev/shop/x"]
)
def test_a_personal_path_is_named(path):
    [warning] = personal_paths(f"- Logs are in `{path}`.", ["/srv/dev/shop"])
    assert path[:6] in warning


@pytest.mark.parametrize(
    "path", ["~/.config/x", "src/home/page.ts", "https://example.com/home/x", "/home/$USER"]
)
def test_a_path_that_everyone_has_is_not(path):
    assert personal_paths(f"- Look in {path}") == []
