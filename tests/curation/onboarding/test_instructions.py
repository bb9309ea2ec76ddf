"""The shared AGENTS.md. What an agent gets is read from a new survey of the files that were written."""

import json

import pytest

from memoryhub.curation.onboarding import starters
from memoryhub.curation.onboarding.creating import create
from memoryhub.curation.onboarding.planning import Choices, propose
from memoryhub.curation.onboarding.prospect import Prospect, workspaces_in
from memoryhub.curation.onboarding.screening import without_mentions
from memoryhub.curation.onboarding.verdicts import Answer
from memoryhub.files.confined import Bounds
from memoryhub.files.errors import WriteError
from memoryhub.files.source import Disk
from memoryhub.files.write import Event
from memoryhub.runtimes.discovery import discover
from memoryhub.runtimes.prompt import text_of
from tests.world import HEADER, entries, made_up_secret, manifest, write

THREE = ("claude-code", "codex", "gemini")
FOUR = ("pizzapi", *THREE)
GO = {"go.mod": "module shop\n"}
FACT = "`go test ./...`"
OURS = "- Deploy on Mondays only.\n"
IMPORTS = {"CLAUDE.md": "@AGENTS.md", "GEMINI.md": "@./AGENTS.md"}
NOTES = "# Notes\n\n- Use tabs in every file.\n"


def prospect_of(project):
    home, root = project.store.parents[1], str(project.root)
    others = {area: [str(home.parent / f".{area.removesuffix('-code')}")] for area in THREE}
    found = discover(Disk(), [root], [str(home)], Bounds(), with_orphans=False, other_homes=others)
    [workspace] = workspaces_in([root], found, str(home), other_homes=others)
    return Prospect(workspace, Bounds(), {})


def plan(project, runtimes=THREE, **choices):
    return propose(prospect_of(project), Choices(runtimes=runtimes, **choices))


def onboard(project, runtimes=THREE, **choices):
    """Returns the proposal, having checked what holds for every one."""
    proposal = plan(project, runtimes, **choices)
    create(proposal)
    assert proposal.verdicts_on_disk() == proposal.verdicts
    assert plan(project, runtimes, **choices).plan.changes == ()
    return proposal


def names(proposal):
    return [proposal.prospect.workspace.short(change.path) for change in proposal.plan.changes]


def times(project, text, runtimes=THREE):
    """How often each agent's prompt holds it."""
    readers = prospect_of(project).counting(THREE).survey.readers
    prompts = {reader.runtime.id: text_of(reader.main_prompt.whole) for reader in readers}
    return [prompts[runtime].count(text.strip()) for runtime in runtimes]


def verdict(proposal, name):
    return next(each for each in proposal.verdicts if each.name.startswith(name))


def problems(project):
    return [each.rule for each in prospect_of(project).counting(THREE).findings if each.severity != "note"]


@pytest.mark.parametrize(
    ("runtime", "files", "written"),
    [
        ("codex", {}, ["AGENTS.md"]),
        ("codex", {"CLAUDE.md": NOTES}, ["AGENTS.md"]),
        ("claude-code", {}, ["AGENTS.md"]),
        ("claude-code", {"CLAUDE.md": "\n"}, ["AGENTS.md"]),
        ("claude-code", {"CLAUDE.md": "@AGENTS.md\n"}, ["AGENTS.md"]),
        ("claude-code", {"CLAUDE.md": NOTES}, ["AGENTS.md", "CLAUDE.md"]),
        ("claude-code", {"CLAUDE.md": "@./AGENTS.md\n"}, ["AGENTS.md"]),
        ("claude-code", {".claude/CLAUDE.md": NOTES}, ["AGENTS.md", ".claude/CLAUDE.md"]),
        ("claude-code", {"CLAUDE.local.md": NOTES}, ["AGENTS.md", "CLAUDE.md"]),
        ("gemini", {}, ["AGENTS.md", "GEMINI.md"]),
        ("gemini", {"GEMINI.md": NOTES}, ["AGENTS.md", "GEMINI.md"]),
        ("gemini", {".gemini/settings.json": '{"context": {"fileName": "AGENTS.md"}}'}, ["AGENTS.md"]),
    ],
)
def test_the_least_is_written(world, runtime, files, written):
    project = world.project(files=GO | files)
    proposal = onboard(project, [runtime])
    assert names(proposal) == written
    assert [each.answer for each in proposal.verdicts] == [Answer.YES]
    assert (times(project, FACT, [runtime]), problems(project)) == ([1], [])
    assert list(world.home.iterdir()) == []


def test_five_agents_get_each_line_once(world):
    project = world.project(files=GO | {"app.yaml": manifest()})
    five = (*FOUR, "digitorn")
    proposal = onboard(project, five, starter=starters.BUILT_IN["habits"])
    assert names(proposal) == ["AGENTS.md", "GEMINI.md", "MEMORY.md", ".digitorn.md"]
    assert (project.root / "GEMINI.md").read_text() == "@./AGENTS.md\n"
    assert times(project, FACT, five) == times(project, "Working habits", five) == [1] * 5
    assert [each.answer for each in proposal.verdicts] == [Answer.YES] * 4 + [Answer.OWN_FILE]
    assert problems(project) == []


def test_an_app_that_names_the_shared_file_needs_no_other(world):
    project = world.project(files=GO | {"app.yaml": manifest("project_memory: AGENTS.md")})
    long = starters.from_text("long", entries(400))
    proposal = onboard(project, ["digitorn", "codex"], starter=long)
    assert (names(proposal), verdict(proposal, "helper").answer) == (["AGENTS.md"], Answer.YES)
    assert "no room for the starter's last" in proposal.plan.warnings[0]


def test_pizzapi_is_not_given_facts_twice_by_a_later_run(world):
    project = world.project(files=GO)
    onboard(project, ["codex"])
    create(propose(prospect_of(project), Choices()))
    assert times(project, FACT, ["pizzapi"]) == [1]


def test_lines_that_an_older_index_repeats_are_pointed_out(world):
    project = world.project(files=GO)
    create(propose(prospect_of(project), Choices()))
    assert "twice, from MEMORY.md too" in verdict(onboard(project, FOUR), "PizzaPi").detail


@pytest.mark.parametrize("name", ["CLAUDE.md", "GEMINI.md"])
@pytest.mark.parametrize(
    "text", [NOTES, "\ufeff" + NOTES.replace("\n", "\r\n"), f"---\na: b\n---\n{NOTES}", "Tabs\n====\nno end"]
)
def test_existing_files_gain_one_line_and_lose_nothing(world, name, text):
    project = world.project(files={"AGENTS.md": OURS, name: text})
    onboard(project)
    after = (project.root / name).read_bytes().decode()
    kept = [line for line in after.removeprefix("\ufeff").splitlines(True) if line.strip()]
    kept.remove(IMPORTS[name] + ("\r\n" if "\r" in text else "\n"))
    assert kept == [line for line in text.removeprefix("\ufeff").splitlines(True) if line.strip()]
    assert (after.startswith("\ufeff"), after.startswith("---")) == (text[0] == "\ufeff", text[0] == "-")
    assert ((project.root / "AGENTS.md").read_text(), times(project, OURS)) == (OURS, [1, 1, 1])


@pytest.mark.parametrize(
    ("files", "links", "written"),
    [
        ({"AGENTS.md": OURS}, {"CLAUDE.md": "AGENTS.md", "GEMINI.md": "AGENTS.md"}, []),
        ({"CLAUDE.md": OURS}, {"AGENTS.md": "CLAUDE.md"}, ["GEMINI.md"]),
        ({"docs/ai.md": OURS}, {"AGENTS.md": "docs/ai.md", "CLAUDE.md": "docs/ai.md"}, ["GEMINI.md"]),
        ({"AGENTS.md": OURS, "CLAUDE.md": NOTES}, {"GEMINI.md": "CLAUDE.md"}, ["CLAUDE.md"]),
        ({".rules": OURS}, {"AGENTS.md": ".rules"}, ["GEMINI.md"]),
        ({}, {"CLAUDE.md": "AGENTS.md", "GEMINI.md": "AGENTS.md"}, ["AGENTS.md"]),
    ],
)
def test_links_stay_links(world, files, links, written):
    project = world.project(files=files)
    for name, target in links.items():
        (project.root / name).symlink_to(target)
    assert names(onboard(project, starter=starters.from_text("ours", OURS))) == written
    assert times(project, OURS) == [1, 1, 1]
    assert all((project.root / name).is_symlink() for name in links)


@pytest.mark.parametrize(
    ("files", "name", "reason"),
    [
        ({"AGENTS.override.md": NOTES}, "Codex", "AGENTS.override.md"),
        ({"AGENTS.md": entries(1200)}, "Codex", "budget of 32,768 bytes is full"),
        ({"AGENTS.md": ""}, "Claude", "blank"),
        ({"CLAUDE.md": OURS}, "Claude", "repeats all of AGENTS.md"),
        ({"CLAUDE.md": NOTES.encode("utf-16")}, "Claude", "not UTF-8"),
        ({"CLAUDE.md": "AGENTS.md"}, "Claude", "Restore the link"),
        ({"AGENTS.md": "Install @scope/pkg first.\n"}, "Gemini", "broken-import"),
        ({"AGENTS.md": f"Key: {made_up_secret()}\n"}, "Gemini", "holds a secret"),
        ({".gemini/settings.json": "{"}, "Gemini", "settings.json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_agent_that_will_miss_it_is_named_with_the_cause(world, files, name, reason):
    project = world.project(files={"AGENTS.md": OURS} | files)
    before = {name: (project.root / name).read_bytes() for name in files}
    found = verdict(onboard(project), name)
    assert (found.falls_short, reason in found.detail) == (True, True), found
    assert {name: (project.root / name).read_bytes() for name in files} == before


def test_a_line_that_goes_through_a_link_is_announced(world):
    project = world.project(files={"AGENTS.md": OURS, "docs/ai.md": NOTES})
    (project.root / "GEMINI.md").symlink_to("docs/ai.md")
    proposal = onboard(project, ["gemini"])
    assert "GEMINI.md is a link, so this changes docs/ai.md." in proposal.plan.warnings
    assert times(project, OURS, ["gemini"]) == times(project, NOTES, ["gemini"]) == [1]


def test_an_untrusted_folder_is_named_and_works_once_it_is_trusted(world):
    project = world.project(files=GO)
    codex, gemini = world.home / ".codex/config.toml", world.home / ".gemini/trustedFolders.json"
    write(codex, f'[projects."{project.root}"]\ntrust_level = "untrusted"\n')
    write(gemini, json.dumps({str(project.root): "DO_NOT_TRUST"}))
    proposal = onboard(project)
    for name in ("Codex", "Gemini"):
        assert (verdict(proposal, name).answer, "trust" in verdict(proposal, name).detail) == (
            Answer.NO,
            True,
        )
    write(codex, "")
    write(gemini, json.dumps({str(project.root): "TRUST_FOLDER"}))
    assert times(project, FACT) == [1, 1, 1]


def test_pizzapi_keeps_the_text_that_a_new_file_would_hide(world):
    project = world.project(store={"MEMORY.md": HEADER}, files=GO | {"CLAUDE.md": NOTES})
    proposal = onboard(project, FOUR)
    assert times(project, NOTES, FOUR) == [1, 1, 0, 0]
    assert times(project, FACT, FOUR) == [1] * 4
    assert "through a copy, .pizzapi/rules/CLAUDE.md" in proposal.plan.warnings[0]


def test_claude_md_can_become_the_shared_file(world):
    text = NOTES.replace("\n", "\r\n")
    project = world.project(store={"MEMORY.md": HEADER}, files=GO | {"CLAUDE.md": text})
    assert names(onboard(project, FOUR, moves_claude_md=True)) == ["AGENTS.md", "CLAUDE.md", "GEMINI.md"]
    shared = (project.root / "AGENTS.md").read_bytes().decode()
    assert (shared.startswith(text), shared.count("\n")) == (True, shared.count("\r\n"))
    assert (project.root / "CLAUDE.md").read_bytes() == b"@AGENTS.md\r\n"
    assert times(project, "Use tabs", FOUR) == times(project, FACT, FOUR) == [1] * 4


def test_text_is_not_moved_where_that_would_put_an_import_too_deep(world):
    chain = {f"docs/{n}.md": f"Level {n}.\n@{n + 1}.md\n" for n in range(1, 4)} | {"docs/4.md": OURS}
    project = world.project(files={"CLAUDE.md": "@docs/1.md\n"} | chain)
    assert times(project, OURS, ["claude-code"]) == [1]
    assert "broken-import" in plan(project, ["claude-code"], moves_claude_md=True).refusal


def test_nothing_is_written_where_the_shared_file_cannot_be(world):
    misnamed, dangling = world.project("a", files={"agents.md": OURS}), world.project("b")
    (dangling.root / "AGENTS.md").symlink_to("gone.md")
    pinned = world.project("c", files={"CLAUDE.md": NOTES, "app.yaml": manifest("project_memory: CLAUDE.md")})
    fallback = world.project("d", files={"CLAUDE.md": NOTES})
    assert "Rename it to AGENTS.md" in plan(misnamed).refusal
    assert "leads nowhere" in plan(dangling).refusal
    assert "is not a file" in plan(world.project("e", files={"AGENTS.md/notes.md": OURS})).refusal
    assert "helper loads CLAUDE.md" in plan(pinned, moves_claude_md=True).refusal
    write(world.home / ".codex/config.toml", 'project_doc_fallback_filenames = ["CLAUDE.md"]\n')
    assert "would hide CLAUDE.md from Codex" in plan(fallback).refusal
    assert names(onboard(fallback, moves_claude_md=True)) == ["AGENTS.md", "CLAUDE.md", "GEMINI.md"]


def test_a_file_that_changes_after_the_preview_is_left_alone(world):
    project = world.project(files={"CLAUDE.md": NOTES})
    proposal = plan(project, moves_claude_md=True)
    write(project.root / "CLAUDE.md", NOTES + OURS)
    with pytest.raises(WriteError, match="changed after the preview"):
        create(proposal)
    assert {path.name: path.read_text() for path in project.root.glob("*.md")} == {"CLAUDE.md": NOTES + OURS}


def test_a_failure_puts_moved_text_back(world):
    project = world.project(files={"CLAUDE.md": NOTES})

    def someone(path, event, data):
        if event is Event.WRITTEN and path.endswith("CLAUDE.md"):
            write(project.root / "GEMINI.md", OURS)

    with pytest.raises(WriteError, match="appeared"):
        create(plan(project, moves_claude_md=True), someone)
    left = {path.name: path.read_text() for path in project.root.glob("*.md")}
    assert left == {"CLAUDE.md": NOTES, "GEMINI.md": OURS}


def test_a_starters_mentions_import_nothing(world):
    text = "- Use @scope/pkg, and ask @ana.\n- Mail a@b.example\n\n~~~java\n@Override\n~~~\n"
    project = world.project()
    proposal = onboard(project, starter=starters.from_text("ours", text))
    assert [each.answer for each in proposal.verdicts] == [Answer.YES] * 3
    assert (problems(project), times(project, "Import failed")) == ([], [0, 0, 0])
    assert times(project, "- Use `@scope/pkg`, and ask `@ana`.\n- Mail a@b.example") == [1, 1, 1]


@pytest.mark.parametrize("text", ["`npm i @scope/pkg`", "```\n@param x\n```", "``a ` @b``", "3 @ 5", "a@b"])
def test_code_and_addresses_are_not_quoted(text):
    assert without_mentions(text) == text
