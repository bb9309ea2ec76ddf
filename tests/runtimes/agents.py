"""A project that uses one of the terminal agents, as the command line and as a hub see it."""

import json
from typing import NamedTuple

from memoryhub.audit.engine import audit
from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk
from memoryhub.runtimes.discovery import discover
from memoryhub.runtimes.survey import survey


class Agent(NamedTuple):
    runtime: str
    home: str

    def workspaces(self, box, *folders):
        homes = {self.runtime: [str(box.home / self.home)]}
        paths = [str(box.root / folder) for folder in folders or ["ws"]]
        return discover(Disk(), paths, [str(box.home / ".pizzapi")], Bounds(), other_homes=homes).workspaces

    def surveyed(self, box, start=None):
        [workspace] = (each for each in self.workspaces(box) if each.root == str(box.workspace))
        return survey(Disk(), workspace, Bounds(), start=start and str(box.root / start))

    def reader(self, box, start=None):
        return self.surveyed(box, start).reader(self.runtime)

    def prompt(self, box, start=None):
        return self.reader(box, start).main_prompt

    def findings(self, box):
        found = audit(self.surveyed(box))
        return [(each.rule, str(each.severity), box.short(each.path), each.line) for each in found]

    def preview(self, box, folder="ws"):
        return json.loads(box.run("preview", self.runtime, box.root / folder, "--json").stdout)

    def refusal(self, box):
        result = box.run("preview", self.runtime, box.workspace, exits=(2,))
        assert not result.stdout
        return result.stderr
