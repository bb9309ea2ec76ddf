"""What should be a small text file and is not: each command and page finishes, and names the cause."""

import os
import resource
import subprocess

import pytest

from tests.projects.machines.test_mirroring import Laptop
from tests.server import COMMAND
from tests.world import entries, manifest, words

pytestmark = pytest.mark.both_databases

STORE = {"MEMORY.md": "- Deploy (see deploy.md)\n", "deploy.md": "Run make.\n"}
FILES = {".digitorn.md": "Use tabs.\n", "app.yaml": manifest(), ".pizzapi/config.json": "{}"}
DEPTH = 1100
MEMORY_CAP = 900 << 20  # Less than the sparse file, so reading it whole would fail.


def sparse(path):
    os.truncate(path, 1 << 30)


def pipe(path):
    path.unlink()
    os.mkfifo(path)


def loop(path):
    path.unlink()
    path.symlink_to(path.name)


def folder(path):
    path.unlink()
    path.mkdir()


CAUSES = {sparse: "the limit is", pipe: "not a regular file", loop: "loop", folder: "is a folder"}
harms = pytest.mark.parametrize("harm", CAUSES, ids=lambda harm: harm.__name__)


def harmed(world, harm):
    """A project for each kind of file, with that one harmed."""
    projects = {}
    for number, name in enumerate(STORE | FILES):
        project = projects[name] = world.project(f"p{number}", store=STORE, files=FILES)
        harm((project.store if name in STORE else project.root) / name)
    return projects


def capped(world, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(
        command, env=world.environment, capture_output=True, text=True, timeout=120, preexec_fn=cap
    )
    assert "Traceback" not in done.stderr
    return done


def dry_run(world):
    return capped(world, "sync", world.code, "--hub", "http://127.0.0.1", "--machine", "m", "--dry-run")


@harms
def test_commands_name_the_cause(world, harm):
    projects = harmed(world, harm)
    audit = capped(world, "audit", world.code, "--format", "csv")
    is_unknown = harm in (sparse, pipe)  # A runtime passes over a loop or a folder, as over a missing file.
    for name in [*STORE, *([".digitorn.md"] if is_unknown else [])]:
        rows = [row for row in audit.stdout.splitlines() if projects[name].key in row and name in row]
        assert any(CAUSES[harm] in row for row in rows), audit.stdout
    preview = capped(world, "preview", "pizzapi", projects["MEMORY.md"].root)
    assert CAUSES[harm] in preview.stderr if is_unknown else "<project-memory>" not in preview.stdout
    preview = capped(world, "preview", "digitorn", projects["app.yaml"].root / "app.yaml")
    assert (preview.returncode, preview.stdout) == (2, "")
    assert "app.yaml" in preview.stderr
    assert capped(world, "scan", world.code).returncode == 0
    listed = dry_run(world).stdout
    assert all(project.key in listed for project in projects.values())


@pytest.mark.django_db
@pytest.mark.parametrize("is_synced", [False, True], ids=["local", "synced"])
@harms
def test_pages_name_the_cause(world, lead, harm, is_synced):
    machine = Laptop(world.top / "laptop") if is_synced else world
    projects = harmed(machine, harm)
    machine.sync(edits=True) if is_synced else world.scan()
    for name, project in projects.items():
        for page in ("", "prompt/", "history/"):
            assert lead.get(project.url + page).status_code == 200
        assert lead.get(f"{project.url}apps/app.yaml").status_code in (200, 404)
        if name.endswith(".md"):
            file = f"{'store' if name in STORE else 'workspace'}/{name}"
            for page in ("files", "edit", "trim"):
                assert CAUSES[harm] in words(lead.get(f"{project.url}{page}/{file}", follow=True))


@pytest.fixture
def nested(world):
    """Folders deeper than Python's recursion limit, and then than the longest path."""
    project = world.project(store=STORE, files=FILES)
    tops = [project.root / "d", project.store / "d", project.root / ".pizzapi/rules/d"]
    for top in tops:
        top.mkdir(parents=True)
        at = os.open(top, os.O_RDONLY)
        for name in ["d"] * (DEPTH - 1) + ["long" * 60] * 10:
            os.mkdir(name, dir_fd=at)
            parent, at = at, os.open(name, os.O_RDONLY, dir_fd=at)
            os.close(parent)
        os.close(at)
    (project.root / ("d/" * DEPTH) / ".digitorn.md").write_text("Far down.\n")
    yield project
    subprocess.run(["rm", "-rf", *tops], check=True)  # pytest's own clean-up recurses.


@pytest.mark.django_db
def test_deep_folders_are_searched_as_far_as_a_path_can_reach(world, lead, nested):
    audit = capped(world, "audit", world.code)
    assert "unloaded-memory" in audit.stdout
    assert "a name that the file system refuses" in audit.stdout
    assert "Deploy" in capped(world, "preview", "pizzapi", nested.root).stdout
    assert nested.key in dry_run(world).stdout
    world.scan()
    assert "Far down." in words(lead.get(f"{nested.url}files/workspace/{'d/' * DEPTH}.digitorn.md"))


@pytest.mark.django_db
def test_files_of_ten_times_the_usual_size_are_shown_with_their_cut(world, lead):
    long = entries(2000)
    files = {
        ".digitorn.md": long,
        "app.yaml": manifest(extra="# A comment.\n" * 5000),
        ".pizzapi/config.json": '{"appendSystemPrompt": "%s"}' % ("Be brief. " * 5000),
    }
    project = world.scanned(store={"MEMORY.md": long, "deploy.md": long}, files=files)
    cut = project.checkout.findings.filter(rule="truncated-memory")
    assert {finding.name for finding in cut} == {"store/MEMORY.md", "workspace/.digitorn.md"}
    for name in ("store/MEMORY.md", "store/deploy.md", "workspace/.digitorn.md"):
        for page in ("files", "edit"):
            assert "service 1999 listens" in lead.get(f"{project.url}{page}/{name}").text
        assert lead.get(f"{project.url}trim/{name}").status_code == 200


@pytest.mark.django_db
def test_an_index_of_nothing_but_dead_links_is_still_synced(world):
    laptop = Laptop(world.top / "laptop")
    project = laptop.project(store={"MEMORY.md": "".join(f"- (see {n}.md)\n" for n in range(60_000))})
    laptop.sync()
    assert project.checkout.findings.filter(rule="dead-link", message__contains="at least 900 more").exists()
