"""Who can talk to an app, and whether it can rewrite its own memory, on either runtime."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import Any

from memoryhub.files.paths import is_within
from memoryhub.runtimes.digitorn import go_policy, python_policy
from memoryhub.runtimes.digitorn.dialect import items_of, mapping_of
from memoryhub.runtimes.digitorn.manifest import Exposure, Manifest
from memoryhub.runtimes.prompt import Location


def exposure_of(manifest: Manifest) -> Exposure:
    return manifest.exposure or (go_policy if manifest.is_for_go else python_policy).exposure_of(manifest)


def outside_inputs(manifest: Manifest) -> list[str]:
    """The triggers and channels through which people other than its users reach the app."""
    return list(exposure_of(manifest).inputs)


def memory_writers(manifest: Manifest, memory_path: str, root: str) -> Iterator[tuple[str, Location]]:
    """Each tool that can overwrite the memory file with nobody's approval, and where it is declared."""
    exposure = exposure_of(manifest)
    for tool in exposure.unasked:
        module = tool.partition(".")[0]
        if manifest.is_for_go:
            declared = go_policy.declared_modules(manifest).get(module)
            if module == "bash" or _is_in_sandbox(memory_path, root, exposure):
                yield tool, declared.where if declared else Location(manifest.path)
        else:
            modules = python_policy.modules_of(manifest)
            if _can_reach(module, mapping_of(modules.get(module)), os.path.relpath(memory_path, root)):
                yield tool, modules.where(module, manifest.path)


def exposure_settings(manifest: Manifest) -> tuple[list[dict[str, str]], dict[str, Any]]:
    """The part of `runtime.triggers` and `tools` that a digest covers. A change here would move digests."""
    inputs = [name.rpartition(" ") for name in sorted(python_policy.inputs_of(manifest))]
    declared = python_policy.modules_of(manifest)
    modules: dict[str, Any] = {}
    for module in filter(declared.__contains__, python_policy.WRITERS):
        config = mapping_of(mapping_of(declared[module]).get("config"))
        kept = {key: config[key] for key in ("agent_root", "sync_to_disk", "hidden_paths") if key in config}
        modules[module] = {"config": kept} if kept else {}
    writers, tools = list(modules), {}
    if writers and isinstance(policy := manifest.value("tools.capabilities", "capabilities"), dict):
        lists = {"hidden_modules": [m for m in writers if m in items_of(policy.get("hidden_modules"))]}
        rules = {
            name: [
                {"module": entry["module"], "actions": items_of(entry.get("actions"))}
                for entry in map(mapping_of, items_of(policy.get(name)))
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


def _is_in_sandbox(path: str, root: str, exposure: Exposure) -> bool:
    folders = (os.path.normpath(os.path.join(root, each)) for each in (".", *exposure.beyond))
    is_guarded = path == os.path.join(root, go_policy.SETTINGS_FILE)
    return not is_guarded and any(is_within(path, folder) for folder in folders)


def _can_reach(module: str, declaration: dict[Any, Any], relative: str) -> bool:
    config = mapping_of(declaration.get("config"))
    if module == "workspace":
        subfolder = str(config.get("agent_root") or "").strip("/")
        return config.get("sync_to_disk") is not False and (
            not subfolder or relative.startswith(f"{subfolder}/")
        )
    if module == "filesystem":
        hidden = [".digitorn/**", *map(str, items_of(config.get("hidden_paths")))]
        return not any(fnmatch(relative, p) or fnmatch(relative, p.removeprefix("**/")) for p in hidden)
    return True
