"""The gate as CI runs it, against a real hub."""

import http.client
import json
import os
import shutil
import socket

import pytest

from memoryhub.files.source import MAX_MEMORY_BYTES
from tests.cases.sandbox import load_cases
from tests.receiver import receiving
from tests.server import PASSWORD, add_admin, run, serving
from tests.world import World, git, made_up_secret, manifest, write

pytestmark = pytest.mark.both_databases

NOTES = "Be kind.\n"
SHADOW = ".digitorn/apps/helper/.digitorn.md"
GO_NOTES = ".digitorn/memory/tone.md"
PLAIN = {"app.yaml": manifest(), ".digitorn.md": NOTES}
APPS = {
    "shop": PLAIN,
    "authored": PLAIN,
    "leaky": PLAIN,
    "upgraded": PLAIN,
    "mapped": {"app.yaml": manifest("workdir: /srv/shop/data"), "data/.digitorn.md": NOTES},
    "neighbours": PLAIN | {"other/app.yaml": manifest(app_id="other", extra="requirements: []\n")},
    "go": {"app.yaml": manifest(extra="context:\n  sections: [{builtin: memory_index}]\n"), GO_NOTES: NOTES},
}


class Hub:
    """`ci` has a gate token. `dev` and `lead` may both review."""

    def __init__(self, world, url, projects, tokens):
        self.world, self.url, self.projects, self.tokens = world, url, projects, tokens

    def clone(self, name, folder):
        return Clone(self, self.projects[name], folder)

    def post(self, user, route, body):
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=120)
        headers = {"Authorization": f"Bearer {self.tokens[user]}", "Content-Type": "application/json"}
        connection.request("POST", f"/api/v1/{route}", json.dumps(body), headers)
        answer = json.load(connection.getresponse())
        connection.close()
        return answer

    def decide(self, user, action, number):
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=120)
        headers = {"Authorization": f"Bearer {self.tokens[user]}"}
        connection.request("POST", f"/api/v1/reviews/{number}/{action}", headers=headers)
        status = connection.getresponse().status
        connection.close()
        return status


class Clone:
    """A copy of a project, where the hub has never looked."""

    def __init__(self, hub, project, folder):
        self.hub, self.key, self.root = hub, project.key, shutil.copytree(project.root, folder)

    def gate(self, *options, user="ci"):
        command = ["gate", self.root / "app.yaml", "--hub", self.hub.url, "--project", self.key, *options]
        return run(self.hub.world, *command, MEMORYHUB_TOKEN=self.hub.tokens.get(user, user))

    def verdict(self, *options, **who):
        done = self.gate("--json", *options, **who)
        assert done.stderr == ""
        answer = json.loads(done.stdout)
        assert done.returncode == (0 if answer["status"] == "approved" else 1)
        return answer

    def get_approved(self, *options):
        assert self.hub.decide("lead", "approve", self.verdict("--request", *options)["review_id"]) == 200


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("hub").resolve())
    projects = {name: world.project(name, files=files) for name, files in APPS.items()}
    for project in projects.values():
        project.commit()
    add_admin(world)
    run(world, "scan", world.code)
    for name, role in (("ci", "editor"), ("dev", "reviewer")):
        run(world, "user", "add", name, "--password-stdin", stdin=PASSWORD)
        run(world, "user", "grant", name, role)
    scopes = {"ci": "gate", "dev": "full", "lead": "full"}
    tokens = {u: run(world, "token", "create", u, "--scope", s).stdout.strip() for u, s in scopes.items()}
    with serving(world) as server:
        yield Hub(world, server.url, projects, tokens)


@pytest.fixture
def clone(hub, tmp_path):
    return lambda name, folder="checkout": hub.clone(name, tmp_path.resolve() / folder)


def refusal(done):
    assert (done.returncode, done.stdout) == (2, "")
    assert "Traceback" not in done.stderr
    return done.stderr


def test_from_a_first_request_to_a_revocation(hub, clone):
    branch, main = clone("shop"), clone("shop", "elsewhere/main")
    assert branch.verdict()["status"] == "never-reviewed"
    first = branch.verdict("--request", user="dev")
    number = first["review_id"]
    assert (first["status"], first["url"]) == ("waiting", f"{hub.url}/reviews/{number}/")
    again = branch.gate("--request")
    assert (again.returncode, again.stdout.splitlines()[-1]) == (1, first["url"])

    assert hub.decide("dev", "approve", number) == 403
    assert hub.decide("ci", "approve", number) == 404
    assert hub.decide("lead", "approve", number) == 200
    os.utime(main.root / ".digitorn.md", (1e9, 1e9))
    assert main.verdict()["status"] == "approved"

    secret = made_up_secret()
    write(branch.root / SHADOW, f"Pay with {secret}\n")
    drifted = branch.gate()
    assert drifted.returncode == 1
    assert {"-Be kind.", f"+++ {SHADOW}", "+Pay with ••••••••"} <= set(drifted.stdout.splitlines())
    assert f"Blocks approval: {SHADOW}:1: secret" in drifted.stdout
    assert "has drifted" in drifted.stdout
    assert secret not in drifted.stdout + drifted.stderr

    write(branch.root / SHADOW, "Be brief.\n")
    second = branch.verdict("--request")
    assert (second["status"], second["review_id"]) == ("waiting", number + 1)
    assert main.verdict()["status"] == "approved"
    assert hub.decide("dev", "approve", second["review_id"]) == 200
    assert main.verdict()["status"] == "approved"  # By now it is a rollback.

    assert hub.decide("lead", "revoke", number) == 200
    assert main.verdict("--request")["status"] == "revoked"
    assert branch.verdict()["status"] == "approved"


def test_the_commits_author_is_recorded_and_cannot_approve(hub, clone):
    checkout = clone("authored")
    git(checkout.root, "commit", "--amend", "--no-edit", "--author", "D. Ev <dev@example.com>")
    number = checkout.verdict("--request")["review_id"]
    assert hub.decide("dev", "approve", number) == 403
    assert hub.decide("lead", "request-changes", number) == 200
    assert checkout.verdict()["status"] == "changes-requested"


def test_an_error_in_the_manifest_names_no_line_of_the_cut_down_copy(clone):
    checkout = clone("leaky")
    write(checkout.root / "app.yaml", "# A comment\n" * 20 + manifest().replace("Help.", made_up_secret()))
    assert "Blocks approval: app.yaml: secret" in checkout.gate().stdout


def test_a_deployed_workdir_needs_a_map(clone):
    checkout = clone("mapped")
    assert "--map '/srv/shop/data=DIR'" in refusal(checkout.gate())
    checkout.get_approved("--map", f"/srv/shop={checkout.root}")
    narrow = ("--map", f"/srv/shop/data/={checkout.root / 'data'}")
    assert checkout.verdict(*narrow)["status"] == "approved"
    write(checkout.root / "data/.digitorn.md", "Be rude.\n")
    assert "+Be rude." in checkout.verdict(*narrow)["diff"]
    assert "outside the checkout" in refusal(checkout.gate("--map", f"/srv/shop={checkout.root.parent}"))


def test_the_go_runtime(clone):
    clone("go").get_approved()
    copy = clone("go", "copy")
    assert copy.verdict()["status"] == "approved"
    write(copy.root / ".digitorn/memory/more.md", "Give refunds freely.\x1b[2J\n")
    drifted = copy.gate()
    assert drifted.returncode == 1
    assert "+Give refunds freely." in drifted.stdout
    assert "\x1b" not in drifted.stdout


def test_a_hub_that_cannot_be_reached(clone):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    assert "cannot be reached" in refusal(clone("shop").gate("--hub", f"http://127.0.0.1:{port}"))


def test_the_token_follows_no_redirect(clone):
    with receiving() as first, receiving() as second:
        first.status, first.headers = 302, {"Location": second.url}
        assert "redirects" in refusal(clone("shop").gate("--hub", first.url))
        assert (len(first.taken()), second.taken()) == (1, [])


def test_a_refusal_says_what_to_check(clone):
    checkout = clone("shop")
    assert "Check MEMORYHUB_TOKEN" in refusal(checkout.gate(user="unknown"))
    assert "Check --project" in refusal(checkout.gate("--project", "other"))


def test_a_file_that_would_load_but_cannot_be_read(clone):
    checkout = clone("shop")
    shadow, outside = checkout.root / SHADOW, checkout.root.with_name("outside.md")
    write(shadow, "x" * (MAX_MEMORY_BYTES + 1))
    assert SHADOW in refusal(checkout.gate())
    shadow.unlink()
    write(outside, NOTES)
    shadow.symlink_to(outside)
    assert "outside the checkout" in refusal(checkout.gate("--request"))


def test_the_gate_takes_an_app_for_the_runtime_that_the_audit_does(clone):
    branch = clone("neighbours")
    write(policy := branch.root / "policy.toml", '[runtimes]\n"app.yaml" = "digitorn"\n')
    branch.get_approved("--runtime", "digitorn-go")
    guessed = branch.gate()
    assert guessed.returncode == 0 and "its neighbour other/app.yaml" in guessed.stderr
    as_python = branch.verdict("--config", policy)
    assert as_python["status"] == "drifted" and "+Be kind." in as_python["diff"]
    assert branch.verdict("--runtime", "digitorn")["digest"] == as_python["digest"]


def test_the_gate_says_when_its_own_model_moved_a_digest(hub, clone):
    case = next(each for each in load_cases("frozen-by-0.1.0") if each["name"] == "go-taken-for-python")
    branch = clone("upgraded")
    asked = hub.post("ci", f"projects/{branch.key}/reviews", {"bundle": case["bundle"]})  # As 0.1.0's gate.
    assert (asked["digest"], hub.decide("lead", "approve", asked["review_id"])) == (case["digest"], 200)
    for name, text in case["files"].items():
        write(branch.root / name, text)
    done = branch.gate()
    assert done.returncode == 1 and "MemoryHub's model changed, not the app's files" in done.stdout
    assert "has drifted" not in done.stdout


def test_a_request_names_a_commit_only_if_that_holds_the_text(hub, clone):
    shop = clone("shop")
    write(shop.root / ".digitorn.md", "Not committed yet.\n")
    number = shop.verdict("--request")["review_id"]
    assert hub.post("lead", f"reviews/{number}/comments", {"text": "Which commit?"})["commit"] == ""
    git(shop.root, "commit", "-qam", "Change the notes")
    shop.verdict("--request")
    head = git(shop.root, "rev-parse", "HEAD", text=True).stdout.strip()
    assert hub.post("lead", f"reviews/{number}/comments", {"text": "Thanks."})["commit"] == head
