"""A workspace, a PizzaPi home and manifests, in a few lines each."""

import json
from pathlib import Path
from typing import Any

from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk, Source
from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.digitorn.app import App, compile_app
from memoryhub.runtimes.digitorn.manifest import load
from memoryhub.runtimes.discovery import discover
from memoryhub.runtimes.survey import Survey, survey
from tests.cases.sandbox import Sandbox

GIT = {"ws/.git/HEAD": "ref: refs/heads/main\n"}


def manifest(rest: str = "", prompt: str = "Be brief.") -> str:
    agent = (
        f"  - id: main\n    brain: {{provider: ollama, model: m}}\n    system_prompt: {json.dumps(prompt)}\n"
    )
    return f"app:\n  app_id: demo\n  name: Demo\nagents:\n{agent}{rest}"


def link(target: str) -> dict[str, str]:
    return {"symlink": target}


class Tree(Sandbox):
    @property
    def pizzapi_home(self) -> str:
        return str(self.home / ".pizzapi")

    def add(self, files: dict[str, Any]) -> "Tree":
        for name, spec in files.items():
            path = self.root / self.fill(name)
            if isinstance(spec, bytes):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(spec)
            else:
                self.write(path, {"text": spec} if isinstance(spec, str) else spec)
        return self

    def short(self, path: str | Path) -> str:
        return str(path).replace(str(self.store), "@STORE@").removeprefix(f"{self.root}/")

    def survey(self, source: Source | None = None, given: Given | None = None) -> Survey:
        [workspace] = discover(Disk(), [str(self.workspace)], [self.pizzapi_home], Bounds()).workspaces
        return survey(source or Disk(), workspace, Bounds(), given and {f"{self.workspace}/app.yaml": given})

    def app(self, given: Given | None = None) -> App:
        return compile_app(Disk(), load(Disk(), f"{self.workspace}/app.yaml"), given or Given())
