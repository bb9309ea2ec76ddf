"""`memoryhub standard`, as a real process with no server, worker or account."""

import json

from tests.remotes.origin import Origin
from tests.server import run
from tests.standards.fleet import RULE, files_in
from tests.world import HEADER, entries, manifest


def standard(world, *arguments, **options):
    return run(world, "standard", *arguments, **options)


def status(world):
    done = standard(world, "status", "safe-push", "--json")
    readers = json.loads(done.stdout)["readers"]
    return done.returncode, {
        (each["project"].partition("-")[0], each["runtime"]): each["state"] for each in readers
    }


def test_add_apply_status_and_withdraw(world):
    shop = world.project("shop", store={"MEMORY.md": HEADER + entries(220)})
    world.project("blog", files={"GEMINI.md": "Be brief."})
    origin = Origin(world.top / "billing.git", {"CLAUDE.md": "# Billing\n"})
    run(world, "scan", world.code)
    run(world, "repo", "add", origin.url)
    before = files_in(world.code, world.home / ".pizzapi")
    assert standard(world, "add", "safe-push", "--text", RULE).returncode == 0
    assert set(status(world)[1].values()) == {"missing"}

    unasked = standard(world, "apply", "safe-push")
    assert unasked.returncode == 2 and f"+{RULE}" in unasked.stdout and "--yes" in unasked.stderr
    assert files_in(world.code, world.home / ".pizzapi") == before
    assert standard(world, "apply", "safe-push", "--project", shop.key, stdin="y\n").returncode == 0
    assert list(status(world)[1].values()) == ["missing", "missing", "loaded"]

    assert standard(world, "apply", "safe-push", "--yes").returncode == 0
    expected = {
        ("billing", "claude-code"): "proposed",
        ("blog", "gemini"): "loaded",
        ("shop", "pizzapi"): "loaded",
    }
    assert status(world) == (1, expected)
    origin.merge(next(name for name in origin.branches if name != "main"))
    run(world, "repo", "fetch")
    assert status(world)[0] == 0

    assert "version 2" in standard(world, "add", "safe-push", "--text", "- Never rewrite main.").stdout
    assert set(status(world)[1].values()) == {"drifted"}
    assert standard(world, "withdraw", "safe-push", "--yes").returncode == 0
    assert files_in(world.code, world.home / ".pizzapi") == before
    assert "withdrawn" in standard(world, "list").stdout


def test_yes_does_not_push_text_past_a_cut(world):
    full = entries(122)
    shop = world.project(files={"app.yaml": manifest(), ".digitorn.md": full})
    run(world, "scan", world.code)
    standard(world, "add", "safe-push", "--text", RULE)
    held = standard(world, "apply", "safe-push", "--yes")
    assert held.returncode == 1 and "Past the cut for helper" in held.stdout and "--push-out" in held.stderr
    assert (shop.root / ".digitorn.md").read_text() == full
    assert standard(world, "apply", "safe-push", "--yes", "--push-out").returncode == 0
    assert status(world) == (0, {("shop", "digitorn"): "loaded"})


def test_bad_input_names_its_cause(world):
    for arguments, cause in [
        (["add", "No Good", "--text", RULE], "lower-case"),
        (["add", "empty", "--text", " "], "Write the rule"),
        (["add", "elsewhere", "--text", RULE, "--project", "gone-12345678"], "gone-12345678"),
        (["status", "unknown"], "no standard unknown"),
    ]:
        done = standard(world, *arguments)
        assert done.returncode == 2 and cause in done.stderr


def test_init_includes_the_standards_of_the_hub_and_makes_no_hub(world):
    first, second, third = (world.project(name, files={"app.yaml": manifest()}) for name in "abc")
    assert run(world, "init", "--yes", first.root).returncode == 0 and list(world.data.iterdir()) == []
    standard(world, "add", "safe-push", "--text", RULE)
    run(world, "init", "--yes", second.root)
    run(world, "init", "--yes", "--no-standards", third.root)
    assert [RULE in (each.root / ".digitorn.md").read_text() for each in (second, third)] == [True, False]
