"""A laptop with Claude Code, Codex and Gemini, and a real server."""

import json

import pytest
import requests

from tests.clients import Browser, Machine
from tests.projects.homes import AGENTS, claude_store, codex_store, gemini_store
from tests.server import add_admin, run, serving
from tests.world import made_up_secret, write

pytestmark = pytest.mark.both_databases


def api_of(world, server):
    token = run(world, "token", "create", "lead", "--scope", "read").stdout.strip()
    session = requests.Session()
    session.trust_env, session.headers["Authorization"] = False, f"Bearer {token}"

    def get(route, **query):
        response = session.get(f"{server.url}/api/v1/{route}", params=query)
        assert response.status_code == 200, response.text
        return response.json()

    return get


def test_the_hub_shows_the_laptops_previews_and_findings_and_its_edits_come_back(world):
    add_admin(world)
    laptop, private = Machine(world, "laptop"), made_up_secret()
    project = laptop.project(
        files={
            "AGENTS.md": "Use bun. The scripts are in @package.json\n",
            "GEMINI.md": "@./AGENTS.md\n\nDocument each @param too.\n",
            "package.json": '{"scripts": {"test": "bun test"}}',
            "api/AGENTS.md": "Version every route.\n",
            ".env": f"STRIPE_KEY={private}\nGEMINI_SYSTEM_MD=1\n",
            ".gemini/system.md": "You are terse.\n",
            "api/.gemini/system.md": "You are exact.\n",
            ".github/copilot-instructions.md": f"Pay with {made_up_secret()}\n",
        }
    )
    indexes = {
        "claude-code": claude_store(laptop, project, {"MEMORY.md": "- a [fact](gone.md)\n"}) / "MEMORY.md",
        "gemini": gemini_store(laptop, project, {"MEMORY.md": "- a fact\n"}) / "MEMORY.md",
        "codex": codex_store(laptop, {"memory_summary.md": "- a fact\n"}) / "memory_summary.md",
    }
    write(laptop.home / ".claude/settings.json", json.dumps({"env": {"KEY": private}}))
    write(laptop.home / ".gemini/trustedFolders.json", json.dumps({str(laptop.code): "TRUST_FOLDER"}))

    with serving(world) as server:
        assert laptop.sync(server.url, laptop.code, "--accept-edits").returncode == 0
        api, browser = api_of(world, server), Browser(server.url)
        for agent in AGENTS:
            for start in ("", "api"):
                own = json.loads(run(laptop, "preview", agent, project.root / start, "--json").stdout)
                shown = api(f"projects/{project.key}/previews/{agent}", start=start)
                assert (shown["text"], shown["exact"]) == (own["injected"], True)

        own = json.loads(run(laptop, "audit", laptop.code, "--format", "json").stdout)["findings"]
        shown = api("findings", project=project.key)["items"]
        assert {each["fingerprint"] for each in shown} == {each["fingerprint"] for each in own}
        assert {"secret", "broken-import", "dead-link"} <= {each["rule"] for each in own}

        for agent, index in indexes.items():
            page = f"{project.url}edit/{agent}/{index.name}"
            assert "Pending" in browser.submit(page, text=f"- from the hub\n{index.read_text()}")
            write(index, f"{index.read_text()}- from {agent}\n")
        done = laptop.sync(server.url, laptop.code, "--accept-edits")
        assert done.returncode == 0, done.stdout
        for agent, index in indexes.items():
            first, _, last = index.read_text().splitlines()
            assert (first, last) == ("- from the hub", f"- from {agent}")
            assert "from the hub" in api(f"projects/{project.key}/previews/{agent}")["text"]
            assert f"from {agent}" in browser.read("/inbox/")
        assert laptop.sync(server.url, laptop.code).stdout == "1 project, 0 updated, 0 files sent.\n"
    stored = (path.read_bytes() for path in world.data.rglob("*") if path.is_file())
    assert not any(private.encode() in data for data in stored)


def test_a_hub_may_count_runtimes_that_the_laptop_does_not(world):
    add_admin(world)
    laptop = Machine(world, "laptop")
    files = {
        "AGENTS.md": "@docs/long.md @docs/gone.md\n" + "Be brief.\n" * 4000,
        "docs/long.md": "Imported.\n",
    }
    project = laptop.project(files=files)
    counted = [option for agent in AGENTS for option in ("--runtime", agent)]

    with serving(world, MEMORYHUB_RUNTIMES=",".join(AGENTS)) as server:
        assert laptop.sync(server.url, laptop.code, "--accept-edits").returncode == 0
        api = api_of(world, server)
        own = json.loads(run(laptop, "audit", laptop.code, "--format", "json", *counted).stdout)["findings"]
        shown = api("findings", project=project.key)["items"]
        assert {each["fingerprint"] for each in shown} == {each["fingerprint"] for each in own}
        assert {"truncated-memory", "broken-import"} <= {each["rule"] for each in own}

        Browser(server.url).submit(f"{project.url}edit/claude-code/MEMORY.md", text="- the first fact\n")
        assert laptop.sync(server.url, laptop.code, "--accept-edits").returncode == 0
        own = json.loads(run(laptop, "preview", "claude-code", project.root, "--json").stdout)["injected"]
        assert "Imported." in own and "the first fact" in own
        assert api(f"projects/{project.key}/previews/claude-code")["text"] == own
