"""Digests against those that release 0.1.0 gave the same files, and what a bundle carries for its audit."""

from dataclasses import replace

import pytest

from memoryhub.audit.engine import audit
from memoryhub.curation.bundles.bundle import BadBundle, Bundle
from memoryhub.curation.bundles.freezing import CannotFreeze, freeze, refreeze
from memoryhub.curation.bundles.reading import survey_of
from memoryhub.files.source import Disk
from memoryhub.runtimes.prompt import text_of
from tests.cases.sandbox import case_name, load_cases
from tests.world import manifest, write

CASES = load_cases("frozen-by-0.1.0")


def cases(today):
    return pytest.mark.parametrize("case", [case for case in CASES if case["today"] == today], ids=case_name)


def frozen(root, files, **options):
    for name, text in files.items():
        write(root / name, text)
    result = freeze(Disk(), str(root.resolve()), "app.yaml", {}, **options)
    assert refreeze(Bundle.from_json(result.bundle.to_json())) == result
    return result


def wholes(bundle):
    (app,) = survey_of(bundle, "k").readers
    return [text_of(prompt.whole) for prompt in app.prompts]


@cases("same")
def test_a_digest_stays_where_the_preview_does(tmp_path, case):
    today = frozen(tmp_path, case["files"])
    assert (today.digest, today.bundle.former_digest) == (case["digest"], "")
    assert refreeze(Bundle.from_json(case["bundle"])).digest == case["digest"]


@cases("moved")
def test_a_moved_digest_names_the_former_one(tmp_path, case):
    today = frozen(tmp_path, case["files"])
    assert today.digest != case["digest"] == today.bundle.former_digest
    assert wholes(today.bundle) != wholes(Bundle.from_json(case["bundle"]))


@cases("rejected")
def test_a_new_refusal_says_that_the_model_changed(tmp_path, case):
    sent = Bundle.from_json(case["bundle"])
    for attempt in (lambda: frozen(tmp_path, case["files"]), lambda: refreeze(sent)):
        with pytest.raises(CannotFreeze, match=r"no file gone\.md.*0\.1\.0 accepted these files"):
            attempt()
    assert "{{include:gone.md}}" in wholes(sent)[0]  # Its review still shows what was approved.


def test_a_go_app_with_no_marker_of_its_own_stays_one_in_its_bundle(tmp_path):
    result = frozen(tmp_path, {"app.yaml": manifest(), ".digitorn.md": "Be kind."}, runtime="digitorn-go")
    assert (result.runtime, list(result.bundle.files)) == ("digitorn-go", ["app.yaml"])


def test_included_lists_and_unfilled_agents_are_frozen_as_they_load(tmp_path):
    rest = "context: {sections: '{{include:sections.yaml}}'}\ndev: {variables: {team: A}}\n"
    files = {"app.yaml": manifest(extra=rest), "agents/b.yaml": "{id: b, prompt: 'For {{team}}'}"}
    first = frozen(tmp_path, files | {"sections.yaml": "- text: One"})
    assert "For {{team}}" in wholes(first.bundle)[1] and "One" in wholes(first.bundle)[1]
    assert frozen(tmp_path, {"sections.yaml": "- text: Two"}).digest != first.digest


@pytest.mark.parametrize(
    ("rest", "is_writable"),
    [
        ("modules: {filesystem: {constraints: {allowed_actions: [read]}}}", False),
        ("modules: {shell: {constraints: {allowed_actions: [bash]}}}\ncapabilities: {}", True),
        (
            "context: {sections: [{file: .digitorn.md}]}\nmodules: {bash: {}}\ncapabilities: {grant: [bash]}",
            True,
        ),
        (
            "context: {sections: [{file: .digitorn.md}]}\nmodules: {filesystem: {}}\n"
            "capabilities: {grant: [{module: filesystem, tools: [read]}]}",
            False,
        ),
    ],
)
def test_a_bundles_audit_knows_the_settings_that_its_digest_leaves_out(tmp_path, rest, is_writable):
    result = frozen(tmp_path, {"app.yaml": manifest(extra=rest + "\n"), ".digitorn.md": "Be kind."})
    rules = [finding.rule for finding in audit(survey_of(result.bundle, "k"))]
    assert rules == ["agent-writable-memory"] * is_writable
    assert refreeze(replace(result.bundle, exposure=None)).digest == result.digest


@pytest.mark.parametrize(
    "fields",
    [{"exposure": []}, {"exposure": {"unasked": [1]}}, {"model": 9}, {"model": True}, {"former_digest": "a"}],
)
def test_bad_fields_are_refused(fields):
    with pytest.raises(BadBundle):
        Bundle.from_json(CASES[0]["bundle"] | fields)
