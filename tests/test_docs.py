import re
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

from memoryhub.cli import COMMANDS
from memoryhub.runtimes.registry import RUNTIMES
from tests.releases import surface

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted((TOP / "docs").rglob("*.md"))]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_is_documented(command):
    assert f"`memoryhub {command}" in (TOP / "docs/commands.md").read_text()


def test_each_setting_is_documented():
    source = "".join(path.read_text() for path in (TOP / "memoryhub").rglob("*.py"))
    documented = re.findall(
        r"^\| `(MEMORYHUB_\w+)`", (TOP / "docs/configuration.md").read_text(), re.MULTILINE
    )
    assert set(re.findall(r'"(MEMORYHUB_\w+)"', source)) == set(documented)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_each_runtime_is_documented(runtime):
    assert (TOP / f"docs/runtimes/{runtime}.md").is_file()


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_offered_names_exist():
    section = (TOP / "docs/architecture.md").read_text().partition("## Python names")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `([\w.]+)` \| (.+) \|$", section, re.MULTILINE)
    assert rows
    for module, names in rows:
        for name in re.findall(r"`([\w.]+)`", names):
            surface.find(import_module(module), name)


def test_the_layers_are_those_that_are_checked():
    page = (TOP / "docs/architecture.md").read_text().partition("## Layers")[2].partition("\n## ")[0]
    documented = [
        row.replace("`", "").replace(",", " |") for row in re.findall(r"^\| (`.+?`) \| ", page, re.MULTILINE)
    ]
    outer, inner, *_ = tomllib.loads((TOP / "pyproject.toml").read_text())["tool"]["importlinter"][
        "contracts"
    ]
    assert documented == outer["layers"] + inner["layers"][1:]
