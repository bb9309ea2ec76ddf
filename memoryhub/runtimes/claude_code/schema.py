"""The types that Claude Code demands of its settings. One wrong value voids a whole file."""

from collections.abc import Mapping
from typing import Any

# A type; a list of one kind of item; the fields of an object, where "*" is any other; or a tuple of choices.
_Shape = Any

_SHAPES: _Shape = {
    "agent": str,
    "autoMemoryDirectory": str,
    "autoMemoryEnabled": bool,
    "claudeMd": str,
    "claudeMdExcludes": [str],
    "disableAllHooks": bool,
    "enabledPlugins": {"*": (bool, [str])},
    "env": dict,
    "outputStyle": str,
    "permissions": {"blockReadsOutsideWorkingDirectories": bool, "deny": list},
    "pluginConfigs": {"*": dict},
}


def wrong_setting(values: Mapping[str, Any]) -> str | None:
    """The name of the first that has a value of the wrong type."""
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
    return shape is object or type(value) is shape
