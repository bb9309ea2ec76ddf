from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.files.helpers import Log, shared_folder


@pytest.fixture
def file(tmp_path: Path) -> Path:
    """An index with three entries, alone in its folder."""
    path = tmp_path.resolve() / "store" / "MEMORY.md"
    path.parent.mkdir()
    path.write_bytes(b"- one\n- two\n- three\n")
    return path


@pytest.fixture
def log() -> Log:
    return Log()


@pytest.fixture
def plain_folder() -> Iterator[Path]:
    with shared_folder() as folder:
        yield folder
