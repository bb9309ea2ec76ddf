"""What the Go compiler fills in, gathers and rejects."""

import json

import pytest

from memoryhub.files.errors import Problem
from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.prompt import text_of
from tests.runtimes.helpers import GIT, link, manifest

VARIABLES = "dev: {variables: {team: Support, both: '{{team}}!', code: 007, rank: -1}}\n"
FILES = {
    "ws/prompts/p.md": "---\ntitle: P\n---\nFor {{team}}. {{not one}} {{odd.name}}\r\n",
    "ws/prompts/q.md": "Aidez.",
    "ws/prompts/q.en.md": "Help.",
    "ws/kb.md": "# Notes: a\n  b: c\n",
    "ws/list.md": "- a\n- b\n",
    "ws/behavior/b.yaml": "z: [1, a<b]\na: true\n",
    "ws/assets/a.gif": "GIF89a",
}


def app_of(tree, text, files=None, **given):
    tree.add(GIT | FILES | {"ws/app.yaml": text} | (files or {}))
    return next(r for r in tree.survey(given=Given(**given)).readers if r.manifest_path)


def with_sections(*sections, rest=VARIABLES):
    return manifest(f"{rest}context:\n  sections:\n" + "".join(f"    - {each}\n" for each in sections))


def text_section(text, key="text"):
    return with_sections(f"{key}: {json.dumps(text)}")


@pytest.mark.parametrize(
    ("written", "filled"),
    [
        ("{{team}} {{ var.team }} {{both}} {{code}}", "Support Support Support! 007"),
        ("{{team | upper}}", "Support"),
        ("{{date}} {{nobody ?? 'else'}}", "{{var.date}} {{var.nobody}}"),
        ("{{app.id}} {{app.author}}", "demo {{app.author}}"),
        ("{{env.SET}} {{env.EMPTY ?? 'd'}} {{env.UNSET}}", "yes {{env.EMPTY}} {{env.UNSET}}"),
        ("{{ session.goal|a }} {{'a|b'}}", "{{session.goal | a}} a|b"),
        ("{{prompt.p}}.", "---\ntitle: P\n---\nFor Support. {{not one}} {{odd.name}}\r\n."),
        ("{{include:kb.md}}.", "# Notes: a\n  b: c\n."),
        ("Steps:\n{{include: ./list.md }}", "Steps:\n- a\n- b"),
        ("{{behavior.b}}", '{"a":true,"z":[1,"a\\u003cb"]}'),
        ("{{asset.a.gif}} {{asset_b64.a.gif}}", "/api/apps/demo/assets/a.gif data:image/gif;base64,R0lGODlh"),
    ],
)
def test_placeholders(tree, written, filled):
    prompt = app_of(tree, text_section(written), env={"SET": "yes", "EMPTY": "", "UNSET": None}).main_prompt
    assert (prompt.text, prompt.unknowns) == (filled, ())


def test_a_template_gets_what_the_compiler_left(tree):
    prompt = app_of(tree, text_section("a{{date}}{{agent.id}}{{my-name}}", "template")).main_prompt
    assert (prompt.text, prompt.exact) == ("amain{{var.my-name}}", True)


def test_every_value_of_a_section_is_filled_and_scalars_keep_their_spelling(tree):
    sections = ("{text: 1.10}", "{text: a, title: '{{team}}', priority: '{{rank}}'}", "{builtin: nothing}")
    assert app_of(tree, with_sections(*sections)).main_prompt.text == "# Support\na\n\n1.10"


@pytest.mark.parametrize(
    "section",
    [
        *(f"text: '{{{{{name}}}}}'" for name in ("env.TEAM", "secret.KEY", "sys.date", "prompt.q")),
        "{text: a, when: '{{env.FLAG}}'}",
        "file: '{{secret.PLACE}}/a.md'",
        "text: '{{include:outside.md}}'",
    ],
)
def test_what_the_files_do_not_tell_is_not_exact(tree, section):
    files = {"private.md": "Private.", "ws/outside.md": link("../private.md")}
    prompt = app_of(tree, with_sections(section), files).main_prompt
    assert not prompt.exact and "Private." not in prompt.text


def test_an_unknown_in_the_agents_own_prompt_counts_too(tree):
    assert not app_of(tree, manifest("context: {}", prompt="On {{sys.hostname}}")).main_prompt.exact


@pytest.mark.parametrize(("locale", "text"), [("en", "Help."), ("de", "Aidez."), (None, "Aidez.")])
def test_a_translation_needs_the_locale(tree, locale, text):
    prompt = app_of(tree, text_section("{{prompt.q}}"), env={"DIGITORN_LOCALE": locale}).main_prompt
    assert (prompt.text, prompt.exact) == (text, True)


def test_a_blank_system_prompt_falls_back_and_no_skill_is_appended(tree):
    text = manifest("    prompt: ' Fallback.'\n    capabilities: [s]\n", prompt=" \n")
    whole = text_of(app_of(tree, text, {"ws/skills/s.md": "A skill."}).main_prompt.whole)
    assert "⟩\n\nFallback.\n\n⟨" in whole and "A skill." not in whole


def test_an_included_list_becomes_one_and_knows_its_file(tree):
    text = manifest("context: {sections: '{{include:sections.yaml}}'}")
    prompt = app_of(tree, text, {"ws/sections.yaml": "- text: a\n- text: b\n"}).main_prompt
    assert prompt.text == "a\n\nb"
    assert prompt.segments[-1][2:] == (f"{tree.workspace}/sections.yaml", 2)


def test_an_included_list_that_cannot_be_read_is_not_called_invalid(tree):
    text = manifest("context: {sections: '{{include:sections.yaml}}'}")
    files = {"private.yaml": "- text: a", "ws/sections.yaml": link("../private.yaml")}
    assert app_of(tree, text, files).error.problem is Problem.OUTSIDE


def test_agents_files_load_unfilled_and_bad_ones_are_skipped(tree):
    files = {
        "ws/agents/a.yml": "{id: a, odd: 1, context: {sections: [{text: '{{team}}'}]}}",
        "ws/agents/b.yaml": "id: b",
        "ws/agents/broken.yaml": "id: [",
        "ws/agents/list.yaml": "- id: listed",
        "ws/agents/twin.yaml": "{id: main, prompt: Other}",
        "ws/more/c.yaml": "id: c",
    }
    text = manifest("context: {}\ndev: {variables: {team: A}, include: {agents: [more, missing]}}")
    prompts = app_of(tree, text, files).prompts
    assert [(p.agent, p.text) for p in prompts] == [("main", ""), ("a", "{{team}}"), ("b", ""), ("c", "")]


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        (text_section("{{include:gone.md}}"), 11, "there is no file gone.md"),
        (text_section("{{prompt.gone ?? 'a'}}"), 11, "there is no file prompts/gone.md"),
        (text_section("{{include:../a.md}}"), 11, "outside the manifest's folder"),
        (text_section("{{include:list.md}}"), 11, "reads as a YAML list"),
        (text_section("[Role] {{team}}"), 11, "reads as a YAML list"),
        (text_section("{{odd.name}}"), 11, "not a namespace"),
        (text_section("{{a b}}"), 11, "not a well-formed placeholder"),
        (text_section("{{team"), 11, "never closed"),
        (with_sections("text: a", rest="dev: {variables: {a: '{{a}} '}}\n"), 8, "nest 10 deep"),
        (with_sections("text: a", rest="ui: {greeting: '{{skill.gone}}'}\n"), 8, "skills/gone.md"),
        (with_sections("{text: a, text: b}"), 11, "'text' is given twice"),
        (with_sections("{fiel: a.md}"), 11, "did you mean file?"),
        (manifest("  - {id: main, prompt: a}\n"), 8, "two agents have the id 'main'"),
        (manifest("context: {}\nruntime: {entry_agent: other}"), 9, "'other', which is not an agent"),
        (manifest("context: {}\nmodules: {filesytem: {}}"), 9, "did you mean filesystem?"),
        (manifest("capabilities: {deny: [filesystem.wirte]}"), 8, "filesystem has no tool 'wirte'"),
        (manifest("capabilities: {grant: [workspace.write], deny: [filesystem.write]}"), 8, "both granted"),
    ],
)
def test_what_the_compiler_rejects(tree, text, line, reason):
    app = app_of(tree, text)
    assert (app.runtime.id, app.error.where.line) == ("digitorn-go", line)
    assert reason in app.error.reason


def test_what_only_python_would_reject(tree):
    rest = (
        "runtime:\nflow: {nodes: [{id: triage}]}\nui: {greeting: '{{triage.output}} {{user.name | odd}}'}\n"
    )
    text = with_sections("&a {text: a}", "{<<: *a, text: b}", rest=rest + "dev: {variables: {n: 1}}\n")
    assert app_of(tree, text).main_prompt.text == "a\n\nb"


def test_each_preview_command_points_to_the_other(tree):
    tree.add({"ws/go.yaml": manifest("modules: {bash: {}}"), "ws/python.yaml": manifest("variables: {}")})
    refused = tree.run("preview", "digitorn", tree.workspace / "go.yaml", exits=(2,))
    assert "Try `preview digitorn-go`" in refused.stderr
    options = (tree.workspace / "python.yaml", "--workdir", tree.workspace)
    assert "Try `preview digitorn`" in tree.run("preview", "digitorn-go", *options, exits=(2,)).stderr
