import pytest

from memoryhub.markdown.likeness import groups_of_same
from memoryhub.markdown.pieces import entries_of, near_duplicates


def same_fact(a, b):
    return groups_of_same([a, b]) == [[0, 1]]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("- Run the tests with bun before a commit", "* Always run tests with Bun before committing.\r\n"),
        ("Before a commit, run `make lint`.", "1. Run make lint before a commit"),
        ("Don't push to main", "**Never** push to main!"),
        ("We use pnpm for installs", "Use `pnpm` for\n  installs"),
        ("The API listens on port 8080", "API listens on port 8080 too"),
        ("Use a `Path` here", "Use `Path` here"),
        ("Use pnpm (not npm).", 'Use "pnpm", NOT npm'),
        ("部署之前先运行测试", "部署之前要先运行测试。"),
    ],
)
def test_entries_that_differ_only_in_form_are_the_same(a, b):
    assert same_fact(a, b)
    assert same_fact(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Commit directly to main", "Never commit directly to main"),
        ("The cache is safe to wipe at any time of day", "The cache is unsafe to wipe at any time of day"),
        ("Tests do not always pass", "Tests do not pass"),
        ("Faça push direto na main", "Nunca faça push direto na main"),
        ("要在代码里使用全局变量", "不要在代码里使用全局变量"),
        ("✅ Force-push to a shared branch", "❌ Force-push to a shared branch"),
        ("Force-push to a shared branch", "~~Force-push to a shared branch~~"),
        ("The API listens on port 8080", "The API listens on port 8081"),
        ("The offset is 5", "The offset is -5"),
        ("Needs Python >= 3.11", "Needs Python <= 3.11"),
        (
            "Install every package of this repository with pnpm",
            "Install every package of this repository with npm",
        ),
        ("Use pnpm, not npm", "Use npm, not pnpm"),
        ("Serve it over http", "Serve it over https"),
        ("Settings are in config/app.py", "Settings are in config/apps.py"),
        ("Rows go in `user`", "Rows go in `users`"),
        ("Call grep -f here", "Call grep -F here"),
        ("Check `ready` first", "Check `!ready` first"),
        ("The checkout test is flaky", "The checkout test was flaky"),
        ("Deploy to zone A first", "Deploy to zone first"),
        ("Retry if status != 200", "Retry if status = 200"),
        ("Quote strings with '", 'Quote strings with "'),
        ("Write it as 'this'", 'Write it as "this"'),
        ("End lines with ;", "End lines with ,"),
        ("The separator is ':'", "The separator is ';'"),
        ("Avoid !important", "Avoid important"),
        ("Pass **kwargs on", "Pass kwargs on"),
        ("No, use mocks", "No use mocks"),
        ("Não, use mocks", "Não use mocks"),
        ("Run git add .", "Run git add"),
        ("Run go test ./...", "Run go test ./"),
        ("The limit is 5 MB", "The limit is 5 Mb"),
        ("Set DEBUG first", "Set debug first"),
        ("On staging, wipe it. Restart nginx", "Wipe it. Restart nginx on staging"),
        ("---", "---"),
        ("", ""),
    ],
)
def test_a_negation_or_another_number_name_or_path_is_another_fact(a, b):
    assert not same_fact(a, b)
    assert not same_fact(b, a)


def test_groups_hold_only_texts_that_have_a_like():
    texts = ["Use pnpm", "Port 1", "- use pnpm.", "Never use pnpm", "", "", "port 1", "Always use pnpm"]
    assert groups_of_same(texts) == [[0, 2, 7], [1, 6]]


def test_a_line_is_not_like_its_negation():
    assert near_duplicates(entries_of("- Commit directly to main\n- Never commit directly to main\n")) == {}
