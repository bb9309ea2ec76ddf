import pytest

from tests.projects.machines.laptop import Laptop


@pytest.fixture
def laptop(world):
    return Laptop(world.top / "laptop")
