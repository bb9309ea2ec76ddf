"""The checks by which the Python runtime's compiler rejects a manifest, as far as they touch the prompt."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from memoryhub.runtimes.adapter import Rejected
from memoryhub.runtimes.digitorn.dialect import Block, parse
from memoryhub.runtimes.digitorn.manifest import APP_FIELDS, Manifest, Setting
from memoryhub.runtimes.prompt import Location


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TOP_LEVEL_KEYS = _words(
    """schema_version app runtime agents tools security ui dev flow templates execution dependencies modules
    capabilities channels behavior widgets workspace preview theme features slash_commands skills variables
    include middleware pipeline"""
)
_RUNTIME_KEYS = _words(
    """mode entry_agent max_turns timeout modes input output triggers session_mode max_sessions_per_user
    max_concurrent_activations payload_schema workdir workdir_mode project_memory direct_modules
    tool_injection context hooks watchers scheduler default_channel middleware pipeline workspace
    workspace_mode flow sandbox credentials_schema greeting"""
)
_APP_KEYS = _words(
    """app_id name short_name version schema_version description author tags icon color category quick_prompts
    attachments attachments_mode features theme"""
)
_AGENT_KEYS = _words(
    """id role brain system_prompt plan_first specialty delegate_to skills capabilities modules pool
    coordination instructions hooks"""
)
_KEYS_UNDER = {
    "app": _APP_KEYS,
    "runtime": _RUNTIME_KEYS,
    "execution": _RUNTIME_KEYS,
    "dev": _words("skills allow_user_skills variables include"),
    "dependencies": _words("variables channels credentials credentials_schema payload payload_schema"),
}
_WORKDIR_MODES = ("auto", "fixed", "none", "required")
_NAMESPACES = _words(
    """agent app approvals asset behavior caller client config_data credential env event field input output
    previous prompt request runtime_context secret session skill state steps sys tool workspace"""
)
_FILTERS = _words(
    """b64decode b64encode bool capitalize date default escape filter filter_search first float int join json
    json_pretty kind_color last length lower map markdown md5 minus_days minus_hours money number percent
    pluck plus_days plus_hours relative_time replace reverse safe sev_color sha1 sha256 slice sort source_icon
    split status_color str strip title tree_icon trim truncate upper urlencode yaml"""
)
_MAX_TOKENS_ESTIMATE = 200_000
# The spellings of one setting, in the order that they win.
_SPELLINGS = (
    ("dev.variables", "variables", "dependencies.variables"),
    ("ui.greeting", "execution.greeting", "runtime.greeting"),
    ("runtime.workdir", "execution.workspace"),
    ("tools.modules", "modules"),
    ("tools.channels", "channels", "dependencies.channels"),
    *((f"runtime.{key}", f"execution.{key}") for key in _RUNTIME_KEYS - {"greeting"}),
    *((f"ui.{key}", key) for key in ("widgets", "workspace", "preview", "slash_commands")),
)
_PLACEHOLDER = re.compile(r"\{\{([^{}]++)\}\}")


def validate(manifest: Manifest) -> None:
    if manifest.python_error:
        raise manifest.python_error
    _check_keys(manifest)
    for key in ("app_id", "name"):
        if not manifest.get(f"app.{key}"):
            raise Rejected(
                Location(manifest.path, manifest.data.lines.get("app", 1)), f"app.{key} is required"
            )
    for key in APP_FIELDS.values():
        _require_text(manifest.get(f"app.{key}"), f"app.{key}")
    _require_text(manifest.memory_setting, "project_memory", '; only "" turns memory off')
    _require_text(manifest.workdir, "workdir")
    if manifest.workdir_mode.value not in _WORKDIR_MODES:
        raise Rejected(
            manifest.workdir_mode.where, f"workdir_mode must be one of {', '.join(_WORKDIR_MODES)}"
        )
    _check_variables(manifest)
    _check_agents(manifest)
    _check_placeholders(manifest, set(manifest.template_values))
    for marker in () if manifest.is_former else manifest.markers:
        if marker.is_go:
            raise Rejected(marker.where, f"only the Go runtime accepts {marker.what}")


def check_front_matter(manifest: Manifest, path: str, text: str) -> None:
    """A prompt or skill file can set conditions on its app. Front matter that does not parse sets none."""
    try:
        fields = parse(path, text.encode())
    except Rejected:
        return
    if not isinstance(fields, Block):
        return
    declared = manifest.template_values
    required = fields.get("variables_required")
    for name in map(str, required if isinstance(required, list) else ()):
        if name not in declared and not name.startswith(("app.", "sys.", "env.", "secret.")):
            where = Location(path, fields.lines["variables_required"])
            raise Rejected(
                where, f"it requires the variable {name[:80]!r}, which the manifest does not declare"
            )
    estimate = fields.get("max_tokens_estimate")
    if isinstance(estimate, int | float) and estimate > _MAX_TOKENS_ESTIMATE:
        where = Location(path, fields.lines["max_tokens_estimate"])
        raise Rejected(where, f"max_tokens_estimate is over Digitorn's limit of {_MAX_TOKENS_ESTIMATE:,}")


def _check_keys(manifest: Manifest) -> None:
    for name in ("runtime", "dev"):
        if (setting := manifest.get(name)) and not isinstance(setting.value, Block):
            raise Rejected(setting.where, f"{name} must be a mapping; remove it if it is empty")
    _require_known(manifest.path, manifest.data, _TOP_LEVEL_KEYS, "at the top level")
    for name, known in _KEYS_UNDER.items():
        _require_known(manifest.path, manifest.data.get(name), known, f"under {name}")
    for agent in manifest.agents:
        _require_known(agent.path, agent.fields, _AGENT_KEYS, "of an agent")
    for new, old in (("workdir", "workspace"), ("workdir_mode", "workspace_mode")):
        alias = manifest.get(f"runtime.{old}")
        if alias and manifest.get(f"runtime.{new}", f"execution.{new}", f"execution.{old}"):
            raise Rejected(alias.where, f"runtime.{old} is an old name for {new}, and both are given")


def _require_known(path: str, block: Any, known: frozenset[str], place: str) -> None:
    for key in block if isinstance(block, Block) else ():
        if key not in known:
            close = get_close_matches(str(key)[:80].lower(), known, 1)
            hint = f"; did you mean {close[0]}?" if close else ""
            if key in _RUNTIME_KEYS:
                hint = "; it belongs under runtime"
            raise Rejected(Location(path, block.lines[key]), f"{key!r} is not a key {place}{hint}")


def _require_text(setting: Setting | None, name: str, hint: str = "") -> None:
    if setting and not isinstance(setting.value, str):
        kinds = {type(None): "empty", bool: "a boolean", int: "a number", float: "a number", list: "a list"}
        kind = (
            "a mapping"
            if isinstance(setting.value, Block)
            else kinds.get(type(setting.value), "another type")
        )
        raise Rejected(setting.where, f"{name} must be a string, but it is {kind}{hint}")


def _check_variables(manifest: Manifest) -> None:
    variables = manifest.variables
    if variables is None:
        return
    if not isinstance(variables.value, Block):
        raise Rejected(variables.where, "variables must be a mapping")
    for name, value in variables.value.items():
        where = Location(manifest.path, variables.value.lines[name])
        _require_text(Setting(name, where), "a variable's name")
        _require_text(Setting(value, where), f"the variable {name!r}", "; put it in quotes")


def _check_agents(manifest: Manifest) -> None:
    seen = set()
    for agent in manifest.agents:
        _require_text(Setting(agent.fields.get("id"), agent.where("id")), "an agent's id")
        _require_text(
            Setting(agent.fields.get("system_prompt", ""), agent.where("system_prompt")), "system_prompt"
        )
        if not agent.id:
            raise Rejected(agent.where("id"), "an agent's id must not be empty")
        if agent.id in seen:
            raise Rejected(agent.where("id"), f"two agents have the id {agent.id!r}")
        seen.add(agent.id)
        skills = agent.fields.get("capabilities", [])
        if not isinstance(skills, list) or not all(isinstance(skill, str) for skill in skills):
            raise Rejected(agent.where("capabilities"), "an agent's capabilities must be a list of names")
    entry = manifest.runtime("entry_agent")
    if entry and isinstance(entry.value, str) and entry.value and entry.value not in seen:
        raise Rejected(entry.where, f"entry_agent names {entry.value!r}, which is not an agent")


def _check_placeholders(manifest: Manifest, declared: set[str]) -> None:
    trees = [
        (manifest.data, manifest.path),
        *((a.fields, a.path) for a in manifest.agents if a.path != manifest.path),
    ]
    if not any(any(_strings(tree, 1, set())) for tree, _ in trees):
        return
    # An old spelling that loses to a newer one is dropped before the compiler looks.
    dropped = {name for names in _SPELLINGS for name in list(filter(manifest.get, names))[1:]}
    for tree, path in trees:
        for text, line in _strings(tree, 1, dropped if tree is manifest.data else set()):
            for match in _PLACEHOLDER.finditer(text):
                expression, *filters = (part.strip() for part in match[1].split("|"))
                head = re.split(r"[.\[]", expression)[0].strip()
                if head not in _NAMESPACES and head not in declared:
                    raise Rejected(
                        Location(path, line), f"{match[0][:80]} names a variable that is not declared"
                    )
                for name in (re.split(r"[:(]", part)[0].strip() for part in filters):
                    if name and name not in _FILTERS:
                        raise Rejected(Location(path, line), f"{match[0][:80]} uses an unknown filter")


def _strings(value: Any, line: int, skip: set[str]) -> Iterator[tuple[str, int]]:
    if isinstance(value, str) and "{{" in value:
        yield value, line
    elif isinstance(value, Block):
        for key, item in value.items():
            if key not in skip:
                below = {name.partition(".")[2] for name in skip if name.startswith(f"{key}.")}
                yield from _strings(item, value.lines[key], below)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, line, set())
