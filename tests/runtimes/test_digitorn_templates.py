"""Corners of the compiler that the recorded cases leave out."""

import pytest

from memoryhub.runtimes.adapter import Given, Rejected
from memoryhub.runtimes.digitorn.templates import placeholders
from tests.runtimes.helpers import manifest


def from_file(tree, text, rest="variables: {v: V}"):
    files = {
        "ws/app.yaml": manifest(rest, "{{prompt.p}}"),
        "ws/prompts/p.md": text,
        "ws/f.yaml": "a: [é, no]",
    }
    return tree.add(files).app(Given(env={"EMPTY": "", "UNSET": None})).prompts[0]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("{{a}} {{ b }}", ["{{a}}", "{{ b }}"]),
        ("{{\n a \n}}", ["{{\n a \n}}"]),
        ("{{a\nb}} {{c}}", ["{{c}}"]),
        ("{{{a}}}", ["{{{a}}"]),
        ("{{}} a}}", ["{{}} a}}"]),
        ("{{ }}", ["{{ }}"]),
        ("{{}}\n{{\n}}", []),
    ],
)
def test_spans_of_placeholders(text, found):
    assert [text[start:end] for start, end in placeholders(text)] == found


@pytest.mark.parametrize(
    ("text", "compiled"),
    [
        ("{{none ?? env.UNSET ?? v}}", "V"),
        ("[{{env.EMPTY ?? 'd'}}]", "[]"),
        ("{{ env.UNSET }} {{ any.thing }} {{ x | y }}", "{{env.UNSET}} {{any.thing}} {{ x | y }}"),
        ("{{include:f.yaml}}", '{"a": ["\\u00e9", "no"]}'),
        ("--- \r\na: [\r\n---\r\n\r\n  Body\r\n", "  Body"),
        ("---\nvariables_required: [v, app.id]\n---\nBody", "Body"),
        ("---\n\n---\nBody", "Body"),
        ("---\n---\nBody", "---\n---\nBody"),
        ("\ufeff---\na: 1\n---\nBody", "\ufeff---\na: 1\n---\nBody"),
    ],
)
def test_prompt_file(tree, text, compiled):
    prompt = from_file(tree, text)
    assert (prompt.text, prompt.exact) == (compiled, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Jinja has {{ }} marks", r"app\.yaml:7: .* not declared"),
        ("Again {{prompt.p}}", r"app\.yaml:7: .* nest more than 10 deep"),
        ("{{prompt.../app.yaml}}", r"app\.yaml:7: there is no file"),
        ("---\na: 1\nvariables_required: [w]\n---\nBody", r"p\.md:3: it requires the variable 'w'"),
        ("---\nmax_tokens_estimate: 200001\n---\nBody", r"p\.md:2: max_tokens_estimate"),
    ],
)
def test_prompt_file_that_the_compiler_rejects(tree, text, message):
    with pytest.raises(Rejected, match=message):
        from_file(tree, text)


def test_hubs_own_environment_and_host_never_fill_a_template(tree):
    prompt = from_file(tree, text := "{{env.PATH}} {{secret.PATH}} {{sys.hostname}}")
    assert (prompt.text, len(prompt.unknowns)) == (text, 3)


def test_only_the_spelling_that_wins_is_checked(tree):
    assert from_file(tree, "{{v}}", "dev: {variables: {v: V}}\nvariables: {v: '{{none}}'}").text == "V"
    with pytest.raises(Rejected, match="not declared"):
        from_file(tree, "Text", "runtime: {mode: conversation}\nexecution: {project_memory: '{{none}}'}")


@pytest.mark.parametrize(
    "rest", ["ui: {greeting: Ready?}", "ui:\n  greeting: |# Note\n    Hi", "ui:\n  greeting:\tHi"]
)
def test_yaml_that_only_the_c_parser_takes_is_rejected(tree, rest):
    with pytest.raises(Rejected, match="invalid YAML"):
        from_file(tree, "Text", rest)


def test_segments_know_their_file_and_line(tree):
    segments = from_file(tree, "---\na: 1\n---\nOne\n{{v}}\nThree").segments
    assert [(s.text, tree.short(s.path), s.line) for s in segments if s.line] == [
        ("One\n", "ws/prompts/p.md", 4),
        ("\nThree", "ws/prompts/p.md", 5),
    ]


def test_apps_fields_are_variables_too(tree):
    rest = "variables: {_app_id: mine, _app_team: T, v: '{{_app_name}}'}"
    assert from_file(tree, "{{_app_id}} {{app.team}} {{v}}", rest).text == "demo T Demo"
