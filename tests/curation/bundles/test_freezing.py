import json
import os
import shutil
from dataclasses import replace

import pytest

from memoryhub.audit.engine import audit
from memoryhub.curation.bundles.bundle import MAX_ENTRIES, BadBundle, Bundle
from memoryhub.curation.bundles.freezing import CannotFreeze, freeze, refreeze
from memoryhub.curation.bundles.reading import survey_of
from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk
from memoryhub.runtimes.prompt import text_of
from memoryhub.runtimes.survey import survey
from memoryhub.runtimes.workspace import Workspace
from tests.world import made_up_secret, manifest, write

OWN = ".digitorn/apps/helper/.digitorn.md"


def go(*sections, runtime=""):
    return manifest(runtime, extra="context:\n  sections:\n" + "".join(f"    - {s}\n" for s in sections))


@pytest.fixture
def root(tmp_path):
    return tmp_path.resolve() / "shop"


def frozen(root, files=None, maps=None):
    """Every bundle must also come through the wire, and the hub's own working, unchanged."""
    for name, content in (files or {}).items():
        write(root / name, content)
    result = freeze(Disk(), str(root), "app.yaml", maps or {})
    again = refreeze(Bundle.from_json(json.loads(json.dumps(result.bundle.to_json()))))
    assert (again.digest, again.bundle.files) == (result.digest, result.bundle.files)
    return result


def prompt_of(result):
    return text_of(survey_of(result.bundle, "k").readers[0].prompts[0].whole)


def rules_of(result):
    return {finding.rule: str(finding.severity) for finding in audit(survey_of(result.bundle, "k"))}


def test_a_copy_in_another_folder_has_the_same_digest(root):
    first = frozen(root, {"app.yaml": manifest(), ".digitorn.md": "Be kind.\n", "other.md": "x"})
    assert set(first.bundle.files) == {"app.yaml", ".digitorn.md"}
    assert frozen(shutil.copytree(root, root.with_name("ci"))).digest == first.digest


@pytest.mark.parametrize(
    "change",
    [
        {".digitorn.md": "Be rude.\n"},
        {OWN: "Be kind.\n"},
        {"app.yaml": manifest().replace("Help.", "Hinder.")},
        {"app.yaml": manifest("project_memory: .digitorn.md")},
        {"app.yaml": manifest(extra="modules:\n  shell: {}\n")},
        {"app.yaml": manifest("triggers: [{type: http}]")},
        {"agents/more.yaml": "id: more\nsystem_prompt: More.\n"},
    ],
)
def test_what_changes_the_digest(root, change):
    before = frozen(root, {"app.yaml": manifest(), ".digitorn.md": "Be kind.\n"})
    assert frozen(root, change).digest != before.digest


@pytest.mark.parametrize(
    "change",
    [
        {OWN: " \n"},
        {"app.yaml": "# A comment\n" + manifest("max_turns: 3").replace("model: m", "model: n")},
        {"app.yaml": manifest("project_memory: auto").replace("Helper", "Aide\n  version: '2'")},
        {"app.yaml": manifest(extra="variables: {unused: x}\nmodules:\n  database: {config: {url: y}}\n")},
        {".digitorn/apps/other/.digitorn.md": "Another app's.\n"},
    ],
)
def test_what_leaves_the_digest_alone(root, change):
    before = frozen(root, {"app.yaml": manifest(), ".digitorn.md": "Be kind.\n"})
    assert frozen(root, change).digest == before.digest


def test_a_shadowed_file_does_not_count(root):
    before = frozen(root, {"app.yaml": manifest(), OWN: "Mine.\n"})
    assert frozen(root, {".digitorn.md": "Shared.\n"}).digest == before.digest


def test_keys_stay_out_while_the_audit_still_sees_the_exposure(root):
    key = made_up_secret()
    channels = f"channels: {{config: {{providers: {{in: {{adapter: slack, token: {key}}}}}}}}}"
    text = manifest(
        "project_memory: CLAUDE.md",
        extra=f"variables: {{key: {key}}}\nmodules:\n  shell: {{config: {{env: {key}}}}}\n  {channels}\n",
    ).replace("model: m", f"api_key: {key}, other: '{{{{key}}}}'")
    fragment = f"id: more\nbrain: {{api_key: {key}}}\n"
    result = frozen(root, {"app.yaml": text, "CLAUDE.md": "Notes.\n", "agents/more.yaml": fragment})
    assert not any(key.encode() in data for data in result.bundle.files.values())
    assert rules_of(result) == {"developer-notes-loaded": "error", "agent-writable-memory": "warning"}


def test_templates_are_followed_and_run_time_values_stay(root, monkeypatch):
    monkeypatch.setenv("TOKEN", "from-ci")
    text = manifest(extra="variables: {a: '{{b}}', b: deep, needed: hidden}\n").replace(
        "Help.", "'{{prompt.main}} {{secret.TOKEN}} {{sys.cwd}}'\n    capabilities: [sum]"
    )
    files = {
        "app.yaml": text,
        "prompts/main.md": "---\nvariables_required: [needed]\n---\n{{a}} {{app.name}} ![](logo.png)",
        "skills/sum.md": "Add.",
        "logo.png": "pixels",
    }
    result = frozen(root, files)
    assert "deep Helper ![](/api/apps/helper/assets/logo.png) {{secret.TOKEN}} {{sys.cwd}}" in prompt_of(
        result
    )
    assert result.bundle.present == ("logo.png",)
    assert b"hidden" not in result.bundle.files["app.yaml"]
    assert frozen(root, {"app.yaml": text.replace("deep", "shallow")}).digest != result.digest


@pytest.mark.parametrize("text", ["a\n  b \n", "a\x85b\u2028c\r\n", "yes", "2024-01-01", "\ta: #b"])
def test_any_prompt_survives(root, text):
    assert text in prompt_of(frozen(root, {"app.yaml": manifest().replace("Help.", json.dumps(text))}))


def test_a_link_is_kept_for_the_audit(root):
    write(root / "docs/README.md", "Notes.\n")
    (root / ".digitorn.md").symlink_to("docs/README.md")
    result = frozen(root, {"app.yaml": manifest()})
    assert result.bundle.links == {".digitorn.md": "docs/README.md"}
    assert "developer-notes-loaded" in rules_of(result)


def test_a_pin_through_a_folder_and_back(root):
    files = {"app.yaml": manifest("project_memory: docs/../N.md"), "N.md": "Note.", "docs/x": ""}
    assert "Note." in prompt_of(frozen(root, files))


@pytest.mark.parametrize(
    "text",
    [
        manifest("workdir: /srv/shop/data"),
        go("{file: .digitorn.md}", runtime="workdir: /srv/shop/data\n  workdir_mode: fixed"),
    ],
)
def test_an_absolute_workdir_needs_a_map_however_it_is_put(root, text):
    with pytest.raises(CannotFreeze, match="--map '/srv/shop/data=DIR'"):
        frozen(root, {"app.yaml": text, "data/.digitorn.md": "Mapped.\n"})
    wide, narrow = (frozen(root, maps=m) for m in ({"/srv/shop": ".", "/x": "."}, {"/srv/shop/data": "data"}))
    assert wide.digest == narrow.digest
    assert "Mapped." in prompt_of(wide)


@pytest.mark.parametrize(
    ("text", "maps"),
    [
        (manifest("workdir_mode: none"), {".": "data"}),
        (manifest("workdir: ./data"), {".": "."}),
        (manifest("workdir: '{{env.APP}}/data'"), {"{{env.APP}}": "."}),
        (
            go("{file: .digitorn.md}", runtime="workdir: '{{env.APP}}'\n  workdir_mode: fixed"),
            {"{{env.APP}}": "data"},
        ),
    ],
)
def test_a_workdir_that_only_the_daemon_knows(root, text, maps):
    with pytest.raises(CannotFreeze, match="--map"):
        frozen(root, {"app.yaml": text, "data/.digitorn.md": "Mapped.\n"})
    assert "Mapped." in prompt_of(frozen(root, maps=maps))


def test_with_memory_off_no_map_is_needed(root):
    result = frozen(root, {"app.yaml": manifest('workdir: /srv/shop\n  project_memory: ""')})
    assert result.digest == frozen(root, maps={"/srv/shop": "."}).digest


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (manifest("project_memory: ../outside.md"), "outside the checkout"),
        (manifest("project_memory: ../shop/big.md"), "outside the checkout"),
        (manifest("project_memory: link.md"), "outside the checkout"),
        (manifest("project_memory: .env"), "credentials file"),
        (manifest("project_memory: big.md"), "size limit"),
        (manifest("project_memory: app.yaml"), "loads itself"),
        (manifest("project_memory: true"), "app.yaml:5: project_memory must be a string"),
        (go("{dir: '{{env.home}}/memory'}"), "outside the checkout"),
        (go("{file: 'users/{{user.id}}.md'}"), "depends on {{user.id}}"),
    ],
)
def test_what_cannot_be_known_is_refused(root, text, why):
    write(root.parent / "outside.md", "Out.")
    write(root / "big.md", "x" * (2 * 1024 * 1024 + 1))
    (root / "link.md").symlink_to(root.parent / "outside.md")
    with pytest.raises(CannotFreeze) as refusal:
        frozen(root, {"app.yaml": text, ".env": "A=1"})
    assert why in str(refusal.value)


def test_go_budget_order_ignores_file_times_and_counts_every_file(root):
    files = {f".digitorn/memory/{name}.md": name * 3000 for name in "ab"}
    first = frozen(root, {"app.yaml": go("{builtin: memory_index}"), **files})
    for name in files:
        os.utime(root / name, (2e9, 2e9 + ord(name[-4])))
        assert frozen(root).digest == first.digest
    assert frozen(root, {".digitorn/memory/b.md": "c" * 3000}).digest != first.digest


def test_go_counts_an_empty_folder_only_where_the_prompt_shows_it(root):
    text = go("{builtin: memory_index}", "{dir: rules}", "{file: x.md, when: user.id, optional: true}")
    missing = frozen(root, {"app.yaml": text})
    (root / ".digitorn/memory").mkdir(parents=True)
    assert frozen(root).digest == missing.digest
    assert frozen(root, {"x.md": "On some turns."}).digest != missing.digest
    (root / "rules").mkdir()
    assert "no such file" in prompt_of(missing)
    assert "no such file" not in prompt_of(frozen(root))


def test_a_finding_has_the_fingerprint_that_it_has_in_the_checkout(root):
    files = {"app.yaml": manifest(f"workdir: {root}/data"), "data/.digitorn.md": f"Use {made_up_secret()}\n"}
    bundled = audit(survey_of(frozen(root, files, {str(root): "."}).bundle, "k"))
    workspace = Workspace("k", str(root.parent / "home"), str(root), files=(str(root / "app.yaml"),))
    on_disk = audit(survey(Disk(), workspace, Bounds()))
    assert [f.fingerprint for f in bundled] == [f.fingerprint for f in on_disk] != []


def test_the_hub_drops_what_does_not_count_and_reads_no_disk(root):
    result = frozen(root, {"app.yaml": manifest(), ".digitorn.md": "Be kind.\n"})
    padded = replace(result.bundle, files={**result.bundle.files, "app.yaml": manifest().encode(), "x": b""})
    assert refreeze(padded) == result
    pinned = manifest(f"project_memory: {root}/.digitorn.md").encode()
    with pytest.raises(CannotFreeze, match="outside the checkout"):
        refreeze(Bundle("app.yaml", {"app.yaml": pinned}))
    mapped = refreeze(Bundle("app.yaml", {"app.yaml": pinned}, maps={"/": "."}))
    assert "Be kind" not in prompt_of(mapped)


@pytest.mark.parametrize(
    "damage",
    [
        {"version": 2},
        {"manifest": "other.yaml"},
        {"manifest": 1},
        {"files": {"app.yaml": "not base64!"}},
        {"files": {"app.yaml": "", "../x": ""}},
        {"files": {"app.yaml": "", "/x": ""}},
        {"files": {"app.yaml": "", "app.yaml/x": ""}},
        {"files": {"app.yaml": "", "a\0": ""}},
        {"files": {"app.yaml": "AAAA" * 700_000}},
        {"links": {"a": "../b"}},
        {"links": {"app.yaml": "b"}},
        {"maps": {"/srv": "/srv"}},
        {"present": [str(n) for n in range(MAX_ENTRIES)]},
        {"folders": [None]},
    ],
)
def test_a_malformed_bundle_is_refused(damage):
    with pytest.raises(BadBundle):
        Bundle.from_json(Bundle("app.yaml", {"app.yaml": b""}).to_json() | damage)
