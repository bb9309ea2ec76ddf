"""Putting a demo project on disk as git and PizzaPi would have left it."""

import json
import os
import shutil
import subprocess
import time
import uuid
import zlib
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from memoryhub.demo.project import ROOT, Link, Project
from memoryhub.runtimes.keys import key_of
from memoryhub.runtimes.pizzapi.stores import INDEX, RECAPS

WORK = "work"
HOME = "home/.pizzapi"
_HOURS_BETWEEN_SESSIONS = 43.3


class Writer:
    """Writes under `staging` what will be moved to `base`."""

    def __init__(self, staging: Path, base: Path) -> None:
        self._staging = staging
        self._base = base
        self._now = time.time()

    def project(self, project: Project) -> None:
        root = str(self._base / WORK / project.name)
        placed = replace(project, name=project.moved_to or project.name)
        self._workspace(placed, str(self._base / WORK / placed.name))
        if project.store:
            self._store(project, root)

    def file(self, path: Path, content: str | bytes, hours_ago: float, *, private: bool = False) -> None:
        _make_folder(path.parent, 0o700 if private else 0o755)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(0o600 if private else 0o644)
        os.utime(path, (self._now - hours_ago * 3600,) * 2)

    def _workspace(self, project: Project, root: str) -> None:
        folder = self._staging / WORK / project.name
        files = {"README.md": f"# {project.name}\n\n{project.about}\n", **project.files}
        for name, content in files.items():
            if isinstance(content, Link):
                _make_folder((folder / name).parent, 0o755)
                (folder / name).symlink_to(content.target)
                continue
            if isinstance(content, str):
                # A JSON string is a YAML string too, whatever the path holds.
                content = content.replace(ROOT, json.dumps(root, ensure_ascii=False))
            self.file(folder / name, content, project.idle_hours + _age(project, name))
        moves = [(folder / old, folder / new) for new, old in project.earlier_names.items()]
        for old, new in moves:
            os.renames(new, old)
        is_committed = _commit(folder, self._time(project.idle_hours), "Add the project's notes for agents")
        for old, new in moves:
            os.renames(old, new)
        if moves and is_committed:
            is_committed = _commit(folder, self._time(project.idle_hours), "Move files to their new folders")
        if not is_committed:
            _imitate_repository(folder)
        with (folder / ".git/config").open("a") as config:
            config.write(f'[remote "origin"]\n\turl = git@git.example.com:shop/{project.name}.git\n')

    def _store(self, project: Project, root: str) -> None:
        home = self._staging / HOME
        store = home / "memory" / key_of(root)
        for name, text in project.store.items():
            age = 0 if name == INDEX else _age(project, name)
            self.file(store / name, text, project.idle_hours + age, private=True)
        recaps = ""
        for number, recap in enumerate(project.recaps, 1):
            ended = project.idle_hours + (len(project.recaps) - number) * _HOURS_BETWEEN_SESSIONS
            recaps += f"\n## {self._time(ended)}\n{recap}\n"
            started, session = self._time(ended + 0.7), str(uuid.uuid4())
            header = {"type": "session", "version": 3, "id": session, "timestamp": started, "cwd": root}
            name = f"{started.replace(':', '-').replace('.', '-')}_{session}.jsonl"
            line = json.dumps(header, separators=(",", ":")) + "\n"
            self.file(home / "sessions" / name, line, ended, private=True)
        if recaps:
            self.file(store / RECAPS, recaps, project.idle_hours, private=True)

    def _time(self, hours_ago: float) -> str:
        moment = datetime.fromtimestamp(self._now - hours_ago * 3600, UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _age(project: Project, name: str) -> float:
    """Up to three weeks, in hours: varied, but the same in every demo."""
    return zlib.crc32(f"{project.name}/{name}".encode()) % 5000 / 10


def _make_folder(folder: Path, mode: int) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, mode)
        folder.mkdir(mode)


def _commit(folder: Path, when: str, message: str) -> bool:
    # Nothing of the user's: no configuration, hooks, templates, ignore files or signing key.
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
    }
    for role in ("AUTHOR", "COMMITTER"):
        identity = {"NAME": "MemoryHub demo", "EMAIL": "demo@example.com", "DATE": when}
        environment |= {f"GIT_{role}_{field}": value for field, value in identity.items()}
    commands = (
        ["init", "--template=", "--initial-branch=main"],
        ["add", "--all"],
        # Maintenance would go on in the background while the folder moves.
        ["-c", "maintenance.auto=false", "commit", f"--message={message}"],
    )
    try:
        for command in commands:
            subprocess.run(
                ["git", *command], cwd=folder, env=environment, capture_output=True, check=True, timeout=30
            )
    except (OSError, subprocess.SubprocessError):
        return False
    return True


def _imitate_repository(folder: Path) -> None:
    """The least that git accepts as a repository, should it be installed later."""
    shutil.rmtree(folder / ".git", ignore_errors=True)
    for name in ("objects", "refs/heads"):
        _make_folder(folder / ".git" / name, 0o755)
    (folder / ".git/HEAD").write_text("ref: refs/heads/main\n")
