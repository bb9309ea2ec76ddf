"""What leaves a machine for Claude Code, Codex and Gemini, and what stays."""

import json

import pytest

from tests.projects.homes import gemini_store
from tests.sync.sessions import AGENTS, captured, on_the_hub, on_the_machine, on_the_wire
from tests.world import git, made_up_secret, manifest, write


def test_imports_of_any_type_leave_for_a_runtime_that_is_not_in_use(world):
    files = {"AGENTS.md": "@docs/a.md\n", "docs/a.md": "@../Makefile\n", "Makefile": "test: lint\n"}
    (taken,) = captured(world.home, world.project(files=files | {"main.py": "print(1)"}).root)
    assert on_the_hub(taken)["prompts"] == {}
    assert "test: lint" in on_the_hub(taken, AGENTS)["prompts"]["claude-code"]
    assert b"print(1)" not in on_the_wire(taken)


def test_a_file_that_a_hub_can_edit_cannot_fetch_source_code(world):
    files = {"app.yaml": manifest("project_memory: notes.md"), "CLAUDE.md": "@notes.md\n"}
    project = world.project(files=files | {"notes.md": "@main.py\n", "main.py": "print(1)"})
    (taken,) = captured(world.home, project.root)
    assert list(taken.withheld) == [str(project.root / "main.py")]
    assert on_the_hub(taken)["doubts"]["claude-code"][0]


@pytest.mark.parametrize("name", [".env", ".claude/settings.local.json", ".gemini/settings.json", "id_rsa"])
def test_an_import_does_not_take_credentials_or_whole_settings_along(world, name):
    key = made_up_secret()
    project = world.project(files={"CLAUDE.md": f"@{name}\n", name: json.dumps({"key": key})})
    (taken,) = captured(world.home, project.root)
    assert key.encode() not in on_the_wire(taken)
    assert on_the_hub(taken)["findings"]


def test_of_a_persons_homes_only_the_switches_for_this_project_leave(world):
    project = world.project(files={"AGENTS.md": "Be brief.\n", "api/GEMINI.md": "Version it.\n"})
    gemini_store(world, project, {"MEMORY.md": "- a\n"})
    private, other = made_up_secret(), f"{world.code}/diary"
    root = str(project.root)
    homes = {
        ".claude.json": {
            "userID": private,
            "projects": {other: {"hasClaudeMdExternalIncludesApproved": True}},
        },
        ".claude/settings.json": {"env": {"KEY": private}, "claudeMdExcludes": ["**/AGENTS.md"]},
        ".gemini/settings.json": {
            "mcpServers": {"a": {"token": private}},
            "context": {"fileName": "AGENTS.md"},
        },
        ".gemini/projects.json": {"projects": {other: "diary", root: "shop", f"{root}/api": "api-7"}},
        ".gemini/trustedFolders.json": {other: "TRUST_FOLDER", root: "TRUST_FOLDER"},
    }
    texts = {name: json.dumps(values) for name, values in homes.items()} | {
        ".codex/config.toml": f'key = "{private}"\nproject_doc_max_bytes = 4\n[projects."{other}"]\n',
        ".gemini/.env": f"GEMINI_API_KEY={private}\n",
        ".gemini/tmp/diary/.project_root": other,
        ".gemini/tmp/api-7/memory/MEMORY.md": private,
    }
    personal = (".claude/CLAUDE.md", ".claude/rules/a.md", ".codex/AGENTS.md", ".gemini/GEMINI.md")
    for name, text in (texts | dict.fromkeys(personal, private)).items():
        write(world.home / name, text)

    taken = captured(world.home, project.root)[0]  # Then comes the subfolder's store, as an orphan.
    assert [word for word in (private, "diary") if word.encode() in on_the_wire(taken)] == []
    for start in (None, f"{root}/api"):
        assert on_the_hub(taken, AGENTS, start) == on_the_machine(taken, world.home, AGENTS, start)

    write(world.home / ".gemini/.env", f"GEMINI_API_KEY={made_up_secret()}\nMORE=1\n")
    assert captured(world.home, project.root)[0].layout.digest == taken.layout.digest


def test_a_home_that_is_a_repository_keeps_its_agents_own_files(world):
    git(world.home, "init", "-q")
    names = (".claude/CLAUDE.md", ".claude/rules/a.md", ".claude/skills/a/SKILL.md", ".codex/AGENTS.md")
    for name in (*names, ".gemini/GEMINI.md", ".codex/skills/a/SKILL.md"):
        write(world.home / name, "Personal habits.")
    write(world.home / "AGENTS.md", "Be brief.")
    (taken,) = captured(world.home, world.home)
    assert b"Personal" not in on_the_wire(taken) and b"Be brief." in on_the_wire(taken)


def test_gemini_in_a_subfolder_has_that_folders_settings_and_the_users_relative_folders(world):
    files = {"api/GEMINI.md": "Version it.\n", "api/RULES.md": "No globals.\n", "lib/GEMINI.md": "Shared.\n"}
    files["api/.gemini/settings.json"] = json.dumps({"context": {"fileName": "RULES.md"}})
    project = world.project(files=files)
    write(world.home / ".gemini/settings.json", json.dumps({"context": {"includeDirectories": ["../lib"]}}))
    write(world.home / ".gemini/projects.json", json.dumps({"projects": {"/diary/api": "api"}}))
    write(world.home / ".gemini/tmp/api/.project_root", "/diary/api")
    (taken,) = captured(world.home, project.root)
    assert b"diary" not in on_the_wire(taken)
    shown = on_the_hub(taken, start=str(project.root / "api"))
    assert shown == on_the_machine(taken, world.home, start=str(project.root / "api"))
    assert all(text in shown["prompts"]["gemini"] for text in ("No globals.", "Shared."))


def test_outside_git_a_subfolders_approval_of_imports_leaves_too(world):
    root, approved = world.code / "notes", {"hasClaudeMdExternalIncludesApproved": True}
    for name, text in {
        "CLAUDE.md": "Top.\n",
        "api/CLAUDE.md": "@../style.md\n",
        "style.md": "Terse.",
    }.items():
        write(root / name, text)
    write(world.home / ".claude.json", json.dumps({"projects": {str(root / "api"): approved}}))
    (taken,) = captured(world.home, root)
    assert "Terse." in on_the_hub(taken, start=str(root / "api"))["prompts"]["claude-code"]
