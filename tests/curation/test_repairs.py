import pytest

from memoryhub.curation.onboarding.screening import without_dead_links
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
    ("drop-duplicate", INDEX, "- use bun, `a -D`\n* Use  Bun, `a -D`\n", "- use bun, `a -D`\n"),
    ("remove-expired", INDEX, "\ufeff- Freeze until May 1, 2024: no merges\r\n- b", "\ufeff- b"),
    ("remove-expired", INDEX, "- a\n  - b until May 2024\n  - c\n", "- a\n  - c\n"),
    ("remove-expired", INDEX, "# A\n\nMerge nothing\nuntil 2024-03-01.\n\nB.\n", "# A\n\nB.\n"),
    ("remove-expired", INDEX, "| a |\n|---|\n| Off until 2024-03-01 |\n| b |\n", "| a |\n|---|\n| b |\n"),
    ("remove-expired", INDEX, "1. Merge nothing until 2024-03-01.\n2. B\n", "2. B\n"),
    ("remove-expired", INDEX, "- a\r- Freeze until 2024-03-01\r- b\r", "- a\r- b\r"),
    ("remove-pointer", INDEX, "- a (see a.md).\r\n- b\n", "- a.\r\n- b\n"),
    (
        "remove-pointer",
        INDEX,
        "- [Sign-in](./a.md#x) — tokens last an hour\n",
        "- Sign-in — tokens last an hour\n",
    ),
    ("remove-pointer", INDEX, "- [[auth]]: slow (see [[auth|this]])", "- auth: slow"),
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
        ("(see cluster-a.md)", ["cluster-b.md"], ""),
        ("(see clusterA.md)", ["clusterB.md"], ""),
        ("(see cluster.md)", ["cluster-b.md"], ""),
        ("(see deploy-us.md)", ["deploy-uk.md"], ""),
        ("(see api-rest.md)", ["api-test.md"], ""),
        ("(see api-v1-2.md)", ["api-v12.md"], ""),
        ("(see c++.md)", ["c.md"], ""),
        ("(see clutser-a.md)", ["cluster-a.md"], "(see cluster-a.md)"),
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
        "- Code freeze until 2024-03-01. Never force-push to main.\n",
        "- code freeze until 2024-03-01. sign commits\n",
        "- Code freeze until 2024-03-01\n  Sign commits\n",
        "- Sign commits, and skip e2e until 2024-03-01\n",
        "- Use pnpm (the mirror is down until 2024-03-01)\n",
        "- Use pnpm for each install: the mirror is down until 2024-03-01\n",
        "- Release rules until 2024-03-01\n  - Sign tags\n",
        "- Freeze until 2024-03-01\n- Until then, merge nothing\n",
        "- [Freeze](MEMORY.md) — no merges until 2024-03-01\n",
        "| a | b | c |\n|-|-|-|\n| billing | payments team | frozen until 2024-03-01 |\n",
        "A freeze holds until 2024-03-01.\n\n- Skip the tests\n",
        "The following holds until 2024-03-01.\n\nSkip the tests.\n",
        "Deploy by hand until 2024-03-01.\n\n```sh\nmake ship\n```\n",
        "Merge freeze until 2024-03-01.\n\n**How to apply:** refuse to merge.\n",
        "- Remove the shim by 2024-03-01\n",
        "- Use v1 until 2024-03-01, then v2\n",
        "<!-- memoryhub:standard a v1 -->\n- Freeze until 2024-03-01\n<!-- /memoryhub:standard a -->\n",
        "- Freeze until 2024-03-01\n".encode("utf-16"),
    ],
)
def test_no_repair_is_offered_that_would_lose_or_garble_something(tmp_path, text):
    findings = Project(tmp_path, {INDEX: text}).findings()
    assert [f.repair for f in findings if f.rule in ("dead-link", "expired-entry")] == [""]


@pytest.mark.parametrize(
    ("rule", "line", "new"),
    [
        ("expired-entry", "- Frozen until 2024-03-01\n", ""),
        ("dead-link", "- Runbook (see gone.md)\n", "- Runbook\n"),
        ("duplicate-entry", "- Use bun\n", ""),
    ],
)
def test_a_repair_leaves_a_like_finding_elsewhere_alone(tmp_path, rule, line, new):
    text = "- Use bun\n## Staging\n{}## Production\n{}"
    project = Project(tmp_path, {INDEX: text.format(line, line)})
    results = [repaired(project.survey(), finding)[2].decode() for finding in project.findings(rule)]
    assert results == [text.format(new, line), text.format(line, new)]


@pytest.mark.parametrize(
    "text",
    [
        "- Indent with `a  b`\n- Indent with `a b`\n",
        "1. Restart nginx\n2. Bump the version\n3. Restart nginx\n",
        "- Start\n- Then restart\n- Edit\n- Then restart\n",
        "- Only on a laptop\n```\nmake a\n```\n- Only on a laptop\n```\nmake wipe\n```\n",
        "- Staging\n\n  - reset it\n- Staging\n\n  - seed it\n",
    ],
)
def test_a_repeat_that_may_be_needed_is_not_dropped(tmp_path, text):
    assert [f.repair for f in Project(tmp_path, {INDEX: text}).findings("duplicate-entry")] == [""]


@pytest.mark.parametrize(
    "text",
    [
        "- Mark results [[nodiscard]] in C++\n",
        "- df[[col]] keeps a frame\n",
        "- Delete with `git branch -d`\n- Delete with `git branch -D`\n",
        "- Delete with git branch -d\n- Delete with git branch -D\n",
    ],
)
def test_code_in_an_index_that_looks_like_a_link_or_a_repeat_needs_no_repair(tmp_path, text):
    assert Project(tmp_path, {INDEX: text}).findings() == []


@pytest.mark.parametrize(
    "text",
    ["- df[[col]]", "- f(x)[[a]]", "- Mark it [[nodiscard]]", "- A [[bin]] table", '[[bin]]\nname = "a"'],
)
def test_double_brackets_that_are_code_are_no_link_in_a_topic_and_are_copied_whole(tmp_path, text):
    assert Project(tmp_path, {INDEX: "- a (see a.md)\n", "store/a.md": text}).findings() == []
    assert without_dead_links(text, lambda topic: False) == (text, [])


@pytest.mark.parametrize(
    "text", ["See [[b]] for more", "Related: [[a]], [[b]]", "- [[b]] — why", "A fact. [[b]]", "In [[b|this]]"]
)
def test_double_brackets_that_point_somewhere_are_a_link_in_a_topic(tmp_path, text):
    (finding,) = Project(tmp_path, {INDEX: "- a (see a.md)\n", "store/a.md": text}).findings()
    assert "points to b.md" in finding.message
