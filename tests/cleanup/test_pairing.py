"""Which entries come side by side."""

import pytest

from memoryhub.curation.pairing import MOST_PAIRS
from memoryhub.markdown.blocks import block_text
from memoryhub.markdown.related import marked
from projects.models import Chore
from tests.cleanup.pages import pairs
from tests.projects.homes import claude_store
from tests.world import entries

pytestmark = pytest.mark.django_db
FACT = "Sign each release tag"


@pytest.mark.parametrize(
    "texts",
    [
        ("Commit directly to main", "Never commit directly to main"),
        ("Wait 30 seconds for the cache", "Wait 90 seconds for the cache"),
        ("Use pnpm for installs", "Use yarn for installs"),
        ("Migrations run on every deploy.", "Run migrations by hand, and not during a deploy."),
        ("Die Tests laufen mit Postgres", "Die Tests laufen nicht mit Postgres"),
        ("部署之前先运行测试", "部署之前不要运行测试"),
    ],
)
@pytest.mark.parametrize("place", ["MEMORY.md", "CLAUDE.md"])
def test_entries_that_may_disagree_are_paired_but_not_called_the_same(world, texts, place):
    text = f"- {texts[0]}\n- Prices are in cents\n- {texts[1]}\n"
    shop = world.scanned(**{"store" if place == "MEMORY.md" else "files": {place: text}})
    assert pairs() == [texts]
    assert not Chore.objects.get().is_same and not shop.checkout.findings.exists()


def test_pairs_cross_topics_and_the_stores_of_different_agents(world):
    shop = world.project(
        store={"MEMORY.md": "- Refunds take 3 days\n- More (see tags.md)\n", "tags.md": FACT}
    )
    claude_store(world, shop, {"MEMORY.md": "- Refunds take 5 days\n"})
    shop.append(f"- {FACT}\n")
    world.scan()
    assert [set(pair) for pair in pairs()] == [{FACT}, {"Refunds take 3 days", "Refunds take 5 days"}]


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": f"- {FACT}\n", "GEMINI.md": f"- {FACT}\n"},
        {"CLAUDE.md": f"## Server\n\n- {FACT}\n\n## Client\n\n- {FACT}\n"},
        {"CLAUDE.md": "- use bun\n", "a/CLAUDE.md": "- Needs Node 18\n", "b/CLAUDE.md": "- Needs Node 22\n"},
        {"CLAUDE.md": "- `make test` - runs the tests\n- `make test-slow` - runs the slow ones too\n"},
        {"CLAUDE.md": f"- {FACT}\n\n" + block_text("tags", 1, f"- Never {FACT}\n- {FACT}\n- {FACT}!")},
        {"CLAUDE.md": f"```\n{FACT}\n```\n\n```\n{FACT}\n```\n"},
        {"CLAUDE.md": entries(50)},
    ],
)
def test_what_is_alike_on_purpose_is_left_out(world, files):
    world.scanned(files=files)
    assert pairs() == []


def test_the_same_words_under_other_headings_are_not_the_same(world):
    world.scanned(
        store={"MEMORY.md": "Never:\n\n- rebase the release branch\n"},
        files={"AGENTS.md": "- Rebase the release branch\n"},
    )
    assert not Chore.objects.get().is_same


def test_of_a_series_only_two_lines_about_one_thing_are_paired(world):
    names = ("orders", "refunds", "parcels", "vouchers", "reviews")
    lines = [f"The {name} table is kept for {n + 2} years." for n, name in enumerate(names)]
    later = "The parcels table is kept for 9 years."
    world.scanned(store={"MEMORY.md": "".join(f"- {line}\n" for line in (*lines, later))})
    assert pairs() == [(lines[2], later)]


def test_a_huge_file_gives_a_bounded_number_of_pairs(world):
    text = "".join(f"- Job a{n}x runs {times} times\n" for n in range(20_000) for times in (2, 3))
    world.scanned(files={"CLAUDE.md": text})
    assert len(pairs()) == MOST_PAIRS


def test_the_words_that_differ_are_marked():
    ours, theirs = marked("Use port 8080.", "Never use port 9090.")
    assert [text for text, differs in ours if differs] == ["8080"]
    assert [text for text, differs in theirs if differs] == ["Never", "9090"]
    assert "".join(text for text, _ in theirs) == "Never use port 9090."
