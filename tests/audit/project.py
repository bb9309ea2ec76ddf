"""A real project on disk, for the tests of rules and repairs."""

import random
from pathlib import Path

from benchmarks.credentials import made_up
from memoryhub.audit.engine import audit
from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk
from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.discovery import discover
from memoryhub.runtimes.survey import survey
from tests.cases.sandbox import Sandbox

INDEX = "store/MEMORY.md"
CHANNEL = "    channels: {config: {providers: {hook: {adapter: webhook}}}}\n"


def key(seed=0):
    return made_up("sk_live_{a32}", random.Random(seed))


def tags(text):
    return "".join(chr(0xE0000 + ord(character)) for character in text)


def manifest(middle="", app_id="demo", prompt="Help."):
    """`middle` starts on line 4."""
    agent = f"  - id: main\n    brain: {{provider: ollama, model: m}}\n    system_prompt: {prompt}\n"
    return f"app:\n  app_id: {app_id}\n  name: Demo\n{middle}agents:\n{agent}"


def runtime(*settings, **options):
    """The first setting is on line 5."""
    return manifest("runtime:\n" + "".join(f"  {setting}\n" for setting in settings), **options)


def sections(*listed, before=""):
    """A Go manifest. The first section is on line 6."""
    return manifest(before + "context:\n  sections:\n" + "".join(f"    - {section}\n" for section in listed))


def link(target):
    return {"symlink": target}


class Project(Sandbox):
    """File names are relative to the workspace, or start with `store/`."""

    def __init__(self, root: Path, files=None):
        root.mkdir(parents=True, exist_ok=True)
        super().__init__(root, {"files": {"ws/.git/HEAD": {"text": "ref: refs/heads/main\n"}}})
        self.add(files or {})

    def path(self, name):
        in_store = name.startswith("store/")
        return self.store / name.removeprefix("store/") if in_store else self.workspace / name

    def add(self, files):
        for name, content in files.items():
            if isinstance(content, bytes):
                self.write(self.path(name), {"text": ""})
                self.path(name).write_bytes(content)
            else:
                self.write(self.path(name), content if isinstance(content, dict) else {"text": content})
        return self

    def survey(self, allowed=(), **given):
        bounds = Bounds(tuple(map(str, allowed)))
        homes = [str(self.home / ".pizzapi")]
        (workspace,) = discover(Disk(), [str(self.workspace)], homes, bounds, with_orphans=False).workspaces
        return survey(Disk(), workspace, bounds, dict.fromkeys(workspace.files, Given(**given)))

    def findings(self, rule=None, **options):
        return [finding for finding in audit(self.survey(**options)) if rule in (None, finding.rule)]

    def places(self, rule, **options):
        """Each finding of a rule as its file's name, line and severity."""
        return [(self.name_of(f.path), f.line, f.severity) for f in self.findings(rule, **options)]

    def name_of(self, path):
        return path.replace(f"{self.store}/", "store/").removeprefix(f"{self.workspace}/")
