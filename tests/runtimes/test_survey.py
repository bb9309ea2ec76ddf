"""Who loads each file of a workspace, read within its bounds."""

import os

import pytest

from memoryhub.files.errors import Problem
from memoryhub.files.overlay import Overlay
from memoryhub.files.recording import has_changed
from memoryhub.files.source import Disk
from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.prompt import Fate, text_of
from tests.runtimes.helpers import GIT, link, manifest


def reaches(tree):
    return {tree.short(path): f"{d.kind}, {d.reach}" for path, d in tree.survey().documents.items()}


def test_files_of_both_runtimes(tree):
    store = {
        f"@STORE@/{name}": "text" for name in ("MEMORY.md", "auth.md", "my notes.md", "recaps.md", "x.tmp")
    }
    names = ("AGENTS.md", "CLAUDE.md", "api/AGENTS.md", ".digitorn.md", ".digitorn/apps/demo/.digitorn.md")
    tree.add(
        GIT | store | {f"ws/{name}": "text" for name in (*names, ".digitorn/rules/a.md", "prompts/p.md")}
    )
    tree.add({"ws/app.yaml": manifest(prompt="{{prompt.p}}"), "ws/README.md": "text"})
    assert reaches(tree) == {
        "@STORE@/MEMORY.md": "index, injected",
        "@STORE@/auth.md": "topic, on-demand",
        "@STORE@/my notes.md": "topic, unloaded",
        "@STORE@/recaps.md": "recaps, on-demand",
        "ws/.digitorn.md": "Digitorn memory, unloaded",
        "ws/.digitorn/apps/demo/.digitorn.md": "Digitorn memory, injected",
        "ws/AGENTS.md": "instructions, injected",
        "ws/CLAUDE.md": "instructions, injected",
        "ws/api/AGENTS.md": "instructions, unmodelled",
        "ws/.digitorn/rules/a.md": "rules, unloaded",
        "ws/prompts/p.md": "app prompt, injected",
    }


def test_nobody_loads_instructions_where_pizzapi_is_not_in_use(tree):
    [document] = tree.add(GIT | {"ws/AGENTS.md": "text"}).survey().documents.values()
    assert (document.uses, "not in use" in document.idle_reason) == ([], True)


def test_cut_falls_on_the_first_lost_line(tree):
    tree.add({"@STORE@/MEMORY.md": "- entry\n" * 205, "ws/app.yaml": manifest()})
    tree.add({"ws/.digitorn.md": "\r\n" + ("x" * 99 + "\r\n") * 45})
    index, memory = tree.survey().documents.values()
    assert [(cut.line, cut.lost_lines) for d in (index, memory) for _, cut in d.cuts] == [(201, 5), (42, 5)]
    assert [index.reach_at(200), index.reach_at(201)] == ["injected", "cut"]
    assert tree.survey().fullest == (4499, 4000, "characters")


def test_names_of_one_file_share_their_uses(tree):
    found = tree.add(
        {"ws/app.yaml": manifest(), "ws/CLAUDE.md": "text", "ws/.digitorn.md": link("CLAUDE.md")}
    ).survey()
    assert [document.reach for document in found.documents.values()] == ["injected", "injected"]
    assert [tree.short(document.path) for document in found.texts] == ["ws/.digitorn.md"]


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"ws/app.yaml": manifest("runtime: {project_memory: ../private.md}")}, Problem.OUTSIDE),
        ({"ws/app.yaml": manifest("runtime: {project_memory: .env}")}, Problem.SENSITIVE),
        ({"ws/app.yaml": manifest(), "ws/.digitorn.md": link("../private.md")}, Problem.OUTSIDE),
        ({"ws/app.yaml": manifest(prompt="{{prompt.private}}"), "ws/prompts": link("..")}, Problem.OUTSIDE),
        (
            {"ws/app.yaml": manifest(prompt="{{prompt.p}}"), "ws/prompts/p.md": "{{include:.env}}"},
            Problem.SENSITIVE,
        ),
        ({"ws/app.yaml": manifest("context: {sections: [{file: ../private.md}]}")}, Problem.OUTSIDE),
        ({"ws/app.yaml": manifest("context: {sections: [{dir: ..}]}")}, Problem.OUTSIDE),
        ({"ws/AGENTS.md": link("../private.md")}, Problem.OUTSIDE),
        ({"ws/.agents": link("..")}, Problem.OUTSIDE),
        ({"ws/.pizzapi/config.json": '{"appendSystemPrompt": ".env"}'}, Problem.SENSITIVE),
        (
            {"ws/.pizzapi/config.json": '{"agentDir": "../other"}', "other/AGENTS.md": "PRIVATE"},
            Problem.OUTSIDE,
        ),
        ({"@STORE@/MEMORY.md": link("@ROOT@/private.md")}, Problem.OUTSIDE),
    ],
)
def test_escape_is_reported_and_not_read(tree, files, problem):
    found = tree.add(
        {"@STORE@": {"dir": True}, "private.md": "PRIVATE", "ws/.env": "PRIVATE"} | files
    ).survey()
    assert (Fate.UNKNOWN, problem) in [(c.fate, c.problem) for _, c in found.candidates()]
    shown = [text_of(prompt.whole) for reader in found.readers for prompt in reader.prompts]
    assert "PRIVATE" not in "".join([*shown, *(document.text for document in found.documents.values())])


def test_pinned_code_and_templates_are_not_editable(tree):
    tree.add({"ws/app.yaml": manifest("runtime: {project_memory: run.sh}", "{{prompt.p}}")})
    tree.add({"ws/run.sh": "text", "ws/prompts/p.md": "text", "ws/.digitorn.md": "text"})
    assert [tree.short(path) for path, d in tree.survey().documents.items() if not d.locked_reason] == [
        "ws/.digitorn.md"
    ]


def test_daemons_folder_is_unknown_until_it_is_given(tree):
    tree.add({"ws/app.yaml": manifest("runtime: {workdir_mode: none}"), "ws/.digitorn.md": "text"})
    [unknown], [known] = (tree.survey(given=g).readers[0].prompts for g in (None, Given(str(tree.workspace))))
    assert (unknown.exact, unknown.text) == (False, "Be brief.")
    assert (known.exact, known.text) == (True, "# Project Memory\n\ntext\n\nBe brief.")


def test_broken_manifest_does_not_stop_the_others(tree):
    tree.add(GIT | {"ws/a/app.yaml": manifest("runtime: ["), "ws/b/app.yaml": manifest("variables: {}")})
    tree.add({"ws/c/app.yaml": manifest("context: {sections: [{text: Hello}]}")})
    broken, python, go = tree.survey().readers
    assert tree.short(broken.error).startswith("ws/a/app.yaml:") and "invalid YAML" in broken.error.reason
    assert [(r.runtime.id, r.prompts[0].text) for r in (python, go)] == [
        ("digitorn", "Be brief."),
        ("digitorn-go", "Hello"),
    ]


def test_draft_of_a_new_file_changes_the_winner(tree):
    tree.add({"ws/app.yaml": manifest(), "ws/.digitorn.md": "root"})
    draft = Overlay(Disk(), {f"{tree.workspace}/.digitorn/apps/demo/.digitorn.md": b"draft"})
    assert tree.survey(draft).readers[0].prompts[0].text == "# Project Memory\n\ndraft\n\nBe brief."


@pytest.mark.parametrize(
    "name", ["@STORE@/new.md", "ws/AGENTS.md", "ws/.digitorn/apps/demo/.digitorn.md", "ws/agents/a.yaml"]
)
def test_stamps_notice_a_new_file(tree, monkeypatch, name):
    monkeypatch.setattr("memoryhub.files.recording._SETTLE_NS", 0)
    stamps = tree.add({"ws/app.yaml": manifest()}).survey().stamps
    assert not has_changed(Disk(), stamps)
    tree.add({name: "text"})
    assert has_changed(Disk(), stamps)


def test_files_that_cannot_be_read_are_listed_with_the_cause(tree):
    tree.add(
        {
            "@STORE@/MEMORY.md": {"fifo": True},
            "@STORE@/a.md": link("none"),
            "@STORE@/b.md": "",
            "@STORE@/c.md/x": "",
        }
    )
    os.truncate(tree.store / "b.md", 1 << 30)
    found = tree.survey()
    problems = [document.error.problem for document in found.documents.values()]
    assert problems == [Problem.NOT_REGULAR, Problem.MISSING, Problem.TOO_LARGE, Problem.DIRECTORY]
    assert not found.readers[0].prompts[0].exact
