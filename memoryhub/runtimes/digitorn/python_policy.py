"""Which tools that write files the Python runtime runs unasked, and who reaches an app from outside."""

from typing import Any

from memoryhub.runtimes.digitorn.dialect import Block, items_of, mapping_of
from memoryhub.runtimes.digitorn.manifest import Exposure, Manifest

WRITERS = {
    "filesystem": ("write", "edit"),
    "workspace": ("write", "edit"),
    "shell": ("bash",),
    "http": ("download",),
    "web": ("download",),
}
RISK_ORDER = ("low", "medium", "high")
_RISK = {"shell": "high", "http": "medium", "web": "medium"}
_INWARD_ONLY = frozenset({"cron", "log"})  # These only keep time or write out.


def modules_of(manifest: Manifest) -> Block:
    return mapping_of(manifest.value("tools.modules", "modules"))


def exposure_of(manifest: Manifest) -> Exposure:
    modules, policy = modules_of(manifest), manifest.value("tools.capabilities", "capabilities")
    unasked = [
        f"{module}.{action}"
        for module, actions in WRITERS.items()
        for action in actions
        if module in modules and _runs_unasked(policy, mapping_of(modules[module]), module, action)
    ]
    return Exposure(tuple(inputs_of(manifest)), tuple(unasked))


def inputs_of(manifest: Manifest) -> list[str]:
    triggers = manifest.runtime("triggers")
    found = [f"{mapping_of(each).get('type', 'a')} trigger" for each in items_of(triggers and triggers.value)]
    config = mapping_of(mapping_of(modules_of(manifest).get("channels")).get("config"))
    for name, provider in mapping_of(config.get("providers")).items():
        if mapping_of(provider).get("enabled") is not False:
            found.append(f"{mapping_of(provider).get('adapter', name)} channel")
    return [name for name in dict.fromkeys(found) if name.rpartition(" ")[0] not in _INWARD_ONLY]


def _runs_unasked(policy: Any, declaration: Block, module: str, action: str) -> bool:
    """The first match decides. An entry that lists no actions covers none, whichever list it is in."""

    def named(name: str) -> list[Any]:
        entries = map(mapping_of, items_of(mapping_of(policy).get(name)))
        return [each for e in entries if e.get("module") == module for each in items_of(e.get("actions"))]

    constraints = mapping_of(declaration.get("constraints"))
    if module in items_of(mapping_of(policy).get("hidden_modules")) or action in (
        *named("hidden_actions"),
        *items_of(constraints.get("blocked_actions")),
        *named("deny"),
        *named("approve"),
    ):
        return False
    if action in named("grant"):
        return True
    if allowed := items_of(constraints.get("allowed_actions")):
        return action in allowed
    if not isinstance(policy, dict):
        return True
    risk, ceiling = _RISK.get(module, "low"), policy.get("max_risk_level", "medium")
    if named("grant") or (ceiling in RISK_ORDER and RISK_ORDER.index(risk) > RISK_ORDER.index(ceiling)):
        return False
    default = policy.get("default_policy", "approve")
    return default != "block" and (default != "approve" or risk == "low")
