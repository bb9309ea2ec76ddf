import shutil
import stat
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from memoryhub.audit.engine import audit
from memoryhub.curation.pairing import pairs_in
from memoryhub.demo import write_demo
from memoryhub.demo.writing import Writer
from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk
from memoryhub.runtimes.discovery import discover
from memoryhub.runtimes.keys import key_of
from memoryhub.runtimes.pizzapi.keys import session_root
from memoryhub.runtimes.pizzapi.stores import latest_recap
from memoryhub.runtimes.prompt import text_of
from memoryhub.runtimes.survey import Reach, survey

FINDINGS = {
    "design-system": set(),
    "help-centre": set(),
    "infrastructure": set(),
    "mobile-app": set(),
    "orders-api": set(),
    "partner_portal": set(),
    "search-service": set(),
    "warehouse": set(),
    "warehouse-tools": set(),
    "storefront": {"truncated-memory", "dead-link", "duplicate-entry", "stale-reference", "expired-entry"},
    "billing": {"secret", "bad-encoding"},
    "data-pipeline": {"secret", "hidden-text", "near-limit"},
    "support-desk": {"truncated-memory", "shadowed-memory", "developer-notes-loaded"},
    "partner-portal": {
        "secret",
        "truncated-memory",
        "broken-import",
        "conflict-markers",
        "hook-feeds-prompt",
        "unloaded-instructions",
    },
    "office-bots": {
        "daemon-directory-memory",
        "memory-not-disabled",
        "missing-pin",
        "path-escape",
        "invalid-manifest",
    },
}

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def surveys_of(demo):
    homes = {area: [home] for area, home in demo.other_homes.items()}
    found = discover(Disk(), [demo.workspaces], [demo.pizzapi_home], Bounds(), other_homes=homes)
    assert not found.problems
    return {w.key.rpartition("-")[0]: survey(Disk(), w, Bounds()) for w in found.workspaces}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return write_demo(str(tmp_path_factory.mktemp("fleet") / 'a "démo": #1'))


@pytest.fixture(scope="module")
def surveys(demo):
    return surveys_of(demo)


def index_of(found):
    return found.document_at(f"{found.workspace.store}/MEMORY.md")


@pytest.mark.parametrize("name", FINDINGS)
def test_each_project_shows_what_it_is_meant_to(surveys, name):
    assert {finding.rule for finding in audit(surveys[name])} == FINDINGS[name]


def test_only_the_moved_repository_is_orphaned(demo, surveys):
    assert surveys.keys() == FINDINGS.keys()
    orphans = [found.workspace.named_path for found in surveys.values() if not found.workspace.root]
    assert orphans == [f"{demo.workspaces}/warehouse-tools"]


def test_the_showcase_loses_its_newest_correction(surveys):
    index = index_of(surveys["storefront"])
    lines = index.text.splitlines()
    assert lines[-1].startswith("- CORRECTION")
    assert (index.reach_at(200), index.reach_at(len(lines))) == (Reach.INJECTED, Reach.CUT)


def test_the_showcase_has_entries_that_say_the_same_and_entries_that_differ(surveys):
    assert {pair.is_same for pair in pairs_in(surveys["storefront"])} == {True, False}


def test_two_projects_share_a_secret(surveys):
    token = index_of(surveys["billing"]).text.partition("GitHub token ")[2][:40]
    assert len(token) == 40
    assert token in index_of(surveys["data-pipeline"]).text


def test_four_agents_get_the_shared_file_once_and_three_their_own_memory(surveys):
    prompts = {reader.runtime.id: reader.main_prompt for reader in surveys["orders-api"].readers}
    counts = {name: text_of(prompt.whole).count("# Orders API") for name, prompt in prompts.items()}
    assert counts == {"pizzapi": 1, "claude-code": 1, "codex": 1, "gemini": 1}
    assert [name for name, prompt in prompts.items() if not prompt.memory] == ["codex"]
    assert all(prompt.exact and not prompt.assumptions for prompt in prompts.values())


def test_recaps_are_recent(surveys):
    recap = latest_recap(Path(surveys["storefront"].workspace.store, "recaps.md").read_text())
    assert timedelta(0) < datetime.now(UTC) - recap.time < timedelta(days=1)


def test_stores_are_private(demo):
    modes = {(p.is_dir(), stat.S_IMODE(p.stat().st_mode)) for p in Path(demo.pizzapi_home).parent.rglob("*")}
    assert modes == {(True, 0o700), (False, 0o600)}


def test_the_escaping_link_stays_in_the_demo(demo):
    target = Path(demo.workspaces, "office-bots/onboarding/.digitorn.md").resolve(strict=True)
    assert target == Path(demo.workspaces).parent / "shared/team-notes.md"


def test_a_second_call_leaves_edits_alone(tmp_path):
    demo = write_demo(str(tmp_path))
    notes = Path(demo.workspaces, "storefront/AGENTS.md")
    notes.write_text("Mine.\n")
    shutil.rmtree(Path(demo.workspaces, "billing"))
    assert write_demo(str(tmp_path)) == demo
    assert notes.read_text() == "Mine.\n"
    assert not Path(demo.workspaces, "billing").exists()


def test_an_interrupted_demo_leaves_nothing_and_is_written_again(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("The disk is full.")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(Writer, "_store", fail)
        write_demo(str(tmp_path))
    assert list(tmp_path.iterdir()) == []
    assert surveys_of(write_demo(str(tmp_path))).keys() == FINDINGS.keys()


def test_without_git_the_workspaces_are_still_repositories(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    found = surveys_of(write_demo(str(tmp_path / "demo")))
    assert [name for name in found if not found[name].workspace.is_git] == ["warehouse-tools"]


@needs_git
def test_keys_are_right_through_a_link(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    demo = write_demo(str(tmp_path / "link"))
    key = key_of(session_root(str(tmp_path / "link/work/storefront")))
    assert Path(demo.pizzapi_home, "memory", key, "MEMORY.md").is_file()


@needs_git
def test_commits_ignore_the_users_git_settings(tmp_path, monkeypatch):
    (tmp_path / ".gitconfig").write_text("[commit]\ngpgsign = true\n[gpg]\nprogram = false\n")
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(tmp_path))
        patch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
        demo = write_demo(str(tmp_path / "demo"))
    command = ["git", "-C", f"{demo.workspaces}/storefront", "ls-tree", "--name-only", "HEAD"]
    assert "AGENTS.md" in subprocess.check_output(command, text=True).split()
    assert not (tmp_path / "elsewhere").exists()
