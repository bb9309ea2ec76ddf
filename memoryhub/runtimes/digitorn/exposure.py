"""Who can talk to an app, and whether it can rewrite its own memory."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import Any

from memoryhub.runtimes.digitorn.manifest import Manifest
from memoryhub.runtimes.prompt import Location

# Channels that only keep time or write out.
_INWARD_ONLY = frozenset({"cron", "log"})
_WRITERS = {
    "filesystem": ("write", "edit"),
    "workspace": ("write", "edit"),
    "shell": ("bash",),
    "http": ("download",),
    "web": ("download",),
}
_RISK = {"shell": "high", "http": "medium", "web": "medium"}
_RISK_ORDER = ("low", "medium", "high")


def _mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def outside_inputs(manifest: Manifest) -> list[str]:
    """The triggers and channels through which people other than its users reach the app."""
    triggers = manifest.runtime("triggers")
    found = [
        f"{_mapping(trigger).get('type', 'a')} trigger" for trigger in _items(triggers and triggers.value)
    ]
    modules = _mapping(manifest.value("tools.modules", "modules"))
    providers = _mapping(_mapping(_mapping(modules.get("channels")).get("config")).get("providers"))
    for name, provider in providers.items():
        if _mapping(provider).get("enabled") is not False:
            found.append(f"{_mapping(provider).get('adapter', name)} channel")
    return [name for name in dict.fromkeys(found) if name.rpartition(" ")[0] not in _INWARD_ONLY]


def memory_writers(manifest: Manifest, memory_path: str, root: str) -> Iterator[tuple[str, Location]]:
    """Each tool that can overwrite the memory file with nobody's approval, and where it is declared."""
    declared = manifest.get("tools.modules", "modules")
    if declared is None or not isinstance(declared.value, dict):
        return
    policy = manifest.value("tools.capabilities", "capabilities")
    relative = os.path.relpath(memory_path, root)
    for module, actions in _WRITERS.items():
        if module in declared.value and _can_reach(module, _mapping(declared.value[module]), relative):
            where = Location(manifest.path, getattr(declared.value, "lines", {}).get(module))
            yield from ((f"{module}.{a}", where) for a in actions if _runs_unasked(policy, module, a))


def exposure_settings(manifest: Manifest) -> tuple[list[dict[str, str]], dict[str, Any]]:
    """`runtime.triggers` and `tools`, with only what the two functions above read."""
    inputs = [name.rpartition(" ") for name in sorted(outside_inputs(manifest))]
    declared = _mapping(manifest.value("tools.modules", "modules"))
    modules: dict[str, Any] = {}
    for module in filter(declared.__contains__, _WRITERS):
        config = _mapping(_mapping(declared[module]).get("config"))
        kept = {key: config[key] for key in ("agent_root", "sync_to_disk", "hidden_paths") if key in config}
        modules[module] = {"config": kept} if kept else {}
    writers, tools = list(modules), {}
    if writers and isinstance(policy := manifest.value("tools.capabilities", "capabilities"), dict):
        lists = {"hidden_modules": [m for m in writers if m in _items(policy.get("hidden_modules"))]}
        rules = {
            name: [
                {"module": entry["module"], "actions": _items(entry.get("actions"))}
                for entry in map(_mapping, _items(policy.get(name)))
                if entry.get("module") in writers
            ]
            for name in ("grant", "approve", "deny")
        }
        levels = {key: policy[key] for key in ("default_policy", "max_risk_level") if key in policy}
        tools["capabilities"] = levels | {key: value for key, value in (lists | rules).items() if value}
    if providers := {name: {"adapter": name} for name, _, kind in inputs if kind == "channel"}:
        modules["channels"] = {"config": {"providers": providers}}
    triggers = [{"type": name} for name, _, kind in inputs if kind == "trigger"]
    return triggers, {"modules": modules, **tools} if modules else {}


def _can_reach(module: str, declaration: dict[Any, Any], relative: str) -> bool:
    config = _mapping(declaration.get("config"))
    if module == "workspace":
        subfolder = str(config.get("agent_root") or "").strip("/")
        return config.get("sync_to_disk") is not False and (
            not subfolder or relative.startswith(f"{subfolder}/")
        )
    if module == "filesystem":
        hidden = [".digitorn/**", *map(str, _items(config.get("hidden_paths")))]
        return not any(fnmatch(relative, p) or fnmatch(relative, p.removeprefix("**/")) for p in hidden)
    return True


def _runs_unasked(policy: Any, module: str, action: str) -> bool:
    if not isinstance(policy, dict):
        return True

    def entries(name: str) -> list[list[Any]]:
        return [
            _items(e.get("actions"))
            for e in map(_mapping, _items(policy.get(name)))
            if e.get("module") == module
        ]

    # A deny that lists no actions denies nothing.
    if module in _items(policy.get("hidden_modules")) or any(action in named for named in entries("deny")):
        return False
    if any(action in named or not named for named in entries("approve")):
        return False
    if grants := entries("grant"):
        return any(action in named or not named for named in grants)
    ceiling = policy.get("max_risk_level", "medium")
    within_risk = ceiling not in _RISK_ORDER or _RISK_ORDER.index(
        _RISK.get(module, "low")
    ) <= _RISK_ORDER.index(ceiling)
    return policy.get("default_policy") != "block" and within_risk
