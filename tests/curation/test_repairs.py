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
    assert {row[0] for row in ROWS} == REPAIRS.keys()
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
