import pytest

from tests.projects.families.team import Server
from tests.projects.machines.laptop import Laptop


@pytest.fixture
def repository(world, db):
    return Server(
        world, files={"AGENTS.md": "# Rules\n\n- Run the tests first.\n", "CLAUDE.md": "@AGENTS.md\n"}
    )


@pytest.fixture
def machine(world, db):
    return lambda name, owner=None: Laptop(world.top / name, name, owner or name)
