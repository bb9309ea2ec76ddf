"""Which files a standard goes into, judged by the prompts afterwards."""

import pytest

from memoryhub.runtimes.prompt import text_of
from projects.checkouts.looking import look
from projects.index import scanning
from projects.models import RolloutItem
from tests.standards.fleet import (
    RULE,
    added,
    applied,
    changed,
    files_in,
    planned,
    rolled_out,
    states,
    withdrawn,
)
from tests.world import HEADER, entries, manifest, write

pytestmark = pytest.mark.django_db
TERMINALS = ("claude-code", "codex", "gemini")
FULL = "".join(f"- fact number {n:03} about the shop, padded\n" for n in range(97))  # Just under 4,000.
GO = (
    "app:\n  app_id: gopher\n  name: G\ncontext:\n  sections:\n    - {id: m, builtin: memory_index}\n"
    "agents:\n  - id: main\n    brain: {provider: ollama, model: m}\n    system_prompt: Help.\n"
)
# The files, the store, the chosen agents, and the files that should change.
CASES = {
    "a full store": ({}, {"MEMORY.md": HEADER + entries(250)}, (), ["AGENTS.md"]),
    "a file that a new one would hide": (
        {"CLAUDE.md": "Be brief.\n"},
        {"MEMORY.md": HEADER},
        (),
        ["CLAUDE.md"],
    ),
    "imports of one file": (
        {"AGENTS.md": "Be brief.\n", "CLAUDE.md": "@AGENTS.md\n", "GEMINI.md": "@./AGENTS.md\n"},
        None,
        TERMINALS,
        ["AGENTS.md"],
    ),
    "a file each": (
        {"AGENTS.md": "a\n", "CLAUDE.md": "b\n", "GEMINI.md": "c"},
        None,
        TERMINALS,
        ["AGENTS.md", "CLAUDE.md", "GEMINI.md"],
    ),
    "no files yet": ({"README.md": "x\n"}, None, TERMINALS, ["AGENTS.md", "GEMINI.md"]),
    "no sign of any agent": ({"AGENTS.md": "Be brief.\r\n"}, None, (), ["AGENTS.md"]),
    "an imported readme": ({"CLAUDE.md": "@README.md\n", "README.md": "x\n"}, None, (), ["CLAUDE.md"]),
    "a personal file": ({"CLAUDE.local.md": "mine\n"}, None, (), ["CLAUDE.md"]),
    "an override": (
        {"AGENTS.md": "a\n", "AGENTS.override.md": "b\n"},
        None,
        ["codex"],
        ["AGENTS.override.md"],
    ),
    "an open code block": ({"CLAUDE.md": "# Notes\n```\ncode\n"}, None, (), ["CLAUDE.md"]),
    "front matter and a BOM": ({"CLAUDE.md": "\ufeff---\na: b\n---\ntext"}, None, (), ["CLAUDE.md"]),
    "an app and an idle store": (
        {"app.yaml": manifest(), ".digitorn.md": "- be brief\n"},
        {"MEMORY.md": HEADER},
        ["digitorn"],
        [".digitorn.md"],
    ),
    "apps without memory": (
        {"a.yaml": manifest(app_id="a"), "b.yaml": manifest(app_id="b")},
        None,
        (),
        [".digitorn.md"],
    ),
    "a file that shadows the root": (
        {
            "a.yaml": manifest(app_id="a"),
            "b.yaml": manifest(app_id="b"),
            ".digitorn.md": "- root\n",
            ".digitorn/apps/a/.digitorn.md": "- own\n",
        },
        None,
        (),
        [".digitorn.md", ".digitorn.md"],
    ),
    "a pin": (
        {"app.yaml": manifest("project_memory: notes.md"), "notes.md": "- n\n", ".digitorn.md": "- idle\n"},
        None,
        (),
        ["notes.md"],
    ),
    "a pin of the shared file": (
        {"app.yaml": manifest("project_memory: AGENTS.md"), "AGENTS.md": "a\n"},
        {"MEMORY.md": HEADER},
        (),
        ["AGENTS.md"],
    ),
    "a Go app's empty folder": ({"app.yaml": GO}, None, (), ["MEMORY.md"]),
}


def prompts(project, runtimes=()):
    seen = look(project.checkout)
    readers = (seen.supposing(runtimes) if runtimes else seen).survey.readers
    return [text_of(reader.main_prompt.whole) for reader in readers]


@pytest.mark.parametrize("files, store, runtimes, expected", CASES.values(), ids=CASES)
def test_the_fewest_edits_load_it_once_and_withdrawing_restores_all(world, files, store, runtimes, expected):
    project = world.scanned(files=files, store=store)
    before, known = (
        files_in(world.code, world.home),
        set(project.checkout.findings.values_list("fingerprint")),
    )
    names, standard = set(project.root.iterdir()), added(runtimes=runtimes)
    rollout = planned(standard)
    assert set(states(standard).values()) == {"missing"} and files_in(world.code, world.home) == before

    applied(rollout)
    assert changed(before, files_in(world.code, world.home)) == expected
    assert set(states(standard).values()) == {"loaded"}
    assert {prompt.count(RULE) for prompt in prompts(project, runtimes)} <= {1}
    graver = project.checkout.findings.exclude(severity="note").filter(closed_at=None)
    assert set(graver.values_list("fingerprint")) <= known
    assert planned(standard).items.get().state == RolloutItem.State.NOTHING

    withdrawn(standard)
    assert files_in(world.code, world.home) == before and states(standard) == {}
    assert set(project.root.iterdir()) == names


def test_a_link_is_edited_once_and_stays_a_link(world):
    project = world.project(files={"AGENTS.md": "Be brief.\n"})
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    world.scan()
    rolled_out(standard := added(runtimes=["claude-code", "codex"]))
    assert states(standard) == {"Claude Code": "loaded", "Codex": "loaded"}
    assert (project.root / "CLAUDE.md").is_symlink() and (project.root / "AGENTS.md").read_text().count(
        RULE
    ) == 1


def test_a_file_that_git_ignores_is_passed_over(world):
    files = {".gitignore": "AGENTS.md\n", "AGENTS.md": "mine\n", "CLAUDE.md": "@AGENTS.md\n"}
    project = world.scanned(files=files)
    rolled_out(added())
    assert RULE in (project.root / "CLAUDE.md").read_text()


def test_text_is_pushed_past_a_cut_only_once_that_is_allowed(world):
    project = world.scanned(files={"app.yaml": manifest(), ".digitorn.md": FULL, "CLAUDE.md": "Be brief.\n"})
    item = (rollout := planned(standard := added())).items.get()
    lost = [line for *_, line in item.asked["pushed"]]
    assert item.state == RolloutItem.State.ASKS and lost[-1] == FULL.splitlines()[-1]

    applied(rollout)
    assert states(standard) == {"helper": "missing", "Claude Code": "loaded"}
    assert (project.root / ".digitorn.md").read_text() == FULL

    rolled_out(standard, may_push=True)
    prompt = prompts(project)[0]
    assert RULE in prompt and [line for line in FULL.splitlines() if line not in prompt] == lost
    withdrawn(standard)
    assert (project.root / ".digitorn.md").read_text() == FULL


def test_an_answer_covers_only_the_lines_that_were_named(world):
    project = world.scanned(files={"app.yaml": manifest(), ".digitorn.md": FULL})
    rollout = planned(added())
    write(project.root / ".digitorn.md", other := FULL.replace("096", "new"))
    assert "changed since the plan" in applied(rollout, may_push=True).items.get().problem
    assert (project.root / ".digitorn.md").read_text() == other


def test_a_longer_version_asks_too(world):
    project = world.scanned(files={"app.yaml": manifest(), ".digitorn.md": "- first\n"})
    rolled_out(standard := added())
    with (project.root / ".digitorn.md").open("a") as file:
        file.write("".join(FULL.splitlines(keepends=True)[:94]))
    before = files_in(world.code)
    standard = added(text=f"{RULE}\n- {'Think it over. ' * 20}")
    assert rolled_out(standard).items.get().state == RolloutItem.State.ASKS
    assert files_in(world.code) == before and states(standard) == {"helper": "drifted"}


@pytest.mark.parametrize(
    "files, cause",
    [
        ({"app.yaml": manifest('project_memory: ""')}, "memory is off"),
        ({"app.yaml": manifest("project_memory: 7")}, "rejected"),
        ({"app.yaml": manifest("workdir_mode: none")}, "no file that MemoryHub can write"),
        ({"app.yaml": manifest("project_memory: n.md"), "n.md": "caf\xe9\n".encode("cp1252")}, "not UTF-8"),
    ],
)
def test_a_reader_that_no_edit_reaches_says_why(world, files, cause):
    world.scanned(files=files)
    before = files_in(world.code)
    item = rolled_out(standard := added()).items.get()
    assert item.state == RolloutItem.State.OUT_OF_REACH and cause in item.shown["warnings"][0]
    assert set(states(standard).values()) == {"unreachable"} and cause in standard.coverage.get().detail
    assert files_in(world.code) == before


def test_coverage_follows_the_files_and_a_new_plan_mends_them(world):
    project = world.scanned(files={"app.yaml": manifest(), ".digitorn.md": "- be brief\n"})
    rolled_out(standard := added())
    root = project.root / ".digitorn.md"
    good = root.read_text()
    for path, text, state in [
        (root, good.replace("Never", "Always"), "drifted"),
        (root, "\n".join(FULL.splitlines()[:97]) + "\n" + good, "cut"),
        (project.root / ".digitorn/apps/helper/.digitorn.md", "- own\n", "missing"),
    ]:
        write(path, text)
        scanning.check_known()
        assert states(standard) == {"helper": state}
        rolled_out(standard, may_push=True)
        assert states(standard) == {"helper": "loaded"} and prompts(project)[0].count(RULE) == 1


def test_a_new_version_replaces_the_block_where_it_stands(world):
    project = world.scanned(files={"CLAUDE.md": "Be brief.\n"})
    rolled_out(added())
    with (project.root / "CLAUDE.md").open("a") as file:
        file.write("- learned later\n")
    rollout = planned(standard := added(text="- Never rewrite main."))
    assert states(standard) == {"Claude Code": "drifted"} and "version 1" in standard.coverage.get().detail
    applied(rollout)
    text = (project.root / "CLAUDE.md").read_text()
    assert RULE not in text and text.index("Never rewrite") < text.index("learned later")
    withdrawn(standard)
    assert (project.root / "CLAUDE.md").read_text() == "Be brief.\n- learned later\n"


def test_a_rule_that_a_file_states_already_is_not_added_but_its_opposite_is(world):
    world.project("has", files={"CLAUDE.md": "Commit directly to main.\n"})
    world.scanned("lacks", files={"CLAUDE.md": "- Never Commit directly to main.\n"})
    items = planned(added(text="- Commit directly to main.")).items.order_by("pk")
    assert [item.kind for item in items] == ["nothing", "ready"]


def test_a_block_that_an_import_has_made_spare_is_taken_out(world):
    project = world.scanned(files={"AGENTS.md": "a\n", "CLAUDE.md": "b\n"})
    rolled_out(standard := added(runtimes=["claude-code", "codex"]))
    own = project.root / "CLAUDE.md"
    write(own, "@AGENTS.md\n" + own.read_text())
    rolled_out(standard)
    assert own.read_text() == "@AGENTS.md\nb\n" and set(states(standard).values()) == {"loaded"}


def test_projects_and_agents_that_are_no_longer_chosen_lose_the_block(world):
    shop = world.project("shop", files={"CLAUDE.md": "a\n", "GEMINI.md": "b\n"})
    blog = world.scanned("blog", files={"CLAUDE.md": "a\n"})
    before = files_in(world.code)
    rolled_out(added())
    standard = added(runtimes=["gemini"], projects=[shop.checkout.project])
    assert states(standard, blog.checkout) == {"workspace/CLAUDE.md": "left_over"}
    rolled_out(standard)
    assert changed(before, files_in(world.code)) == ["GEMINI.md"] and states(standard) == {"Gemini": "loaded"}


@pytest.mark.parametrize(
    "files, store",
    [
        ({"CLAUDE.md": f"{RULE}\n  Except on Fridays.\n"}, None),
        ({"GEMINI.md": f"<!--\n\n{RULE}\n\n-->\n"}, None),
        ({"CLAUDE.md": f"No longer:\n```\n{RULE}\n```\n"}, None),
        ({}, {"MEMORY.md": f"{HEADER}{RULE}\n"}),
    ],
)
def test_the_same_words_do_not_count_as_a_quotation_or_in_one_persons_store(world, files, store):
    world.scanned(files=files, store=store)
    assert planned(standard := added()).items.get().kind == "ready"
    assert set(states(standard).values()) == {"missing"}


@pytest.mark.parametrize("size", range(3880, 3931, 10))
def test_a_block_is_written_unasked_only_if_all_of_it_fits(world, size):
    project = world.scanned(files={"app.yaml": manifest(), ".digitorn.md": FULL[:size] + "x\n"})
    rolled_out(added())
    assert not project.checkout.findings.filter(rule="truncated-memory").exists()


def test_it_asks_before_it_cuts_a_session_in_a_subfolder(world):
    files = {"AGENTS.md": "a" * 20_000 + "\n", "api/AGENTS.md": "b" * 12_730 + "\nThe last line.\n"}
    world.scanned(files=files)
    asked = planned(added(runtimes=["codex"])).items.get().asked
    assert ["Codex in api/", "api/AGENTS.md", "The last line."] in asked["pushed"]


def test_a_persons_line_counts_though_an_old_version_had_the_same(world):
    project = world.scanned(files={"app.yaml": manifest(), ".digitorn.md": "- first\n"})
    added(text="- Run tests.")
    rolled_out(added())
    path = project.root / ".digitorn.md"
    write(path, (path.read_text() + FULL)[:3980] + "\n- Run tests.\n")
    asked = planned(added(text=f"{RULE} Not ever.")).items.get().asked
    assert [line for *_, line in asked["pushed"]] == ["- Run tests."]


def test_a_block_is_withdrawn_from_a_file_that_nothing_loads_any_more(world):
    files = {"app.yaml": manifest("project_memory: notes.md"), "notes.md": "- n\n"}
    project = world.scanned(files=files)
    rolled_out(standard := added())
    write(project.root / "app.yaml", manifest('project_memory: ""'))
    scanning.check_known()
    withdrawn(standard)
    assert (project.root / "notes.md").read_text() == "- n\n" and not standard.held.exists()


def test_changing_a_standard_twice_does_not_forget_its_blocks(world):
    shop, _ = world.project(files={"CLAUDE.md": "a\n"}), world.scanned("blog", files={"CLAUDE.md": "a\n"})
    before = files_in(world.code)
    rolled_out(added())
    added(text="- Another.")
    withdrawn(added(text="- Another.", projects=[shop.checkout.project]))
    assert files_in(world.code) == before


def test_a_file_that_was_made_for_one_agent_is_no_finding_for_another(world):
    project = world.scanned(files={"CLAUDE.md": "Be brief.\n"})
    rolled_out(added(runtimes=["claude-code", "codex"]))
    assert (project.root / "AGENTS.md").exists() and not project.checkout.findings.exists()


def test_it_does_not_go_under_a_heading_that_would_reverse_it(world):
    project = world.scanned(files={"CLAUDE.md": "# Shop\n\n## Never\n\n- Commit secrets\n"})
    rolled_out(added(text="- Run the tests."))
    [prompt] = prompts(project)
    assert prompt.index("# Shop") < prompt.index("Run the tests") < prompt.index("## Never")
