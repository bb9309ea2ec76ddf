"""Rules on the code's shape that no linter checks."""

import re
from importlib import import_module
from pathlib import Path

from memoryhub.aliases import MODULES

PROJECTS = Path(__file__).parents[1] / "projects"


def files_with(pattern, *folders):
    paths = [path for folder in folders for path in (PROJECTS / folder).rglob("*.py")]
    assert paths
    return {str(path.relative_to(PROJECTS)) for path in paths if re.search(pattern, path.read_text())}


def test_projects_has_at_most_eight_loose_modules():
    assert 0 < len(list(PROJECTS.glob("*.py"))) <= 8


def test_views_read_a_post_only_through_a_form():
    assert files_with(r"request\.POST(\.get|\[)| in request\.POST", "views") == set()


def test_only_a_backend_knows_of_the_mirror_behind_a_look():
    assert files_with(r"(look|seen)\.mirror\b", ".") == {"checkouts/backends/machine.py"}


def test_an_old_path_gives_the_module_itself():
    """So that a program that patches one changes what MemoryHub runs."""
    for old, new in MODULES.items():
        assert import_module(old) is import_module(new)
        assert import_module(old).__spec__.name == new


def test_a_moved_package_still_has_its_modules():
    from projects.machines import pending
    from projects.templatetags import hub

    assert (pending.__name__, hub.__name__) == ("projects.checkouts.pending", "projects.web.templatetags.hub")
