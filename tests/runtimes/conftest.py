from pathlib import Path

import pytest

from tests.runtimes.helpers import Tree


@pytest.fixture
def tree(tmp_path: Path) -> Tree:
    return Tree(tmp_path)
