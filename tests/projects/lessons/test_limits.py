"""An entry means the same after it is promoted or seeded."""

import pytest

from tests.projects.lessons.pages import cloned, confirm, index, promote, promotion, rows, seeding, wording_on
from tests.world import words, write

pytestmark = pytest.mark.django_db
PNPM = "Install the packages with pnpm"
BRACKETS = "Cargo needs a [[bin]] table, and df[[col]] keeps a frame"


@pytest.mark.parametrize("area", ["store", "claude-code"])
def test_a_prohibition_is_seeded_as_one_and_only_once(world, repository, machine, lead, area):
    claude = {"MEMORY.md": "- [Never do this](g.md) — wipes prod\n", "g.md": "Run make nuke at the root\n"}
    source, own = cloned(repository, machine("veteran"), claude=claude), cloned(repository, world)
    confirm(lead, seeding(lead, source, own, area, "nuke"))
    [seeded] = world.home.glob(".*/**/MEMORY.md")
    assert "## Never do this — wipes prod\n\n- " in seeded.read_text()
    assert "has it already" in words(seeding(lead, source, own, area, "nuke"))


def test_a_topic_that_comes_along_keeps_what_its_front_matter_denies(world, repository, machine, lead):
    store = index("Clusters are shared (see g.md)") | {"g.md": "---\nname: Never do this\n---\n- Wipe one\n"}
    source, own = cloned(repository, machine("veteran"), store), cloned(repository, world)
    confirm(lead, seeding(lead, source, own, "store", "Clusters"))
    assert (own.store / "g.md").read_text() == "# Never do this\n\n- Wipe one\n"


def test_brackets_in_a_sentence_stay(world, repository, machine, lead):
    source, own = cloned(repository, machine("veteran"), index(BRACKETS)), cloned(repository, world)
    assert wording_on(promotion(lead, source, "Cargo")) == f"- {BRACKETS}\n"
    preview = seeding(lead, source, own, "store", "Cargo")
    assert "pointer is dropped" not in words(preview)
    confirm(lead, preview)
    assert own.index.read_text() == index(BRACKETS)["MEMORY.md"]


def test_instructions_under_a_doubtful_heading_are_not_green(world, repository, lead):
    repository.commit({"AGENTS.md": f"# Rules\n\n## Graveyard\n\n- {PNPM}\n"})
    hub = cloned(repository, world, index(PNPM))
    assert "AGENTS.md, line 5, but under “Graveyard”" in rows(lead, hub, "?show=new")[0].text
    assert 'reach-cut">In the instructions' in lead.get(f"{hub.url}lessons/").text


def test_a_seeded_entry_leaves_the_stores_title_behind(world, repository, machine, lead):
    source = cloned(repository, machine("veteran"), index(PNPM))
    own = cloned(repository, world, {"MEMORY.md": "# Never\n- commit secrets\n"})
    confirm(lead, seeding(lead, source, own, "store", "pnpm"))
    assert own.index.read_text() == f"# Never\n- commit secrets\n\n# General\n\n- {PNPM}\n"


@pytest.mark.parametrize("text", ["```sh\nmake\n", "<!-- old\n- x\n"])
def test_a_file_that_leaves_something_open_is_refused(world, repository, machine, lead, text):
    source = cloned(repository, machine("veteran"), index(PNPM))
    own = cloned(repository, world, {"MEMORY.md": text})
    write(own.root / "AGENTS.md", text)
    for page in (seeding(lead, source, own, "store", "pnpm"), promote(lead, own, f"- {PNPM}")):
        assert "on line 1 and does not close it" in words(page)
    assert own.index.read_text() == (own.root / "AGENTS.md").read_text() == text
