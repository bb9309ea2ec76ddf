"""Which tools that write files the Go runtime runs unasked, and who reaches an app from outside."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from memoryhub.runtimes.digitorn.dialect import Block, items_of, mapping_of
from memoryhub.runtimes.digitorn.manifest import Agent, Exposure, Manifest, Setting
from memoryhub.runtimes.digitorn.python_policy import RISK_ORDER

SETTINGS_FILE = ".digitorn/settings.yaml"  # In a chat's folder.
_RISKS = {
    **{f"filesystem.{tool}": "medium" for tool in ("write", "edit", "multi_edit", "delete")},
    "http.download": "medium",
    "bash.run": "high",
}
_OUTSIDE_ADAPTERS = ("webhook", "rss", "telegram", "whatsapp", "discord", "pieces")


class Entry(NamedTuple):
    """A module with some of its tools, or with all where it names none."""

    module: str
    tools: tuple[str, ...] = ()

    def covers(self, tool: str) -> bool:
        module, _, name = tool.partition(".")
        return self.module == module and (not self.tools or name in self.tools)


Permissions = Mapping[str, Sequence[Entry]]  # By the list of the policy that they add to.


def module_id(name: Any) -> str:
    return "filesystem" if name == "workspace" else str(name)


def declared_modules(manifest: Manifest) -> dict[str, Setting]:
    """`tools.modules` wins over the top level, and `filesystem` over its old name."""
    blocks = [mapping_of(manifest.value(name)) for name in ("modules", "tools.modules")]
    merged = {
        name: Setting(block[name], block.where(name, manifest.path)) for block in blocks for name in block
    }
    return {module_id(name): merged[name] for name in sorted(merged, key=lambda name: name != "workspace")}


def policy_of(manifest: Manifest) -> Setting | None:
    found = map(manifest.get, ("tools.capabilities", "capabilities"))
    return next((setting for setting in found if setting and isinstance(setting.value, dict)), None)


def entries_of(policy: Block, name: str) -> list[Entry]:
    entries = []
    for each in items_of(policy.get(name)):
        if isinstance(each, dict):
            module, tools = each.get("module"), [*items_of(each.get("tools")), *items_of(each.get("actions"))]
        else:
            module, _, tool = str(each).partition(".")
            tools = [tool] if tool else []
        entries.append(Entry(module_id(module), tuple(map(str, tools))))
    return entries


def modules_of(agent: Agent) -> Iterator[Entry]:
    """The agent's own list. Of a mapping inside a list, only the first key counts."""
    listed = agent.fields.get("modules")
    pairs = list(mapping_of(listed).items())
    for each in items_of(listed):
        pairs += list(each.items())[:1] if isinstance(each, dict) else [(each, None)]
    return (Entry(module_id(module), tuple(map(str, items_of(tools)))) for module, tools in pairs)


def exposure_of(manifest: Manifest, permissions: Permissions | None = None) -> Exposure:
    modules, setting = declared_modules(manifest), policy_of(manifest)
    limits = [list(modules_of(agent)) for agent in manifest.agents] or [[]]
    unasked = [
        tool
        for tool in _RISKS
        if tool.partition(".")[0] in modules
        and any(not limit or _covered(tool, limit) for limit in limits)
        and _runs_unasked(tool, setting.value if setting else None, permissions or {})
    ]
    # One module's constraints widen the sandbox of all.
    constraints = [mapping_of(mapping_of(each.value).get("constraints")) for each in modules.values()]
    beyond = [str(path) for each in constraints for path in items_of(each.get("allowed_paths"))]
    beyond += ["/" for each in constraints if each.get("unrestricted") is True]
    return Exposure(_inputs_of(manifest), tuple(unasked), tuple(dict.fromkeys(beyond)))


def _inputs_of(manifest: Manifest) -> tuple[str, ...]:
    providers = mapping_of(manifest.value("tools.modules.channels.config.providers")).values()
    adapters = [
        each.get("adapter") for each in map(mapping_of, providers) if each.get("enabled") is not False
    ]
    return tuple(dict.fromkeys(f"{name} channel" for name in adapters if name in _OUTSIDE_ADAPTERS))


def _covered(tool: str, entries: Iterable[Entry]) -> bool:
    return any(entry.covers(tool) for entry in entries)


def _runs_unasked(tool: str, policy: Block | None, permissions: Permissions) -> bool:
    """The first match decides."""
    fields = mapping_of(policy)

    def listed(name: str) -> bool:
        return _covered(tool, (*entries_of(fields, name), *permissions.get(name, ())))

    if any(map(listed, ("hidden_modules", "hidden_actions", "deny", "approve"))):
        return False
    if listed("grant"):
        return True
    ceiling = fields.get("max_risk_level") or "medium"
    if ceiling in RISK_ORDER and RISK_ORDER.index(_RISKS[tool]) > RISK_ORDER.index(ceiling):
        return False
    if tool == "bash.run":  # It needs a permission that only a grant gives.
        return False
    if policy is None:
        return not any(permissions.values())
    # A value from the daemon's environment may be `auto`.
    return fields.get("default_policy") == "auto" or "{{" in str(fields.get("default_policy"))
