"""The values that Claude Code demands of its common settings. One wrong value voids a whole file."""

from collections.abc import Mapping
from typing import Any

# A type; a test; a list of one kind of item; the fields of an object, where "*" is any other; a tuple of
# choices; or one exact word.
_Shape = Any

_SWITCHES = """allowManagedHooksOnly alwaysThinkingEnabled autoCompactEnabled autoDreamEnabled
    autoMemoryEnabled disableAllHooks fastMode includeCoAuthoredBy includeGitInstructions prefersReducedMotion
    promptSuggestionEnabled respectGitignore showThinkingSummaries showTurnDuration spinnerTipsEnabled
    syntaxHighlightingDisabled terminalProgressBarEnabled todoFeatureEnabled verbose voiceEnabled"""
_SWITCHES_OR_NULL = "enableAllProjectMcpServers skipDangerousModePermissionPrompt skipWebFetchPreflight"
_TEXTS = """$schema agent apiKeyHelper autoMemoryDirectory awsAuthRefresh awsCredentialExport claudeMd
    language minimumVersion model otelHeadersHelper outputStyle plansDirectory"""


def _is_count(value: Any) -> bool:
    return type(value) in (int, float) and value > 0 and value % 1 == 0


def _is_command(value: object) -> bool:
    return isinstance(value, dict) and value.get("type") == "command" and type(value.get("command")) is str


_SHAPES: _Shape = {
    **dict.fromkeys(_SWITCHES.split(), bool),
    **dict.fromkeys(_SWITCHES_OR_NULL.split(), (bool, type(None))),
    **dict.fromkeys(_TEXTS.split(), str),
    **{key: [str] for key in ("availableModels", "claudeMdExcludes", "companyAnnouncements")},
    **{key: (str, [str]) for key in ("disabledMcpjsonServers", "enabledMcpjsonServers")},
    "attribution": (bool, {"commit": str, "pr": str}),
    "autoUpdatesChannel": ("latest", "rc", "stable"),
    "cleanupPeriodDays": _is_count,
    "enabledPlugins": {"*": (bool, [str])},
    "env": dict,
    "fileSuggestion": _is_command,
    "permissions": {
        "additionalDirectories": [str],
        "allow": list,
        "ask": list,
        "blockReadsOutsideWorkingDirectories": bool,
        "defaultMode": ("acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual", "plan"),
        "deny": list,
        "disableBypassPermissionsMode": "disable",
    },
    "pluginConfigs": {"*": dict},
    "sandbox": {"enabled": bool},
    "statusLine": _is_command,
    "worktree": dict,
}


def wrong_setting(values: Mapping[str, Any]) -> str | None:
    """The name of the first whose value the runtime does not accept."""
    return next((key for key, value in values.items() if not _fits(value, _SHAPES.get(key, object))), None)


def _fits(value: object, shape: _Shape) -> bool:
    match shape:
        case tuple():
            return any(_fits(value, each) for each in shape)
        case list():
            return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
        case dict():
            rest = shape.get("*", object)
            return isinstance(value, dict) and all(_fits(v, shape.get(k, rest)) for k, v in value.items())
        case str():
            return value == shape
        case type():
            return shape is object or type(value) is shape
    return bool(shape(value))
