import json

import pytest

from memoryhub.audit.engine import audit
from memoryhub.files import git as repositories
from memoryhub.files.confined import Bounds
from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.source import Disk
from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.discovery import discover
from memoryhub.runtimes.prompt import text_of
from memoryhub.runtimes.survey import survey
from memoryhub.sync.capturing import capture
from memoryhub.sync.snapshot import Layout, Snapshot
from tests.cases.sandbox import Sandbox, case_name, load_cases
from tests.sync.sessions import as_discovered, on_the_wire
from tests.world import HEADER, git, made_up_secret, manifest, write


def captured(folder, home):
    workspaces = discover(Disk(), [str(folder)], [str(home / ".pizzapi")], Bounds()).workspaces
    return [capture(workspace, Bounds()) for workspace in workspaces]


def replayed(taken):
    layout = Layout.model_validate_json(taken.layout.model_dump_json(exclude_defaults=True))
    assert layout.digest == taken.layout.digest
    return survey(Snapshot(layout, taken.contents), layout.workspace, Bounds())


def answers(surveyed):
    prompts = [prompt for reader in surveyed.readers for prompt in reader.prompts]
    return (
        [(text_of(prompt.whole), prompt.unknowns) for prompt in prompts],
        [str(reader.error) for reader in surveyed.readers],
        [(path, document.text, document.reach) for path, document in surveyed.documents.items()],
        audit(surveyed),
    )


@pytest.mark.parametrize(
    "case",
    [
        *load_cases("audit"),
        *load_cases("audit-digitorn", "audit"),
        *load_cases("digitorn"),
        *load_cases("digitorn-go"),
    ],
    ids=case_name,
)
def test_a_snapshot_gives_the_prompts_and_findings_that_the_disk_does(tmp_path, case):
    box = Sandbox(tmp_path, case)
    taken = captured(box.root, box.home)
    assert taken or "manifest" in case or not case["expect"]
    for each in taken:
        remote, local = answers(replayed(each)), answers(survey(Disk(), each.layout.workspace, Bounds()))
        if each.withheld:
            assert "was not sent by its machine" in repr(remote)
        else:
            assert remote == local


def test_code_credentials_transcripts_and_escapes_stay(world):
    marks = {name: made_up_secret()[8:] for name in ("code", "env", "out", "talk", "yaml", "alias", "build")}
    files = {"src/main.py": marks["code"], ".env": marks["env"], "compose.yml": marks["yaml"]}
    files |= {"notes/keys.md": marks["alias"], "requirements.txt": marks["build"]}
    pins = ("src/main.py", ".env", "compose.yml", "../outside.md", "prod.env", "requirements.txt")
    files |= {f"{n}.yaml": manifest(f"project_memory: {pin}", f"app{n}") for n, pin in enumerate(pins)}
    project = world.project(store={"MEMORY.md": HEADER}, files=files)
    write(world.code / "outside.md", marks["out"])
    (project.root / "prod.env").symlink_to("notes/keys.md")
    (project.store / "away.md").symlink_to(world.code / "outside.md")
    write(world.home / ".pizzapi/sessions/a/1.jsonl", f'{{"cwd": "{project.root}"}}\n{marks["talk"]}\n')

    (taken,) = captured(project.root, world.home)
    assert [name for name, mark in marks.items() if mark.encode() in on_the_wire(taken)] == []
    stand_ins = [f for f in audit(replayed(taken)) if f.rule in ("path-escape", "sensitive-file-loaded")]
    assert stand_ins == taken.findings
    assert sorted(f.rule for f in stand_ins) == ["path-escape"] * 2 + ["sensitive-file-loaded"] * 2
    unchecked = [f.path for f in audit(replayed(taken)) if f.rule == "unreadable"]
    assert str(project.root / "src/main.py") in unchecked


def test_of_the_users_own_settings_only_what_shapes_a_prompt_is_sent(world):
    key, files = made_up_secret(), {"AGENTS.md": "Be brief.\n", ".pizzapi/SYSTEM.md": "You are terse.\n"}
    project = world.project(store={"MEMORY.md": HEADER}, files=files)
    settings = {"apiKey": key, "sendAgentsMd": False, "appendSystemPrompt": "My own words."}
    settings["providerSettings"] = {"local": {"overrides": {"token": key}}}
    write(world.home / ".pizzapi/config.json", json.dumps(settings))
    write(world.home / ".pizzapi/trust.json", json.dumps({str(world.code): True, "/private/diary": True}))
    write(world.home / ".pizzapi/AGENTS.md", "Personal habits.")

    (taken,) = captured(project.root, world.home)
    for private in (key, "My own words", "diary", "Personal habits"):
        assert private.encode() not in on_the_wire(taken)
    assert answers(replayed(taken)) == answers(survey(Disk(), taken.layout.workspace, Bounds()))
    assert "You are terse." in answers(replayed(taken))[0][0][0]


def test_a_workspaces_settings_lose_their_keys_and_keep_their_lines(world):
    key, prompt = made_up_secret(), 'Say "hi".'
    settings = {"mcpServers": {"billing": {"env": {"PIN": 73914628, "KEY": key}}}, "systemPrompt": prompt}
    settings["providerSettings"] = {"local": {"apiKey": key, "overrides": {"appendSystemPrompt": "More."}}}
    project = world.project(files={".pizzapi/config.json": json.dumps(settings, indent=2)})
    (taken,) = captured(project.root, world.home)
    sent = b"".join(taken.contents.values())
    assert [private for private in (key, "billing", "73914628") if private.encode() in sent] == []
    *shown, findings = answers(survey(Disk(), as_discovered(taken), Bounds()))
    *replay, told = answers(replayed(taken))
    assert replay == shown
    assert [(f.rule, f.line, f.severity) for f in told] == [(f.rule, f.line, f.severity) for f in findings]
    assert prompt in shown[0][0][0]


@pytest.mark.parametrize("kept_in", ["the home folder", "dotfiles"])
def test_personal_files_stay_even_inside_a_workspace(world, kept_in):
    write(world.home / ".pizzapi/rules/mine.md", "Personal rule.")
    if kept_in == "dotfiles":
        root = world.project(store={"MEMORY.md": HEADER}, files={"agent/me.md": "Personal habits."}).root
        (world.home / ".pizzapi/AGENTS.md").symlink_to(root / "agent/me.md")
    else:
        git(root := world.home, "init", "-q")
        write(root / ".pizzapi/AGENTS.md", "Personal habits.")
    write(root / "AGENTS.md", "Be brief.")
    (taken,) = captured(root, world.home)
    assert b"Personal" not in on_the_wire(taken)
    assert "Be brief." in answers(replayed(taken))[0][0][0]


def test_what_was_never_asked_is_unknown_unless_a_listing_rules_it_out(world):
    project = world.project(store={"MEMORY.md": HEADER}, files={"src/main.py": ""})
    (taken,) = captured(project.root, world.home)
    snapshot = Snapshot(taken.layout, taken.contents)
    for path, problem in (
        (project.root / "src/main.py", Problem.NOT_SENT),
        (project.store / "new.md", Problem.MISSING),
        (project.root / ".pizzapi/rules/new.md", Problem.MISSING),
    ):
        with pytest.raises(Unreadable) as raised:
            snapshot.read(str(path))
        assert raised.value.problem is problem


def test_other_files_do_not_change_a_snapshot(world):
    project = world.project(store={"MEMORY.md": HEADER}, files={"app.yaml": manifest()})
    (before,) = captured(project.root, world.home)
    write(project.root / "main.py", "print()")
    write(world.code / "other/notes.md", "Elsewhere.")
    assert captured(project.root, world.home)[0].layout.digest == before.layout.digest


def test_names_that_are_not_utf8_do_not_stop_a_project(world):
    project = world.project(store={"MEMORY.md": HEADER, "caf\udce9.md": "- a fact\n"})
    (taken,) = captured(project.root, world.home)
    assert [document.text for document in replayed(taken).texts] == [HEADER, "- a fact\n"]


@pytest.mark.parametrize(
    ("url", "remote"),
    [
        ("git@Example.com:acme/shop.git", "example.com/acme/shop"),
        ("https://example.com/acme/shop/", "example.com/acme/shop"),
        ("ssh://git@example.com:2222/acme/shop.git", "example.com/acme/shop"),
        ("https://ci:{secret}@example.com/acme/shop.git", "example.com/acme/shop"),
        ("https://ci:a/b@{secret}@example.com/acme/shop", "example.com/acme/shop"),
        ("https://example.com/acme/shop?token={secret}", "example.com/acme/shop"),
        ("gcrypt::https://ci:{secret}@example.com/acme/shop", "example.com/acme/shop"),
        ("persistent-https://ci:{secret}@example.com/acme/shop", "example.com/acme/shop"),
        ("https://ci:12/{secret}@example.com", ""),
        ("ext::tunnel --password {secret} %S", ""),
        ("/srv/git/shop.git", ""),
        ("file:///srv/git/shop.git", ""),
    ],
)
def test_a_remote_loses_its_credentials_and_its_scheme(world, url, remote):
    project = world.project()
    git(project.root, "remote", "add", "fork", "https://example.org/other")
    git(project.root, "remote", "add", "origin", url.format(secret=made_up_secret()))
    assert repositories.remote_of(Disk(), str(project.root)) == remote


@pytest.mark.parametrize("place", ["home", "code/shop"])
@pytest.mark.parametrize(
    "prompt", ["", None, 7, True, {}, {"a": "b"}, [], [""], ["Be", ["brief", 2]]], ids=repr
)
def test_settings_of_any_type_give_the_hub_the_same_prompt(world, place, prompt):
    project = world.project(store={"MEMORY.md": HEADER}, files={".pizzapi/SYSTEM.md": "You are terse.\n"})
    write(world.home / ".pizzapi/trust.json", "\ufeff" + json.dumps({str(project.root): True}))
    for settings in ({"systemPrompt": prompt}, {"appendSystemPrompt": prompt}, None):
        write(world.top / place / ".pizzapi/config.json", json.dumps(settings))
        (taken,) = captured(project.root, world.home)
        assert answers(replayed(taken)) == answers(survey(Disk(), taken.layout.workspace, Bounds()))


def test_of_a_go_apps_files_only_what_decides_a_prompt_or_a_policy_is_sent(world):
    token, command = made_up_secret()[8:], made_up_secret()[8:]
    rest = "context: {sections: [{builtin: memory_index}]}\ncapabilities: {}\n"
    rest += "modules: {bash: {config: {token: '{{include:deploy.txt}}'}}}\n"
    settings = f"permissions: {{allow: ['bash.run:login {command}']}}"
    files = {"app.yaml": manifest(extra=rest), "deploy.txt": token, ".digitorn/settings.yaml": settings}
    (taken,) = captured(world.project(files=files).root, world.home)
    assert token.encode() not in on_the_wire(taken) and command.encode() not in on_the_wire(taken)
    (finding,) = audit(replayed(taken))
    assert finding.rule == "agent-writable-memory" and "bash.run" in finding.message


@pytest.mark.parametrize("runtime", ["digitorn", "digitorn-go"])
@pytest.mark.parametrize("neighbour", ["variables: {}\n", "requirements: []\n"])
def test_a_snapshot_answers_for_the_runtime_that_the_apps_page_gives(world, neighbour, runtime):
    own = manifest().replace("Help.", "'{{prompt.p}}'")
    files = {"app.yaml": own, "prompts/p.md": "Help.", ".digitorn.md": "Be kind."}
    project = world.project(files=files | {"b/app.yaml": manifest(app_id="b", extra=neighbour)})
    (taken,) = captured(project.root, world.home)
    layout, given = taken.layout, {f"{project.root}/app.yaml": Given(runtime=runtime)}
    remote, local = (
        survey(s, layout.workspace, Bounds(), given) for s in (Snapshot(layout, taken.contents), Disk())
    )
    assert [text for text, _ in answers(remote)[0]] == [text for text, _ in answers(local)[0]]
    assert audit(remote) == audit(local)
