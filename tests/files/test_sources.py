"""The disk, and the sources that are laid over it."""

import os
from itertools import product

import pytest

from memoryhub.files import recording
from memoryhub.files.confined import Bounds, Confined, is_sensitive
from memoryhub.files.errors import Problem, Unreadable, WriteError
from memoryhub.files.overlay import Overlay
from memoryhub.files.recording import Recording, has_changed
from memoryhub.files.source import Disk, Glance, is_folder
from tests.files.helpers import as_plain_user, plain_file


@pytest.fixture
def root(tmp_path):
    root = tmp_path.resolve() / "shop"
    for name in ("a.md", ".env", "run.sh", ".git/notes.md", "../shop-2/b.md", "../outside.md", "hub/key.md"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    links = {"in.md": "a.md", "out.md": "../outside.md", "gone.md": "../gone.md", "env.md": ".env"}
    for name, target in (links | {"up": "..", "loop.md": "loop.md", "run.md": "run.sh"}).items():
        (root / name).symlink_to(target)
    return root


@pytest.fixture
def confined(root):
    return Confined(Disk(), [str(root)], Bounds(forbidden=(f"{root}/hub",)))


def problem_of(ask, path):
    with pytest.raises(Unreadable) as raised:
        ask(str(path))
    return raised.value.problem


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("none.md", Problem.MISSING),
        ("a.md/below", Problem.MISSING),
        ("nul\0.md", Problem.MISSING),
        ("\ud800.md", Problem.MISSING),
        ("hub", Problem.DIRECTORY),
        ("loop.md", Problem.LOOP),
        ("x" * 300, Problem.BAD_NAME),
        ("pipe.md", Problem.NOT_REGULAR),
        ("huge.md", Problem.TOO_LARGE),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_disk_names_why_it_cannot_read(root, name, problem):
    os.mkfifo(root / "pipe.md")
    with open(root / "huge.md", "wb") as sparse:
        sparse.truncate(1 << 30)
    assert problem_of(Disk().read, f"{root}/{name}") is problem


def test_disk_names_a_file_that_it_may_not_read(plain_folder):
    path = plain_file(plain_folder / "a.md", b"a", 0o000)
    assert as_plain_user(lambda: Disk().read(str(path))) == f"Unreadable: {path} {Problem.DENIED}."


def test_limit_is_inclusive_and_a_partial_read_stops_at_it(root):
    assert Disk().read(f"{root}/a.md", 4).data == b"a.md"
    assert Disk().read(f"{root}/a.md", 3, partial=True).data == b"a.m"


@pytest.mark.parametrize("name", ["a.md", "in.md", "up/shop/a.md", "../shop/a.md"])
def test_confined_follows_links_that_stay_inside(root, confined, name):
    assert confined.read(f"{root}/{name}").data == b"a.md"
    assert confined.writable(f"{root}/{name}") == f"{root}/a.md"


@pytest.mark.parametrize(
    "name",
    ["../outside.md", "../none.md", "../shop-2/b.md", "out.md", "gone.md", "up/outside.md", "hub/key.md"],
)
def test_confined_refuses_an_escape_whether_or_not_it_exists(root, confined, name):
    asks = (confined.read, confined.stat, confined.list)
    assert {problem_of(ask, f"{root}/{name}") for ask in asks} == {Problem.OUTSIDE}
    with pytest.raises(WriteError, match="outside the project"):
        confined.writable(f"{root}/{name}")


def test_loop_of_links_does_not_hide_an_escape(root, confined):
    path = f"{root}/loop.md/../up/outside.md"
    assert problem_of(confined.read, path) in (Problem.LOOP, Problem.OUTSIDE)
    with pytest.raises(WriteError):
        confined.writable(path)


def test_link_that_moves_after_the_check_is_caught(root):
    class Moving(Disk):
        def read(self, path, *arguments, **options):
            os.replace(root / "out.md", path)
            return super().read(path, *arguments, **options)

    assert problem_of(Confined(Moving(), [str(root)], Bounds()).read, root / "in.md") is Problem.OUTSIDE


@pytest.mark.parametrize("name", [".env", "env.md", ".git/notes.md"])
def test_confined_does_not_read_credentials(root, confined, name):
    assert problem_of(confined.read, root / name) is Problem.SENSITIVE


@pytest.mark.parametrize("name", ["run.sh", "run.md", "env.md", ".git/notes.md", ".GIT/new.md", "app.yaml"])
def test_only_text_files_outside_git_are_writable(root, confined, name):
    with pytest.raises(WriteError):
        confined.writable(f"{root}/{name}")


def test_allowed_root_opens_a_folder_but_never_the_hubs_data(root):
    bounds = Bounds((str(root.parent),), (f"{root}/hub",), (f"{root}/hub/demo",))
    source = Confined(Disk(), [str(root)], bounds)
    assert [source.contains(f"{root}/{name}") for name in ("out.md", "hub/key.md", "hub/demo/a")] == [
        True,
        False,
        True,
    ]


def test_sensitive_names_and_their_near_misses():
    hits = [".env.local", "prod.env", "id_ed25519", "tls.pem", ".ssh/config", "secrets.yaml", ".npmrc"]
    misses = [".env.example", "secrets.md", "id_rsa.pub", "environment.txt", "keyboard.md"]
    assert [name for name in hits + misses if is_sensitive(f"/{name}")] == hits


def test_overlay_shows_a_draft_under_every_name_and_writes_nothing(root):
    source = Overlay(Disk(), {f"{root}/in.md": b"draft"})
    assert source.read(f"{root}/a.md").data == source.read(f"{root}/in.md").data == b"draft"
    assert source.stat(f"{root}/a.md").size == 5
    assert problem_of(lambda path: source.read(path, 4), root / "a.md") is Problem.TOO_LARGE
    assert (root / "a.md").read_text() == "a.md"


def test_overlay_adds_folders_and_hides_deletions(root):
    source = Overlay(Disk(), {f"{root}/new/deep/b.md": b"b", f"{root}/a.md": None})
    names = {entry.name for entry in source.list(str(root))}
    assert "new" in names and "a.md" not in names
    assert is_folder(source, f"{root}/new/deep")
    assert [entry.name for entry in source.list(f"{root}/new/deep")] == ["b.md"]
    assert problem_of(source.read, root / "in.md") is Problem.MISSING


def test_a_glance_answers_as_the_disk_does(root):
    def answer(ask, path):
        try:
            return ask(path)
        except Unreadable as error:
            return str(error)

    names = (
        "",
        ".",
        "..",
        "a.md",
        "hub",
        "key.md",
        "none",
        "in.md",
        "gone.md",
        "loop.md",
        "up",
        "\0",
        "n" * 300,
    )
    paths = ["/".join((str(root), *parts)) for depth in (1, 2, 3) for parts in product(names, repeat=depth)]
    disk, glance = Disk(), Glance()
    for path in (*paths, "", "/", f"/{root}", "relative", f"{root}{'/a' * 1500}"):
        assert glance.resolve(path) == disk.resolve(path)
        if disk.resolve(path).startswith(str(root)):  # Others write to the folders above.
            for question in ("stat", "list", "read"):
                assert answer(getattr(glance, question), path) == answer(getattr(disk, question), path)


def test_recording_repeats_its_first_answers(root):
    source = Recording(Disk())
    source.read(f"{root}/a.md")
    problem_of(source.read, root / "b.md")
    (root / "a.md").rename(root / "b.md")
    assert source.read(f"{root}/a.md").data == b"a.md"
    assert problem_of(source.read, root / "b.md") is Problem.MISSING


@pytest.mark.parametrize("name", ["a.md", "none.md"])
def test_recording_notices_a_change_to_anything_it_was_asked(root, monkeypatch, name):
    monkeypatch.setattr(recording, "_SETTLE_NS", 0)
    source = Recording(Disk())
    source.read(f"{root}/in.md")
    problem_of(source.read, root / "none.md")
    assert not has_changed(Disk(), source.stamps)
    (root / name).write_text("something longer")
    assert has_changed(Disk(), source.stamps)


def test_file_too_fresh_to_trust_counts_as_changed(root, monkeypatch):
    monkeypatch.setattr(recording, "_SETTLE_NS", 10**15)
    source = Recording(Disk())
    source.read(f"{root}/a.md")
    assert has_changed(Disk(), source.stamps)
