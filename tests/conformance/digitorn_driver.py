"""Runs in the release's own Python: compiles each job's manifest and builds its agents' prompts.

Usage: python -I digitorn_driver.py JOBS.json ANSWERS.json
"""

import json
import logging
import os
import sys
from importlib import import_module
from pathlib import Path
from unittest import mock

from digitorn.core.app.compiler import AppYAMLCompiler
from digitorn.core.loader import load_modules
from digitorn.modules.registry import ModuleRegistry

# By its full name, since a package can export a function under the name of its module.
bootstrap = import_module("digitorn.core.runtime.bootstrap")
# What a live daemon would pass, none of which reaches the app prompt.
LIVE_PARTS = (
    *("context_builder", "index", "agent_tools", "native_tool_use", "tool_injection"),
    *("setup_summary", "channels_info", "default_channel"),
)


class Sources(logging.Handler):
    """The loader returns only text, and tells its log which file that came from."""

    last = None

    def emit(self, record):
        if str(record.msg).startswith("project_memory_loaded"):
            self.last = os.path.abspath(record.args[0])


def preview(app, agent, sources):
    sources.last = None
    prompt = bootstrap._build_agent_prompt(
        agent=agent,
        compiled=app,
        modules={},
        build_system_prompt=lambda user_prompt, **_: user_prompt,
        **dict.fromkeys(LIVE_PARTS),
    )
    return {"source": sources.last, "injected": prompt.removesuffix(agent.system_prompt), "prompt": prompt}


def answer(job, registry, sources):
    os.chdir(job["cwd"])
    with mock.patch.dict(os.environ, job["env"], clear=True):
        try:
            app = AppYAMLCompiler(registry).compile_file(Path(job["manifest"]))
        except Exception as error:  # Whatever stops the compiler stops a deploy.
            return {"rejected": list(map(str, getattr(error, "errors", None) or [repr(error)]))}
        return {"agents": {agent.agent_id: preview(app, agent, sources) for agent in app.agents}}


def main(jobs, answers):
    registry, sources = ModuleRegistry(), Sources()
    loaded = load_modules(registry, load_all=True)
    if failed := {name: status for name, status in loaded.items() if status.startswith("error")}:
        sys.exit(f"These modules did not load, and may need another dependency: {failed}")
    bootstrap.logger.addHandler(sources)
    bootstrap.logger.setLevel(logging.INFO)
    answers.write_text(json.dumps([answer(job, registry, sources) for job in json.loads(jobs.read_text())]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
