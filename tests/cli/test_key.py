import pytest

from memoryhub.runtimes.keys import key_of
from tests.cases.sandbox import Sandbox


@pytest.mark.parametrize(
    ("start", "root"),
    [
        ("ws", "ws"),
        ("ws/api", "ws"),
        ("link", "ws"),
        ("ws/lib", "ws/lib"),
        ("plain/sub", "plain/sub"),
        ("ws/.git", "ws/.git"),
        ("space ", "space"),
    ],
)
def test_key_is_that_of_the_sessions_root(tmp_path, start, root):
    files = {name: {"git": True} for name in ("ws", "ws/lib", "space ")}
    files |= {"ws/api": {"dir": True}, "plain/sub": {"dir": True}, "link": {"symlink": "ws/api"}}
    box = Sandbox(tmp_path, {"files": files})
    assert box.run("key", f"../{start}").stdout == key_of(f"{box.root}/{root}") + "\n"


def test_missing_folder_suggests_literal(tmp_path):
    box = Sandbox(tmp_path)
    assert "add --literal" in box.run("key", "/srv/work/shop", exits=(2,)).stderr
    assert box.run("key", "--literal", "/srv/work/shop").stdout == "shop-5a4262fd\n"


def test_claude_code_names_its_store_after_the_repository(tmp_path):
    box = Sandbox(tmp_path, {"files": {"ws": {"git": True}, "ws/api": {"dir": True}}})
    assert box.run("key", "--runtime", "claude-code", "../ws/api").stdout == box.fill("@ROOTSLUG@-ws\n")
    assert box.run("key", "--runtime", "claude-code", "--literal", "/srv/my_shop").stdout == "-srv-my-shop\n"


def test_gemini_names_its_store_after_the_start_folder_unless_its_records_differ(tmp_path):
    records = {"text": '{"projects": {"/srv/api": "api", "/srv/old": "chosen"}}'}
    files = {"ws": {"git": True}, "ws/api": {"dir": True}, "ann/.gemini/projects.json": records}
    box, options = Sandbox(tmp_path, {"files": files}), ("key", "--runtime", "gemini")
    assert box.run(*options, "../ws/api").stdout == "api\n"
    assert box.run(*options, "../ws/api", "--home", "gemini=../ann").stdout == "api-1\n"
    box.write(box.home / ".gemini/projects.json", records)
    assert box.run(*options, "../ws/api").stdout == "api-1\n"
    assert box.run(*options, "--literal", "/srv/old/").stdout == "chosen\n"


@pytest.mark.parametrize("runtime", ["codex", "claude"])
def test_runtime_without_such_a_name_is_refused_with_those_that_have_one(tmp_path, runtime):
    refusal = Sandbox(tmp_path).run("key", "--runtime", runtime, "../ws", exits=(2,)).stderr
    assert "pizzapi, claude-code, gemini" in refusal
