import json

import pytest

from memoryhub.curation.onboarding.facts import facts_of, is_fact
from memoryhub.files.confined import Bounds, Confined
from memoryhub.files.source import Disk
from tests.world import write

SCRIPTS = json.dumps({"scripts": {"test": "vitest", "lint": "eslint ."}}, indent=1)


def read(root, files):
    for name, content in files.items():
        write(root / name, content)
    facts = facts_of(Confined(Disk(), [str(root)], Bounds()), str(root))
    return [fact.value.replace("`", "") for fact in facts.found], facts.problems


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, []),
        ({"package.json": SCRIPTS, "pnpm-lock.yaml": ""}, ["pnpm", "pnpm test", "pnpm run lint"]),
        ({"package.json": SCRIPTS, "bun.lockb": ""}, ["bun", "bun run test", "bun run lint"]),
        ({"package.json": "\ufeff" + SCRIPTS.replace("\n", "\r\n")}, ["the test script", "the lint script"]),
        ({"package.json": SCRIPTS.encode("utf-16")}, ["the test script", "the lint script"]),
        ({"package.json": '{"packageManager": "yarn@4.1.0+sha.1"}', "pnpm-lock.yaml": ""}, ["yarn@4.1.0"]),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\""}}'}, []),
        ({"package.json": '{"scripts": ["test"], "packageManager": 3}'}, []),
        ({"pyproject.toml": "[project]\nname = 'x'\n"}, []),
        (
            {"pyproject.toml": "\ufeff[tool.pytest.ini_options]\r\n[tool.ruff]\r\n", "uv.lock": ""},
            ["uv", "uv run pytest", "uv run ruff check"],
        ),
        ({"Makefile": "\ufefftest: a\r\n\tx\r\nlint := 1\r\nbuild::= 2\r\n.PHONY: fmt\r\n"}, ["make test"]),
        ({"Cargo.toml": "[package]\n"}, ["cargo", "cargo test", "cargo build"]),
        ({"go.mod": "module x\n"}, ["go test ./...", "go build ./..."]),
        ({"src/a": "", "node_modules/a": "", ".github/a": "", "a\nb/a": ""}, ["src/"]),
    ],
)
def test_facts_are_what_the_files_show(tmp_path, files, expected):
    assert read(tmp_path.resolve(), files) == (expected, [])


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": "{"},
        {"package.json": "[]"},
        {"package.json": "[" * 100_000},
        {"pyproject.toml": "[tool"},
        {"Cargo.toml": b"\xff\x00\x81"},
        {"yarn.lock": "", "package-lock.json": ""},
    ],
)
def test_a_broken_file_is_named_and_gives_nothing(tmp_path, files):
    found, [problem] = read(tmp_path.resolve(), files)
    assert found == []
    assert all(name in problem for name in files)


def test_a_link_out_of_the_repository_is_not_read(tmp_path):
    root = tmp_path.resolve() / "shop"
    root.mkdir()
    write(tmp_path / "other.json", SCRIPTS)
    (root / "package.json").symlink_to(tmp_path / "other.json")
    assert read(root, {}) == ([], ["package.json lies outside the project, so no facts come from it."])


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        ({"Cargo.toml": "[package]\n"}, ["Package manager", "Test", "Build"]),
        (
            {"package.json": '{"scripts": {"build": "vite build"}}', "Cargo.toml": "[workspace]\n"},
            ["Package manager (Rust)", "Test (Rust)", "Build (JavaScript)", "Build (Rust)"],
        ),
        (
            {"package.json": "{}", "Gemfile.lock": "", "Makefile": "test:\n"},
            ["Package manager (Ruby)", "Test"],
        ),
        (
            {"web/package.json": "{}", "Cargo.toml": "[package]\n"},
            ["Package manager (Rust)", "Test (Rust)", "Build (Rust)", "Top-level folders"],
        ),
        ({"uv.lock": "", "yarn.lock": ""}, ["Package manager (JavaScript)", "Package manager (Python)"]),
    ],
)
def test_among_several_languages_each_fact_names_its_own(tmp_path, files, labels):
    for name, content in files.items():
        write(tmp_path / name, content)
    found = facts_of(Disk(), str(tmp_path)).found
    assert [fact.label for fact in found] == labels
    assert all(is_fact(fact.line) for fact in found)
