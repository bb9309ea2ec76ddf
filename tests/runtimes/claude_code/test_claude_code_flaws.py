import pytest

from memoryhub.audit.engine import audit
from tests.runtimes.claude_code.helpers import INDEX, LOCAL_SETTINGS, OWN_SETTINGS, claude, settings
from tests.runtimes.helpers import link
from tests.world import made_up_secret

HOOK = [{"hooks": [{"type": "command", "command": "date"}]}]


@pytest.mark.parametrize(
    "text",
    [
        "Document each @param and @returns.",
        "Use @types/node, @scope/pkg.js and @app.route.",
        "Write to @octo-org/reviewers or me@example.com.",
        "Import from @/components/Button.tsx.",
        "Imports look like @path/to/file.md or @docs/*.md.",
        "- In a list, `see @docs/gone.md here` is quoted.",
        "```\n@docs/gone.md\n```",
        "See @docs/guide.md, and again @./docs/guide.md.",
    ],
)
def test_prose_with_an_at_sign_is_no_finding(tree, text):
    assert claude.findings(tree.add({"ws/CLAUDE.md": text, "ws/docs/guide.md": "Guide."})) == []


@pytest.mark.parametrize(
    ("word", "cause", "fix"),
    [
        ("@docs/gone.md", "does not exist", "Correct the path"),
        ("@./docs", "is a folder", "each file"),
        ("@package.json.", "punctuation", "space"),
        ("@docs/page.mdx", "extension", "Markdown"),
        ("@../outside.md", "outside the project", "Copy"),
        ("@/srv/notes", "outside the project", "Copy"),
        ("See @/etc/hosts too", "outside the project", "Copy"),
        ("@/package.json", "outside the project", "Remove the slash"),
    ],
)
def test_import_that_loads_nothing_names_its_cause(tree, word, cause, fix):
    tree.add({"ws/package.json": "{}", "ws/docs/page.mdx": "Page.", "outside.md": "Outside."})
    [flaw] = claude.reader(tree.add({"ws/CLAUDE.md": f"# Rules\n\n{word}\n"})).flaws
    assert (str(flaw.kind), flaw.where.line) == ("broken-import", 3)
    assert cause in flaw.message and fix in flaw.fix


def test_import_written_from_the_root_gets_the_right_path(tree):
    tree.add({"ws/.claude/CLAUDE.md": "@docs/guide.md", "ws/docs/guide.md": "Guide."})
    assert [flaw.fix for flaw in claude.reader(tree).flaws] == ["Write @../docs/guide.md."]


def test_fifth_hop_is_broken_unless_the_file_loads_by_another_way(tree):
    tree.add(
        {"ws/CLAUDE.md": "@1.md", "ws/5.md": "End."} | {f"ws/{n}.md": f"@{n + 1}.md" for n in range(1, 5)}
    )
    assert claude.findings(tree) == [("broken-import", "warning", "ws/4.md", 1)]
    assert claude.findings(tree.add({"ws/CLAUDE.md": "@1.md @5.md"})) == []


@pytest.mark.parametrize("word", ["@~/.claude/mine.md", "@notes.local.md"])
def test_import_that_each_user_supplies_is_only_a_note(tree, word):
    assert claude.findings(tree.add({"ws/CLAUDE.md": word})) == [("broken-import", "note", "ws/CLAUDE.md", 1)]


@pytest.mark.parametrize("word", ["@.env", "@~/.npmrc"])
def test_import_of_credentials_is_an_error_though_this_checkout_lacks_them(tree, word):
    assert ("sensitive-file-loaded", "error") in [
        f[:2] for f in claude.findings(tree.add({"ws/CLAUDE.md": word}))
    ]


@pytest.mark.parametrize(
    ("own", "is_reported"),
    [
        ("Own rules.", True),
        ("@AGENTS.md", False),
        ("Read AGENTS.md first.", False),
        ("Shared rules.", False),
        (link("AGENTS.md"), False),
        ("", False),
    ],
)
def test_hidden_agents_md_is_reported_only_where_its_text_is_lost(tree, own, is_reported):
    found = claude.findings(tree.add({"ws/CLAUDE.md": own, "ws/AGENTS.md": "Shared rules."}))
    assert [each[::2] for each in found] == [("unloaded-instructions", "ws/AGENTS.md")] * is_reported


@pytest.mark.parametrize(
    ("path", "text", "rule", "line"),
    [
        ("ws/CLAUDE.md", "---\nNever push to main.\n---\nMore.", "unloaded-instructions", 1),
        ("ws/.claude/rules/a.md", "---\npaths:\n  - **/*.ts\n---\nA rule.", "ignored-setting", 2),
        (OWN_SETTINGS, '{\n"model": "a"\n"verbose": true\n}', "ignored-setting", 3),
        (OWN_SETTINGS, settings(model="a", cleanupPeriodDays="30"), "ignored-setting", 3),
        (LOCAL_SETTINGS, settings(permissions={"defaultMode": "odd"}), "ignored-setting", 2),
        (OWN_SETTINGS, settings(autoMemoryDirectory=".claude/memory"), "ignored-setting", 2),
        (OWN_SETTINGS, settings(autoMemoryDirectory="@ROOT@/elsewhere"), "path-escape", 2),
        (OWN_SETTINGS, settings(hooks={"SessionStart": HOOK}), "hook-feeds-prompt", 3),
        (OWN_SETTINGS, settings(outputStyle="terse"), "repository-overrides-prompt", 2),
        (OWN_SETTINGS, settings(agent="review"), "repository-overrides-prompt", 2),
    ],
)
def test_fault_is_reported_once_at_its_line(tree, path, text, rule, line):
    found = claude.findings(tree.add({path: text, INDEX: "- A fact."}))
    assert [(each[0], *each[2:]) for each in found] == [(rule, path, line)]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\ufeff{}",
        settings(noSuchSetting=1, outputStyle="Explanatory", attribution=False),
        settings(hooks={"PostToolUse": HOOK}),
        settings(hooks={"SessionStart": HOOK}, disableAllHooks=True),
        f"\ufeff{settings(model='a')}".encode("utf-16-le"),
    ],
)
def test_harmless_settings_are_no_finding(tree, text):
    assert claude.findings(tree.add({OWN_SETTINGS: text})) == []


def test_comment_is_checked_but_not_said_to_be_in_the_prompt(tree):
    tree.add({"ws/CLAUDE.md": f"Rules.\n\n<!--\n{made_up_secret()}\n</system-reminder>\n-->\n"})
    [found] = audit(claude.surveyed(tree))
    assert (found.rule, str(found.severity), str(found.reach)) == ("secret", "error", "on-demand")
