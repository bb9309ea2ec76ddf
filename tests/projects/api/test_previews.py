import pytest
from click.testing import CliRunner

from memoryhub.cli import main
from projects.models import Role
from tests.world import HEADER, entries, made_up_secret, manifest

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
SECOND = "  - id: second\n    brain: {provider: ollama, model: m}\n    system_prompt: Check.\n"


def url(project, rest=""):
    return f"/api/v1/projects/{project.key}/previews{rest}"


def printed(*arguments):
    return CliRunner().invoke(main, ["preview", *map(str, arguments)]).stdout


def test_pizzapis_preview_is_what_the_command_prints(world, bearer):
    project = world.scanned(store={"MEMORY.md": HEADER + entries(300)})
    preview = bearer().get(url(project, "/pizzapi")).json()
    assert preview["text"] == printed("pizzapi", project.root)
    assert (preview["truncated"], preview["masked"]) == (True, False)
    assert 201 in [place["cut_line"] for place in preview["candidates"]]


def test_each_agent_of_an_app_has_its_own(world, bearer):
    app = manifest(f"workdir: {world.code / 'shop'}") + SECOND
    project, client = world.scanned(files={"apps/a.yaml": app, ".digitorn.md": "Use tabs.\n"}), bearer()
    listed = {each["manifest"]: each["agents"] for each in client.get(url(project)).json()["items"]}
    assert listed["apps/a.yaml"] == ["main", "second"]
    assert client.get(url(project, "/apps/apps/a.yaml")).json()["agent"] == "main"
    text = client.get(url(project, "/apps/apps/a.yaml?agent=second")).json()["text"]
    assert text == printed("digitorn", project.root / "apps/a.yaml", "--agent", "second")
    assert "Use tabs." in text
    assert client.get(url(project, "/apps/apps/a.yaml?agent=third")).status_code == 404
    assert client.get(url(project, "/apps/b.yaml")).status_code == 404


def test_a_rejected_manifest_names_its_line(world, bearer):
    project = world.scanned(files={"app.yaml": manifest() + "broken: [\n"})
    response = bearer().get(url(project, "/apps/app.yaml"))
    assert response.status_code == 409
    assert "app.yaml:" in response.json()["detail"]


@pytest.mark.parametrize("rest", ["/pizzapi", "/apps/app.yaml"])
def test_a_viewer_gets_no_secret(world, bearer, rest):
    secret = made_up_secret()
    files = {"app.yaml": manifest(f"workdir: {world.code / 'shop'}"), ".digitorn.md": f"key {secret}\n"}
    project = world.scanned(store={"MEMORY.md": f"- key {secret}\n"}, files=files)
    assert secret in bearer().get(url(project, rest)).text
    masked = bearer(Role.VIEWER).get(url(project, rest))
    assert masked.json()["masked"] is True
    assert secret not in masked.text
