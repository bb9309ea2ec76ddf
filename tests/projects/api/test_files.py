import hashlib

import pytest

from memoryhub.files import write
from memoryhub.files.source import MAX_MEMORY_BYTES
from projects.models import Revision, Role
from tests.world import HEADER, entries, made_up_secret

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
TEXT = HEADER + entries(3)
CREATE = {"If-None-Match": "*"}


@pytest.fixture
def project(world):
    return world.scanned(store={"MEMORY.md": TEXT}, files={"main.py": "pass\n"})


def url(project, name="store/MEMORY.md"):
    return f"/api/v1/projects/{project.key}/files/{name}"


def current(client, project):
    return {"If-Match": client.get(url(project))["ETag"]}


def test_the_list_has_each_files_tag_and_cut(project, bearer):
    client = bearer()
    project.append(entries(300))
    (file,) = client.get(url(project, "").rstrip("/")).json()["items"]
    assert (file["name"], file["size"]) == ("store/MEMORY.md", project.index.stat().st_size)
    assert (file["etag"], file["cut_line"]) == (client.get(url(project))["ETag"], 201)


@pytest.mark.parametrize("data", [b"\xef\xbb\xbf# A\r\n- caf\xc3\xa9 \n\n- no newline", b"- caf\xe9\n", b""])
def test_bytes_go_in_and_come_out_exactly(project, bearer, data):
    client = bearer()
    saved = client.put(url(project), data, headers=current(client, project))
    read = client.get(url(project))
    assert project.index.read_bytes() == read.content == data
    assert saved["ETag"] == saved.json()["etag"] == read["ETag"]
    assert (Revision.objects.first().author_name, Revision.objects.first().content) == ("user0", data)


def test_an_unchanged_file_is_not_sent_again(project, bearer):
    client = bearer()
    known = {"If-None-Match": client.get(url(project))["ETag"]}
    assert client.get(url(project), headers=known).status_code == 304
    project.append("- new\n")
    assert client.get(url(project), headers=known).status_code == 200


@pytest.mark.parametrize("method", ["put", "delete"])
def test_a_write_needs_the_current_tag(project, bearer, method):
    client = bearer()
    stale = current(client, project)
    project.append("- the agent's entry\n")
    for headers, status in ((stale, 412), ({"If-Match": "abc"}, 412), ({}, 428), ({"If-Match": "*"}, 428)):
        assert getattr(client, method)(url(project), b"mine\n", headers=headers).status_code == status
    assert project.index.read_text() == TEXT + "- the agent's entry\n"


def agent_gets_in_first(monkeypatch, function, act):
    """Between the check of the tag and the write."""
    real = getattr(write, function)
    monkeypatch.setattr(write, function, lambda *given, **options: (act(), real(*given, **options))[1])


def test_an_entry_added_during_a_write_is_kept_and_no_tag_is_given(project, bearer, monkeypatch):
    client = bearer()
    agent_gets_in_first(monkeypatch, "save", lambda: project.append("- late\n"))
    response = client.put(url(project), TEXT.replace("8000", "9000"), headers=current(client, project))
    assert project.index.read_text() == TEXT.replace("8000", "9000") + "- late\n"
    assert response.json() == {
        "changed": True,
        "merged": True,
        "displaced": False,
        "pending": False,
        "etag": None,
    }
    assert "ETag" not in response


@pytest.mark.parametrize(("method", "function"), [("put", "save"), ("delete", "delete")])
def test_a_clash_during_a_write_is_a_412(project, bearer, monkeypatch, method, function):
    client, theirs = bearer(), TEXT.replace("8000", "7000")
    agent_gets_in_first(monkeypatch, function, lambda: project.index.write_text(theirs))
    mine = TEXT.replace("8000", "9000")
    assert getattr(client, method)(url(project), mine, headers=current(client, project)).status_code == 412
    assert project.index.read_text() == theirs


def test_creating_and_deleting(project, bearer):
    client, topic, path = bearer(), url(project, "store/auth.md"), project.store / "auth.md"
    assert client.put(topic, b"one\n").status_code == 428
    created = client.put(topic, b"one\n", headers=CREATE)
    assert created.status_code == 201
    assert client.put(topic, b"two\n", headers=CREATE).status_code == 412
    assert path.read_text() == "one\n"
    tag = {"If-Match": created["ETag"]}
    assert client.delete(topic, headers=tag).status_code == 200
    assert client.delete(topic, headers=tag).status_code == client.get(topic).status_code == 404
    assert client.put(topic, b"two\n", headers=tag).status_code == 412
    assert not path.exists()


def test_search_sees_a_write_at_once(project, bearer):
    client = bearer()
    client.put(url(project, "store/auth.md"), b"quokka\n", headers=CREATE)
    assert client.get("/api/v1/search?q=quokka").json()["count"] == 1


@pytest.mark.parametrize(
    "name", ["workspace/main.py", "workspace/.git/x.md", "store/../x.md", "workspace/new.py", "store/%00.md"]
)
def test_only_memory_is_read_or_written(project, bearer, name):
    client = bearer()
    assert client.get(url(project, name)).status_code == 404
    assert client.put(url(project, name), b"x", headers=CREATE).status_code == 404


def test_a_link_out_of_the_project_is_not_read(world, project, bearer):
    (world.top / "private.md").write_text("private\n")
    (project.store / "linked.md").symlink_to(world.top / "private.md")
    response = bearer().get(url(project, "store/linked.md"))
    assert response.status_code == 409
    assert "outside the project" in response.json()["detail"]


def test_a_body_that_is_wrapped_or_too_large_is_refused(project, bearer):
    client = bearer()
    headers = current(client, project)
    assert client.put(url(project), {"text": "x"}, "application/json", headers=headers).status_code == 415
    for size in (MAX_MEMORY_BYTES + 1, MAX_MEMORY_BYTES * 9):
        assert client.put(url(project), b"x" * size, headers=headers).status_code == 413
    assert project.index.read_text() == TEXT


def test_a_read_only_file_is_a_409(project, bearer):
    client = bearer()
    project.index.chmod(0o400)
    response = client.put(url(project), b"x\n", headers=current(client, project))
    assert response.status_code == 409
    assert "read-only" in response.json()["detail"]


@pytest.mark.parametrize("limits", [{"role": Role.VIEWER}, {"scope": "read"}])
def test_a_masked_copy_confirms_no_guess_and_cannot_be_written_back(project, bearer, limits):
    reader, editor, secret = bearer(**limits), bearer(), made_up_secret()
    project.append(f"- the key is {secret}\n")
    original, masked = project.index.read_bytes(), reader.get(url(project))
    digest = hashlib.sha256(original).hexdigest()
    assert secret in editor.get(url(project)).text
    assert secret not in masked.text
    assert digest not in masked["ETag"] + reader.get(url(project, "").rstrip("/")).text
    assert reader.get(url(project), headers={"If-None-Match": f'"{digest}"'}).status_code == 200
    for tag in (masked["ETag"], f'"{digest}"'):
        assert reader.put(url(project), masked.content, headers={"If-Match": tag}).status_code == 403
        assert reader.delete(url(project), headers={"If-Match": tag}).status_code == 403
    for tag in (masked["ETag"], masked["ETag"].removeprefix("W/")):
        assert editor.put(url(project), masked.content, headers={"If-Match": tag}).status_code == 412
    assert project.index.read_bytes() == original
    project.index.write_bytes(original.replace(secret.encode(), made_up_secret().encode()))
    assert reader.get(url(project))["ETag"] == masked["ETag"]
