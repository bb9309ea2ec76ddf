import secrets

from tests.clients import eventually
from tests.postgres import execute
from tests.server import run, serving
from tests.world import HEADER


def test_one_host_scans_and_another_takes_over(world, postgres):
    url = world.database_url = postgres.new_database()
    project = world.project(store={"MEMORY.md": HEADER})
    key = {"MEMORYHUB_SECRET_KEY": secrets.token_hex(32)}

    def wait_for_versions(count):
        eventually(lambda: execute(url, "SELECT count(*) FROM projects_revision") == [(count,)], 0.2)

    with serving(world, world.code, **key) as first:
        wait_for_versions(1)
        with serving(world, MEMORYHUB_HOME=str(world.top / "second"), **key):
            assert run(world, "backup", world.top / "hub.zip", **key).returncode == 0
            assert "A server is running" in run(world, "restore", "--replace", world.top / "hub.zip").stderr
            first.process.kill()
            project.append("- after the first was killed\n")
            wait_for_versions(2)
            postgres.stop()
            postgres.start()
            project.append("- after a restart\n")
            wait_for_versions(3)
