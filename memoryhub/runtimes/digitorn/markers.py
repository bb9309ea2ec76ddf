"""The keys that only one of the two runtimes accepts, which tell whose manifest this is."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from memoryhub.runtimes.digitorn.dialect import Block, items_of, mapping_of
from memoryhub.runtimes.prompt import Location

Owner = tuple[Block, str]  # A manifest's top level or an agent, and the file that holds it.

_GO_KEYS = {
    "": ("context", "requirements", "documents"),
    "app": ("mode",),
    "runtime": ("mid_turn_messages", "default_mode", "max_stop_retries"),
}
# Python's earlier releases had these, so they linger in Python repositories.
_DATED = ("app.mode", "agents[].prompt")
_GO_KEYS_ONCE_PYTHONS = ("workbench", "workbench_max_chars", "workbench_reflection", "workbench_error_memory")
_GO_AGENT_KEYS = ("max_tool_iterations", "prompt", "context")
_GO_MODULES = ("bash", "pieces")
_PYTHON_KEYS = {
    "": (
        *("execution", "dependencies", "channels", "behavior", "widgets", "workspace", "preview", "theme"),
        *("features", "slash_commands", "skills", "variables", "include", "middleware", "pipeline"),
    ),
    "runtime": ("workspace", "workspace_mode", "sandbox", "credentials_schema", "greeting"),
}
_PYTHON_TOOLS = (("shell", "bash"), ("web", "download"))


class Marker(NamedTuple):
    is_go: bool
    what: str
    where: Location
    is_weak: bool = False  # It may as well be a slip in a manifest for the other runtime.


class Choice(NamedTuple):
    """Which runtime a manifest is taken for."""

    is_go: bool
    reason: str  # Follows "because".
    is_doubtful: bool = False
    is_dated: bool = False  # It rests only on keys that Python once had too.


UNMARKED = Choice(False, "nothing in it or around it points to the Go runtime")


def has_sections(owners: Sequence[Owner]) -> bool:
    return any("sections" in mapping_of(block.get("context")) for block, _ in owners)


def markers_of(top: Owner, agents: Sequence[Owner]) -> list[Marker]:
    data, path = top
    found: list[Marker] = []
    for is_go, listed in ((True, _GO_KEYS), (False, _PYTHON_KEYS)):
        for parent, keys in listed.items():
            found += _keys(is_go, data.get(parent) if parent else data, path, parent, keys)
    once_pythons = _keys(True, data.get("runtime"), path, "runtime", _GO_KEYS_ONCE_PYTHONS)
    found += [marker._replace(is_weak=True) for marker in once_pythons]
    for fields, file in agents:
        found += _of_agent(fields, file)
    for holder in (mapping_of(data.get("tools")), data):
        found += _keys(True, holder.get("modules"), path, "modules", _GO_MODULES)
        found += _of_capabilities(mapping_of(holder.get("capabilities")), path)
    if isinstance(data.get("app"), Block) and "name" not in data["app"]:
        found.append(Marker(True, "an app with no name", Location(path, data.lines.get("app")), is_weak=True))
    return found


def own_choice(markers: Sequence[Marker], *, with_sections: bool) -> Choice | None:
    """None where the manifest does not settle it. One with keys of both goes to the side that has more."""
    if with_sections:
        return Choice(True, "it has context.sections")
    strong = [marker for marker in markers if not marker.is_weak]
    counted = strong or [marker for marker in markers if not marker.is_go]
    if not counted:
        return None
    is_go = 2 * sum(marker.is_go for marker in counted) > len(counted)
    keys = [marker.what for marker in counted if marker.is_go == is_go]
    return Choice(is_go, f"it has {keys[0]}", is_dated=all(key in _DATED for key in keys))


def last_resort(markers: Sequence[Marker]) -> Choice:
    """For a manifest that has no choice of its own, and no neighbour with one."""
    return Choice(True, f"it has {markers[0].what}") if markers else UNMARKED


def _keys(is_go: bool, block: Any, path: str, parent: str, keys: Sequence[str]) -> Iterator[Marker]:
    for key in filter(mapping_of(block).__contains__, keys):
        what = f"{parent}.{key}" if parent else f"the top-level key {key}"
        yield Marker(is_go, what, Location(path, block.lines.get(key)))


def _of_agent(fields: Block, path: str) -> Iterator[Marker]:
    yield from _keys(True, fields, path, "agents[]", _GO_AGENT_KEYS)
    yield from _keys(True, fields.get("brain"), path, "agents[].brain", ("kind", "models"))
    for key in ("modules", "capabilities"):
        if isinstance(fields.get(key), Block):
            yield Marker(True, f"agents[].{key} as a mapping", Location(path, fields.lines.get(key)))


def _of_capabilities(policy: Block, path: str) -> Iterator[Marker]:
    yield from _keys(True, policy, path, "capabilities", ("rate_limits", "max_data_classification"))
    for name in ("grant", "approve", "deny", "hidden_actions"):
        where = Location(path, policy.lines.get(name))
        for entry in items_of(policy.get(name)):
            fields = mapping_of(entry)
            if isinstance(entry, str):
                yield Marker(True, f"a plain string in capabilities.{name}", where)
            yield from _keys(True, fields, path, f"capabilities.{name}[]", ("tools",))
            for module, action in _PYTHON_TOOLS if name == "grant" else ():
                # Go has neither tool, though a catalog file may let its compiler take the name.
                if fields.get("module") == module and action in items_of(fields.get("actions")):
                    yield Marker(False, f"a grant of {module}.{action}", where, is_weak=True)
