import pytest


@pytest.fixture
def tree(tree):
    return tree.add({"ws": {"git": True}})
