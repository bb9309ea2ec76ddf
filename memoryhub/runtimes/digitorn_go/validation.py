"""The checks by which the Go compiler rejects a manifest, as far as they touch the prompt and the policy."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any

from memoryhub.runtimes.adapter import Rejected
from memoryhub.runtimes.digitorn import go_policy
from memoryhub.runtimes.digitorn.dialect import Block, mapping_of
from memoryhub.runtimes.digitorn.go_policy import Entry
from memoryhub.runtimes.digitorn.manifest import Agent, Manifest
from memoryhub.runtimes.digitorn.python_policy import RISK_ORDER
from memoryhub.runtimes.digitorn_go.filling import Filled
from memoryhub.runtimes.prompt import Location


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_POLICY_KEYS = _words(
    """default_policy max_risk_level grant approve deny approval_timeout hidden_modules hidden_actions
    max_data_classification rate_limits"""
)
_TOP_LEVEL_KEYS = _words(
    """schema_version app runtime agents tools security ui dev flow templates requirements context documents
    modules capabilities"""
)
_KEYS_UNDER = {
    "app": _words(
        """app_id name short_name version schema_version description author tags icon color category
        quick_prompts attachments attachments_mode features theme mode"""
    ),
    "runtime": _words(
        """mode entry_agent max_turns timeout workdir_mode workdir modes input output triggers session_mode
        max_sessions_per_user max_concurrent_activations payload_schema pipeline context project_memory
        direct_modules tool_injection hooks max_stop_retries watchers scheduler default_channel middleware
        workbench workbench_max_chars workbench_reflection workbench_error_memory flow mid_turn_messages
        default_mode"""
    ),
    "tools": _words("modules capabilities channels"),
    "tools.capabilities": _POLICY_KEYS,
    "capabilities": _POLICY_KEYS,
    "dev": _words("skills allow_user_skills variables include"),
    "dev.include": _words("agents hooks"),
}
_AGENT_KEYS = _words(
    """id role brain max_tool_iterations system_prompt prompt plan_first specialty delegate_to skills
    capabilities modules pool coordination instructions context hooks"""
)
_SECTION_TEXTS = ("id", "title", "text", "template", "builtin", "file", "dir", "when")
_SECTION_KEYS = frozenset({*_SECTION_TEXTS, "files", "optional", "writable", "priority"})
_MODULES = _words(
    """agent_spawn bash behavior channels context_builder cron cron_native database dev_tools filesystem http
    index llm_provider lsp mcp memory pieces preview queue rag scheduler shell vector web web_preview
    widget"""
)
# Of the modules that can write memory, where a misspelt name would look like protection.
_TOOLS = {
    "filesystem": _words("read write edit multi_edit delete glob grep ls mkdir rm mv cp stat exists"),
    "http": _words("request download upload get post put delete patch head options json_api fetch_page"),
    "bash": _words("run"),
    "web": _words("search fetch"),
}
_CHOICES = {
    "runtime.workdir_mode": ("auto", "fixed", "none", "required"),
    "default_policy": ("auto", "approve", "block", "grant", "deny", "hidden"),
    "max_risk_level": RISK_ORDER,
}


def validate(manifest: Manifest, inline: Sequence[Agent]) -> None:
    """Of a compiled manifest. The keys of agents in files of their own are not checked."""
    path = manifest.path
    for key, where in _repeated_keys(manifest.data, path):
        raise Rejected(where, f"the key {key[:80]!r} is given twice")
    _require_known(manifest.data, path, _TOP_LEVEL_KEYS, "at the top level")
    for name, known in _KEYS_UNDER.items():
        if setting := manifest.get(name):
            _require_known(_mapping(setting.value, setting.where, name), path, known, f"under {name}")
    for owner, file in ((manifest.data, path), *inline):
        _check_context(owner, file, checks_keys=True)
    for agent in inline:
        _require_known(agent.fields, agent.path, _AGENT_KEYS, "of an agent")
        _check_texts(agent)
    _check_agents(manifest)
    _require_choice(mapping_of(manifest.value("runtime")), path, "runtime.workdir_mode")
    _check_tools(manifest)


def is_decodable(agent: Agent) -> bool:
    """Whether the compiler can read an agent's own file."""
    try:
        _check_texts(agent)
        _check_context(agent.fields, agent.path, checks_keys=False)
    except Rejected:
        return False
    return not agent.fields.repeated


def mappings_at(owner: Block, key: str, path: str) -> list[Block]:
    listed = owner.get(key)
    _require_read(listed)
    if listed in (None, ""):
        return []
    if not isinstance(listed, list) or not all(item is None or isinstance(item, Block) for item in listed):
        raise Rejected(owner.where(key, path), f"{key} must be a list of mappings")
    return [item for item in listed if item is not None]


def _require_read(value: Any) -> None:
    if isinstance(value, Filled) and (file := value.unread):
        raise Rejected(Location(file.path), f"it {file.reason}", file.problem)


def _mapping(value: Any, where: Location, name: str) -> Block:
    if value is not None and not isinstance(value, Block):
        raise Rejected(where, f"{name} must be a mapping")
    return mapping_of(value)


def _repeated_keys(value: Any, path: str) -> Iterator[tuple[str, Location]]:
    if isinstance(value, Block):
        yield from ((key, Location(value.path or path, line)) for key, line in value.repeated)
    for item in value.values() if isinstance(value, Block) else value if isinstance(value, list) else ():
        yield from _repeated_keys(item, path)


def _require_known(block: Block, path: str, known: frozenset[str], place: str) -> None:
    for key in block:
        if key not in known:
            raise Rejected(block.where(key, path), f"{key!r} is not a key {place}{_hint(key, known)}")


def _hint(name: Any, known: frozenset[str]) -> str:
    return "".join(f"; did you mean {near}?" for near in get_close_matches(str(name)[:80].lower(), known, 1))


def _require_text(block: Block, path: str, key: str, owner: str) -> None:
    if isinstance(value := block.get(key), dict | list):
        hint = " (inserted text that reads as a YAML list becomes one)" if isinstance(value, list) else ""
        raise Rejected(block.where(key, path), f"{owner}'s {key} must be text{hint}")


def _require_choice(block: Block, path: str, name: str) -> None:
    key = name.rpartition(".")[2]
    value = block.get(key)
    if value not in (None, "", *_CHOICES[name]) and "{{" not in str(value):
        raise Rejected(block.where(key, path), f"{key} must be one of {', '.join(_CHOICES[name])}")


def _check_texts(agent: Agent) -> None:
    for key in ("id", "role", "system_prompt", "prompt"):
        _require_text(agent.fields, agent.path, key, "an agent")


def _check_context(owner: Block, path: str, *, checks_keys: bool) -> None:
    context = _mapping(owner.get("context"), owner.where("context", path), "context")
    if checks_keys:
        _require_known(context, path, frozenset({"sections"}), "under context")
    for section in mappings_at(context, "sections", path):
        if checks_keys:
            _require_known(section, path, _SECTION_KEYS, "of a section")
        for key in _SECTION_TEXTS:
            _require_text(section, path, key, "a section")
        _require_read(section.get("files"))


def _check_agents(manifest: Manifest) -> None:
    seen = set()
    for agent in manifest.agents:
        if agent.id and agent.id in seen:
            raise Rejected(agent.where("id"), f"two agents have the id {agent.id!r}")
        seen.add(agent.id)
    entry = manifest.get("runtime.entry_agent")
    if entry and entry.value and str(entry.value) not in seen and "{{" not in str(entry.value):
        raise Rejected(entry.where, f"entry_agent names {entry.value!r}, which is not an agent")


def _check_tools(manifest: Manifest) -> None:
    for module, declared in go_policy.declared_modules(manifest).items():
        _require_in_catalog(Entry(module), declared.where)
    for agent in manifest.agents:
        for entry in go_policy.modules_of(agent):
            _require_in_catalog(entry, agent.where("modules"))
    if (setting := go_policy.policy_of(manifest)) is None:
        return
    policy, path = setting.value, manifest.path
    _require_choice(policy, path, "default_policy")
    _require_choice(policy, path, "max_risk_level")
    for name in ("grant", "approve", "deny", "hidden_actions", "hidden_modules"):
        _require_read(policy.get(name))
        if policy.get(name) not in (None, "") and not isinstance(policy[name], list):
            raise Rejected(policy.where(name, path), f"{name} must be a list")
        for entry in go_policy.entries_of(policy, name):
            _require_in_catalog(entry, policy.where(name, path))
    granted, denied = (
        {
            f"{e.module}.{tool}".rstrip(".")
            for e in go_policy.entries_of(policy, name)
            for tool in e.tools or [""]
        }
        for name in ("grant", "deny")
    )
    if both := granted & denied:
        raise Rejected(policy.where("grant", path), f"{min(both)[:80]} is both granted and denied")


def _require_in_catalog(entry: Entry, where: Location) -> None:
    module = entry.module
    if module not in _MODULES and "{{" not in module:
        raise Rejected(where, f"there is no module {module[:80]!r}{_hint(module, _MODULES)}")
    for tool in entry.tools if module in _TOOLS else ():
        if tool not in (*_TOOLS[module], "*") and "{{" not in tool:
            raise Rejected(where, f"{module} has no tool {tool[:80]!r}{_hint(tool, _TOOLS[module])}")
