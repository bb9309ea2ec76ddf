"""The rule on apps that can write their own memory."""

import os
from collections.abc import Iterator

from memoryhub.audit.declaring import rule
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import WHO, Hit, listing
from memoryhub.audit.rules.digitorn.apps import assumption, exposure
from memoryhub.files.errors import Problem
from memoryhub.files.paths import is_within
from memoryhub.runtimes.digitorn import go_policy
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.digitorn.exposure import memory_writers
from memoryhub.runtimes.digitorn.manifest import Manifest
from memoryhub.runtimes.digitorn_go.sections import loaded_folders
from memoryhub.runtimes.prompt import Role
from memoryhub.runtimes.survey import Survey

# Fingerprints were released before these were known. Beside another writer, they add no risk.
_UNRELEASED = ("filesystem.multi_edit", "filesystem.delete", "bash.run")


@rule("agent-writable-memory", Severity.NOTE, title="An app can rewrite its own memory")
def agent_writable_memory(survey: Survey) -> Iterator[Hit]:
    for app in survey.readers_of(App):
        root = app.root.path or "/"
        loaded = [c.path for c in app.candidates if c.role is Role.MEMORY and c.loads]
        unwritten = _unwritten(app, root)
        writers = {}
        for path in (*loaded, *unwritten):
            real = survey.source.resolve(path)
            writers[path] = dict(memory_writers(app.manifest, real if is_within(real, root) else path, root))
        # A Go app loads every place that it names, and a Python app only the first that has a file.
        exposed = [*loaded, *unwritten] if app.manifest.is_for_go else loaded or unwritten
        if (path := next(filter(writers.get, exposed), "")) == "":
            continue
        severity, outsiders = exposure(app, Severity.WARNING)
        tools, name = list(writers[path]), os.path.relpath(path, root)
        released = [tool for tool in tools if tool not in _UNRELEASED] or tools
        yield Hit(
            *writers[path][tools[0]],
            f"{WHO} can {'rewrite' if path in loaded else 'create'} its own memory, {name}, with "
            f"{listing(tools)} and no approval. What one chat writes there, later ones obey.{outsiders}",
            _advice(app.manifest, [tool for each in writers.values() for tool in each]) + assumption(app),
            evidence=f"{name} {listing(released)}{outsiders}",
            readers=(app,),
            severity=severity if path in loaded else None,
        )


def _unwritten(app: App, root: str) -> list[str]:
    """Where a new file would be loaded."""
    tried = [candidate for candidate in app.candidates if candidate.role is Role.MEMORY]
    if app.manifest.is_for_go:
        missing = [candidate.path for candidate in tried if candidate.problem is Problem.MISSING]
        return [*missing, *loaded_folders(app.manifest, root)]
    return [os.path.join(root, candidate.path) for candidate in reversed(tried)]


def _advice(manifest: Manifest, tools: list[str]) -> str:
    """It names every action: on the Python runtime, an entry that lists none does nothing."""
    actions: dict[str, list[str]] = {}
    for module, _, action in (tool.partition(".") for tool in dict.fromkeys(tools)):
        actions.setdefault(module, []).append(action)
    if "workspace" in actions:  # It cannot put words in the file, but it can remove it.
        actions["workspace"].append("delete")
    entries = ", ".join(f"{{module: {name}, actions: [{', '.join(each)}]}}" for name, each in actions.items())
    # A new `tools.capabilities` would switch off one at the top level.
    policy = go_policy.policy_of(manifest)
    is_at_top = policy is not None and policy.value is not manifest.value("tools.capabilities")
    caveat = "" if manifest.is_for_go else " An entry that lists no actions protects nothing."
    return f"Add {entries} to {'' if is_at_top else 'tools.'}capabilities.approve.{caveat}"
