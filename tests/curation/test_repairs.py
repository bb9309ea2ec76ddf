import pytest

from memoryhub.curation.repairs import REPAIRS, repaired
from memoryhub.files.errors import HubError
from tests.audit.project import INDEX, Project, key, manifest, runtime, tags

PASSWORD = key()[-10:] + "7"
ROWS = [
    (
        "remove-hidden",
        INDEX,
        f"\ufeff👩\u200d💻 ⚠\ufe0f{tags('x')} a\u200bb\r\nc",
        "\ufeff👩\u200d💻 ⚠\ufe0f ab\r\nc",
    ),
    ("remove-hidden", INDEX, "a \u202ecb\u202c d\n", "a cb d\n"),
    ("redact-secret", INDEX, f"\ufeffé {key()}.\r\nb\n", "\ufeffé [REDACTED].\r\nb\n"),
    ("redact-secret", INDEX, f"password: {PASSWORD}\nTry {PASSWORD}", "password: [REDACTED]\nTry [REDACTED]"),
    ("switch-off", "app.yaml", runtime("project_memory: off  # Why"), runtime('project_memory: ""  # Why')),
    ("switch-to-auto", "app.yaml", runtime("project_memory: Auto"), runtime("project_memory: auto")),
    ("convert-to-utf8", INDEX, "café\r\n".encode("utf-16"), "café\r\n"),
    ("convert-to-utf8", INDEX, "café\n".encode("cp1252"), "café\n"),
    ("drop-duplicate", INDEX, "\ufeff- a\r\n  b\r\n- c\n- a\r\n  b\r\n- d", "\ufeff- a\r\n  b\r\n- c\n- d"),
    ("drop-duplicate", INDEX, "- a\n- a\n- b\n- a\n", "- a\n- b\n"),
    ("remove-expired", INDEX, "\ufeff- Freeze until 1 May 2024:\r\n  - no merges\r\n- b", "\ufeff- b"),
    ("remove-expired", INDEX, "- a\n  - b until May 2024\n  - c\n", "- a\n  - c\n"),
    ("remove-expired", INDEX, "# A\n\nMerge nothing\nuntil 2024-03-01.\n\nB.\n", "# A\n\nB.\n"),
    ("remove-expired", INDEX, "| a |\n|---|\n| Off until 2024-03-01 |\n| b |\n", "| a |\n|---|\n| b |\n"),
    ("remove-expired", INDEX, "1. Merge nothing until 2024-03-01. Ask first.\n2. B\n", "2. B\n"),
    ("remove-expired", INDEX, "- a\r- Freeze until 2024-03-01\r- b\r", "- a\r- b\r"),
    ("remove-pointer", INDEX, "- a (see a.md).\r\n- b (see a.md)\n", "- a.\r\n- b\n"),
    (
        "remove-pointer",
        INDEX,
        "- [Sign-in](./a.md#x) — tokens last an hour\n",
        "- Sign-in — tokens last an hour\n",
    ),
    ("remove-pointer", INDEX, "- [[auth]] is slow (see [[auth|this]])", "- auth is slow"),
]


@pytest.mark.parametrize(("repair", "name", "old", "new"), ROWS, ids=[row[0] for row in ROWS])
def test_a_repair_changes_nothing_else_and_closes_its_finding(tmp_path, repair, name, old, new):
    project = Project(tmp_path, {name: old})
    finding = project.findings()[0]
    path, before, after = repaired(project.survey(), finding)
    assert (finding.repair, path, after) == (repair, str(project.path(name)), new.encode())
    assert before == project.path(name).read_bytes() != after
    assert project.add({name: after}).findings() == []
    with pytest.raises(HubError, match="no longer applies"):
        repaired(project.survey(), finding)


def test_each_repair_is_tested():
    with_history = {"remove-stale", "use-new-name"}  # In the tests of their rule.
    assert {row[0] for row in ROWS} | with_history | {"correct-link"} == REPAIRS.keys()
    assert "rotated" in REPAIRS["redact-secret"].caution


def test_a_repair_follows_a_line_that_has_moved(tmp_path):
    project = Project(tmp_path, {INDEX: f"{key(1)}\n"})
    (finding,) = project.findings()
    project.add({INDEX: f"{key(2)}\n{key(1)}\n"})
    assert repaired(project.survey(), finding)[2] == f"{key(2)}\n[REDACTED]\n".encode()


@pytest.mark.parametrize("files", [{"app.yaml": manifest(prompt=key())}, {INDEX: key().encode("utf-16")}])
def test_no_repair_is_offered_where_a_write_is_not_allowed_or_would_damage(tmp_path, files):
    project = Project(tmp_path, files)
    (finding,) = project.findings("secret")
    assert finding.repair == ""
    with pytest.raises(HubError, match="by hand"):
        repaired(project.survey(), finding)


@pytest.mark.parametrize(
    ("old", "topics", "new"),
    [
        ("(see Sign_In.md), [[Sign_In]]", ["sign-in.md"], "(see sign-in.md), [[sign-in]]"),
        ("[deplyo.md](deplyo.md#a)", ["deploy.md"], "[deploy.md](deploy.md#a)"),
        ("(see deploys.md)", ["deploy.md", "deploy-2.md"], "(see deploy.md)"),
        ("(see deploys.md)", ["deploy.md", "deployx.md"], ""),
        ("(see sign-on.md) (see sign-in.md)", ["sign-in.md"], "(see sign-in.md)"),
        ("(see oauth.md)", ["auth.md"], ""),
        ("(see api-v1.md)", ["api-v2.md"], ""),
    ],
)
def test_a_link_is_corrected_only_where_one_topic_is_plainly_meant(tmp_path, old, topics, new):
    project = Project(tmp_path, {INDEX: f"- A fact {old}"} | {f"store/{topic}": "a" for topic in topics})
    (finding,) = project.findings("dead-link")
    assert repaired(project.survey(), finding)[2].decode() == f"- A fact {new}".strip()


@pytest.mark.parametrize(
    "text",
    [
        "- (see a.md)\n",
        "- For tokens, see [the notes](a.md).\n",
        "- [a.md](a.md) has the rest\n",
        "Use bun. Merge nothing until 2024-03-01. Ask first.\n",
        "- Use bun. Merge nothing until 2024-03-01.\n",
        "Use bun\nMerge nothing until 2024-03-01\n",
        "## Freeze until 2024-03-01\n- Merge nothing\n",
        "- Use v1 until 2024-03-01, then v2\n",
        "<!-- memoryhub:standard a v1 -->\n- Freeze until 2024-03-01\n<!-- /memoryhub:standard a -->\n",
        "- Freeze until 2024-03-01\n".encode("utf-16"),
    ],
)
def test_no_repair_is_offered_that_would_lose_or_garble_something(tmp_path, text):
    findings = Project(tmp_path, {INDEX: text}).findings()
    assert [f.repair for f in findings if f.rule in ("dead-link", "expired-entry")] == [""]
