import pytest

from memoryhub.runtimes.keys import key_of
from tests.cases.sandbox import Sandbox


@pytest.mark.parametrize(
    ("start", "root"),
    [
        ("ws", "ws"),
        ("ws/api", "ws"),
        ("link", "ws"),
        ("ws/lib", "ws/lib"),
        ("plain/sub", "plain/sub"),
        ("ws/.git", "ws/.git"),
        ("space ", "space"),
    ],
)
def test_key_is_that_of_the_sessions_root(tmp_path, start, root):
    files = {name: {"git": True} for name in ("ws", "ws/lib", "space ")}
    files |= {"ws/api": {"dir": True}, "plain/sub": {"dir": True}, "link": {"symlink": "ws/api"}}
    box = Sandbox(tmp_path, {"files": files})
    assert box.run("key", f"../{start}").stdout == key_of(f"{box.root}/{root}") + "\n"


def test_missing_folder_suggests_literal(tmp_path):
    box = Sandbox(tmp_path)
    assert "add --literal" in box.run("key", "/srv/work/shop", exits=(2,)).stderr
    assert box.run("key", "--literal", "/srv/work/shop").stdout == "shop-5a4262fd\n"
