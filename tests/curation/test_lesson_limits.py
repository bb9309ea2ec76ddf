"""What denies or limits an entry counts when entries are compared, and goes wherever the entry goes."""

import pytest

from memoryhub.curation.lessons.adding import at_the_end, at_the_top
from memoryhub.curation.lessons.comparing import Memory, compare
from memoryhub.curation.lessons.entries import entries_in
from memoryhub.curation.lessons.promoting import wording_of
from memoryhub.files.errors import HubError
from memoryhub.markdown.outline import new_entry

FACT = "Squash commits on feature branches"
ITEM = f"- {FACT}\n"
CODE = "```sh\nmake nuke\n```\n"


def lessons(*stores, instructions=""):
    stores = [each if isinstance(each, dict) else {"MEMORY.md": each} for each in stores]
    memories = tuple(Memory(n, "claude-code", str(n), tuple(each.items())) for n, each in enumerate(stores))
    return compare(memories, tuple(entries_in("AGENTS.md", instructions)))


def promoted(*stores):
    return wording_of([lesson.lead.entry for lesson in lessons(*stores)], lambda name: False)


def fact_file(label="Squash", hook="squash commits", name="squash", description=FACT, more=""):
    text = f"---\nname: {name}\ndescription: {description}\n---\n{FACT}\n\n**Why:** the old log.\n{more}"
    return {"MEMORY.md": f"- [{label}](a.md) — {hook}\n", "a.md": text}


HEADINGS = ["Stop doing", "Pitfalls", "Things that break the build", "Dev", "Live", "Don’ts", "不要"]
LIMITED = [
    *((heading, f"## {heading}\n\n{ITEM}") for heading in HEADINGS),
    ("Never do these", f"# Never do these\n\n{ITEM}"),
    ("for staging only", f"The steps below are for staging only.\n\n{ITEM}"),
    ("Never do this", fact_file(label="Never do this")),
    ("do NOT do this", fact_file(hook="do NOT do this")),
    ("only on Windows", fact_file(hook="only on Windows; elsewhere rebase")),
    ("Rejected idea", fact_file(name="Rejected idea")),
    ("must never be run", fact_file(description=">-\n  must never be run")),
    ("Never do this", fact_file(more="\nNever do this.\n")),
    ("only in forks", fact_file(more="**How to apply:** only in forks\n")),
    ("Never", {"MEMORY.md": "## Never\n- [Git](a.md)\n", "a.md": f"{ITEM}- Tag by hand\n"}),
    ("Avoid these", {"MEMORY.md": "- Avoid these (see git.md)\n", "git.md": ITEM}),
]


@pytest.mark.parametrize(("limit", "store"), LIMITED)
def test_a_limited_entry_is_another_fact_and_keeps_its_limit(limit, store):
    found = lessons(store, ITEM, instructions=ITEM)
    assert all(len(each.people) == 1 for each in found)
    assert [each.people for each in found if each.stated_in or each.resembles] == [{"1"}]
    assert limit in promoted(store)


def test_ordinary_subjects_do_not_tell_facts_apart():
    stores = [f"## {heading}\n{ITEM}" for heading in ("Build", "Tooling", "Testing", "Git & pull requests")]
    [lesson] = lessons(*stores, ITEM, f"# Shop memory\n{ITEM}", fact_file(), instructions=f"# Shop\n{ITEM}")
    assert len(lesson.people) == 7 and lesson.stated_in


@pytest.mark.parametrize(
    ("doubt", "store"),
    [
        ("Graveyard", f"## Graveyard\n{ITEM}"),
        ("Graveyard", f"# Graveyard\n{ITEM}"),
        ("❌", f"## ❌\n{ITEM}"),
        ("loses the authors", fact_file(hook="loses the authors")),
        ("No merge commits", fact_file(label="No merge commits")),
    ],
)
def test_a_heading_that_cannot_be_judged_is_shown_and_passed_on(doubt, store):
    [lesson] = lessons(ITEM, ITEM, store, instructions=ITEM)
    assert len(lesson.people) == 3 and lesson.resembles and not lesson.stated_in
    assert [users[0].entry.context for users in lesson.wordings] == [(doubt,), ()]
    assert promoted(ITEM, ITEM, store).startswith(f"## {doubt}\n")


def test_the_same_words_under_two_subjects_of_one_file_are_two_facts():
    assert len(lessons(f"## Shop\n{ITEM}\n## Warehouse\n{ITEM}")) == 2


@pytest.mark.parametrize("lead", ["Never run this.", "- Never run this."])
def test_code_goes_with_what_stands_above_it(lead):
    text = f"{lead}\n\n{CODE}"
    assert len(lessons(text)) == 1 and promoted(text) == text


def test_a_paragraph_above_a_list_is_a_fact_too_and_is_written_once():
    text = f"## Git\n\nThe team gave up on all of that.\n\n{ITEM}"
    paragraph, item = lessons(text)
    assert item.lead.entry.context == ("Git", paragraph.lead.entry.words)
    assert promoted(text) == text


def test_a_paragraph_does_not_come_to_lead_a_list_that_it_did_not_lead():
    paragraph = "The rest is for staging only.\n"
    assert promoted(paragraph, ITEM) == f"{ITEM}\n{paragraph}"
    assert at_the_end("AGENTS.md", paragraph, [new_entry(ITEM)])[1] == f"## General\n\n{ITEM}"


def test_a_limit_in_the_summary_of_several_entries_goes_with_each():
    store = {"MEMORY.md": "- [Git](a.md): for the staging mirror\n", "a.md": f"{ITEM}- Tag by hand\n"}
    assert [each.lead.entry.context for each in lessons(store)] == [("for the staging mirror", "Git")] * 2


def test_what_is_commented_out_is_not_stated():
    [lesson] = lessons(ITEM, instructions=f"<!-- old\n{ITEM}\n-->\n")
    assert not lesson.stated_in


@pytest.mark.parametrize("add", [at_the_end, lambda *args: at_the_top(*args, None)])
@pytest.mark.parametrize("piece", [ITEM, f"## Git\n\n{ITEM}"])
@pytest.mark.parametrize(
    "text",
    [
        "# Never\n\n- Commit secrets\n",
        "\ufeff# Staging only\r\n\r\nAsk first.\r\n\r\n- Wipe it\r\n",
        "# Rules\n\nA shop.\n\nIt sells tea.\n\n## Money\n\n- Use cents\n",
        "# Rules\n\nAvoid all of these.\n\n- Commit secrets\n",
    ],
)
def test_added_text_comes_under_no_limit_and_lifts_none(add, piece, text):
    [entry] = entries_in("", piece)
    after = entries_in("", add("AGENTS.md", text, [entry.filed])[0].after.decode())
    [added] = [each for each in after if FACT in each.text]
    assert set(added.context) - {"Rules"} == set(entry.context)
    assert [each.context[-1:] for each in after if each != added] == [
        each.context[-1:] for each in entries_in("", text)
    ]


@pytest.mark.parametrize(
    ("end", "said"), [("```sh\nmake\n", "block of code"), ("<!-- old\n- x\n", "comment")]
)
def test_nothing_is_added_inside_what_is_left_open(end, said):
    with pytest.raises(HubError, match=f"AGENTS.md opens a {said} on line 3"):
        at_the_end("/shop/AGENTS.md", f"# Rules\n\n{end}", [new_entry(ITEM)])


def test_the_mark_of_a_comment_in_code_opens_none():
    assert at_the_end("AGENTS.md", "- Start with `<!--`\n\n```\n<!--\n```\n", [new_entry(ITEM)])[1] == ITEM
