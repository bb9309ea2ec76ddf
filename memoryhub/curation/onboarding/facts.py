"""What a repository's own files say about working in it. Nothing is run, and nothing is assumed."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from typing import Any, NamedTuple

from memoryhub.files.errors import Unreadable
from memoryhub.files.source import MAX_MANIFEST_BYTES, Source, is_file
from memoryhub.files.text import BOM, as_written, unify_newlines

_TASKS = {
    "Test": ("test", "tests"),
    "Lint": ("lint",),
    "Type check": ("typecheck", "type-check", "check-types"),
    "Format": ("format", "fmt"),
    "Check": ("check",),
    "Build": ("build",),
}
_ORDER = ("Package manager", *_TASKS, "Top-level folders")
_FACT_LINE = re.compile(rf"- (?:{'|'.join(_ORDER)})(?: \(\w+\))?: ")
_NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_PYTHON_LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv"}
# The task, its command, the table in pyproject.toml, and the tool's own files.
_PYTHON_TOOLS = (
    ("Test", "pytest", "pytest", ("pytest.ini",)),
    ("Lint", "ruff check", "ruff", ("ruff.toml", ".ruff.toml")),
    ("Lint", "flake8", "flake8", (".flake8",)),
    ("Type check", "mypy", "mypy", ("mypy.ini", ".mypy.ini")),
    ("Format", "black .", "black", ()),
)
_RUNNERS = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile", ".justfile")}
_NAMED_MANAGER = re.compile(r"(npm|pnpm|yarn|bun)@\d[\w.-]{0,30}", re.ASCII)
# Not an assignment, nor a line that only sets a variable for a target.
_TARGETS = re.compile(r"^@?([\w][\w .-]*+):(?![:]?=)(?![^\n#;=]*+=)", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:export )?define .*?(?:^endef|\Z)", re.MULTILINE | re.DOTALL)
_PLAIN_NAME = re.compile(r"\w[\w .@+-]{0,59}")
_GENERATED = frozenset(
    {"node_modules", "__pycache__", "venv", "env", "dist", "build", "target", "out", "coverage", "htmlcov"}
)
_MAX_FOLDERS = 15
_MOST_FOLDERS = 50


class Fact(NamedTuple):
    label: str
    value: str
    origin: str = ""

    @property
    def line(self) -> str:
        return f"- {self.label}: {self.value}" + (f" (from {self.origin})" if self.origin else "")


class Facts(NamedTuple):
    found: list[Fact]
    problems: list[str]


def is_fact(line: str) -> bool:
    """Whether a line has the form of `Fact.line`."""
    return _FACT_LINE.match(line) is not None


def facts_of(source: Source, root: str) -> Facts:
    repository = _Repository(source, root)
    found: list[tuple[Fact, str]] = []
    languages = set()
    for language, marks, read in _READERS:
        repository.facts = []
        read(repository)
        found += [(fact, language) for fact in repository.facts]
        if language and (repository.facts or any(map(repository.has_nearby, marks))):
            languages.add(language)
    found.sort(key=lambda pair: _ORDER.index(pair[0].label))
    # Among several languages, one's tool would pass for the whole project's.
    facts = [
        fact._replace(label=f"{fact.label} ({language})") if language and len(languages) > 1 else fact
        for fact, language in found
    ]
    return Facts(facts, repository.problems)


class _Repository:
    def __init__(self, source: Source, root: str) -> None:
        self.source = source
        self.root = root
        self.facts: list[Fact] = []
        self.problems: list[str] = []
        try:
            self.entries = source.list(root)
        except Unreadable as error:
            self.entries = []
            self.problems.append(str(error))
        self._names = {entry.name for entry in self.entries}

    def has(self, name: str) -> bool:
        return name in self._names and is_file(self.source, os.path.join(self.root, name))

    def has_nearby(self, name: str) -> bool:
        """At the root, or in a folder of it, such as `web`."""
        folders = [
            e.name for e in self.entries if e.is_folder and not e.is_link and not e.name.startswith(".")
        ]
        paths = (os.path.join(self.root, folder, name) for folder in folders[:_MOST_FOLDERS])
        return self.has(name) or any(is_file(self.source, path) for path in paths)

    def text(self, name: str) -> str | None:
        if name not in self._names:
            return None
        try:
            data = self.source.read(os.path.join(self.root, name), MAX_MANIFEST_BYTES).data
        except Unreadable as error:
            self.problems.append(f"{name} {error.reason}, so no facts come from it.")
            return None
        return unify_newlines(as_written(data).removeprefix(BOM))

    def parsed(self, name: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        if (text := self.text(name)) is None:
            return {}
        try:
            if isinstance(data := parse(text), dict):
                return data
        except (ValueError, RecursionError):
            pass
        self.problems.append(f"{name} does not parse, so no facts come from it.")
        return {}

    def manager(self, locks: dict[str, str]) -> str | None:
        found = {tool: name for name, tool in locks.items() if self.has(name)}
        if len(found) > 1:
            self.problems.append(f"{' and '.join(found.values())} disagree, so no package manager is named.")
        if len(found) != 1:
            return None
        [(tool, name)] = found.items()
        self.add("Package manager", tool, name)
        return tool

    def add(self, label: str, command: str, origin: str) -> None:
        self.facts.append(Fact(label, f"`{command}`", origin))


def _table(data: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := data.get(key), dict) else {}


def _task_runners(repository: _Repository) -> None:
    for runner, names in _RUNNERS.items():
        name = next(filter(repository.has, names), "")
        targets = {
            word
            for line in _TARGETS.findall(_DEFINITION.sub("", repository.text(name) or ""))
            for word in line.split()
        }
        for label, spellings in _TASKS.items():
            if target := next((each for each in spellings if each in targets), None):
                repository.add(label, f"{runner} {target}", name)


def _node(repository: _Repository) -> None:
    package = repository.parsed("package.json", json.loads)
    manager: str | None
    if named := _NAMED_MANAGER.match(str(package.get("packageManager"))):
        manager = named[1]
        repository.add("Package manager", named[0], "package.json")
    else:
        manager = repository.manager(_NODE_LOCKS)
    scripts = {
        name
        for name, script in _table(package, "scripts").items()
        # `npm init` writes a test script that only fails.
        if isinstance(script, str) and script.strip() and "no test specified" not in script
    }
    for label, spellings in _TASKS.items():
        script = next((each for each in spellings if each in scripts), None)
        if script and manager:
            # `bun test` is Bun's own runner, not the script.
            run = "" if script == "test" and manager != "bun" else "run "
            repository.add(label, f"{manager} {run}{script}", "package.json")
        elif script:
            repository.facts.append(Fact(label, f"the `{script}` script", "package.json"))


def _python(repository: _Repository) -> None:
    tools = _table(repository.parsed("pyproject.toml", tomllib.loads), "tool")
    manager = repository.manager(_PYTHON_LOCKS)
    for label, command, table, files in _PYTHON_TOOLS:
        if origin := "pyproject.toml" if table in tools else next(filter(repository.has, files), None):
            repository.add(label, f"{manager} run {command}" if manager else command, origin)


def _rust(repository: _Repository) -> None:
    if not {"package", "workspace"}.isdisjoint(repository.parsed("Cargo.toml", tomllib.loads)):
        repository.add("Package manager", "cargo", "Cargo.toml")
        repository.add("Test", "cargo test", "Cargo.toml")
        repository.add("Build", "cargo build", "Cargo.toml")


def _go(repository: _Repository) -> None:
    if re.search(r"^module\s", repository.text("go.mod") or "", re.MULTILINE):
        repository.add("Test", "go test ./...", "go.mod")
        repository.add("Build", "go build ./...", "go.mod")
    for name in filter(repository.has, (".golangci.yml", ".golangci.yaml", ".golangci.toml")):
        repository.add("Lint", "golangci-lint run", name)


def _jvm(repository: _Repository) -> None:
    if repository.has("gradlew"):
        repository.add("Test", "./gradlew test", "gradlew")
    if repository.has("pom.xml"):
        repository.add("Test", "./mvnw test" if repository.has("mvnw") else "mvn test", "pom.xml")


def _ruby(repository: _Repository) -> None:
    repository.manager({"Gemfile.lock": "bundler"})


def _php(repository: _Repository) -> None:
    repository.manager({"composer.lock": "composer"})


def _layout(repository: _Repository) -> None:
    folders = sorted(
        entry.name
        for entry in repository.entries
        if entry.is_folder and _PLAIN_NAME.fullmatch(entry.name)
        if entry.name not in _GENERATED and not entry.name.endswith(".egg-info")
    )
    if folders:
        more = f" and {len(folders) - _MAX_FOLDERS} more" if len(folders) > _MAX_FOLDERS else ""
        listed = ", ".join(f"`{name}/`" for name in folders[:_MAX_FOLDERS])
        repository.facts.append(Fact("Top-level folders", listed + more))


# A language, the files that show it to be in use even where they give no fact, and what reads its facts.
_READERS: tuple[tuple[str, tuple[str, ...], Callable[[_Repository], None]], ...] = (
    ("", (), _task_runners),
    ("JavaScript", ("package.json", "deno.json", "deno.jsonc"), _node),
    ("Python", ("pyproject.toml", "setup.py", "requirements.txt", "Pipfile"), _python),
    ("Rust", (), _rust),
    ("Go", (), _go),
    ("JVM", ("build.gradle", "build.gradle.kts"), _jvm),
    ("Ruby", ("Gemfile",), _ruby),
    ("PHP", ("composer.json",), _php),
    ("", (), _layout),
)
