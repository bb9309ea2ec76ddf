"""Digitorn's YAML: version 1.1 where only true and false are booleans, read within our limits."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

import yaml

from memoryhub.files.text import BOM, ENCODINGS, foreign_encoding, line_at, unify_newlines
from memoryhub.runtimes.adapter import Rejected
from memoryhub.runtimes.prompt import Location

MAX_DEPTH = 64
MAX_EXPANDED_SIZE = 4 * 1024 * 1024  # Characters, plus a charge for each node, with aliases followed.
_NODE_CHARGE = 16
_LOOKAHEAD = 5  # Tokens past a document in which Go may still meet an error.
_MAX_NUMBER_LENGTH = 200
_CONTESTED = re.compile(r"[\t\ufeff]|[|>][-+0-9]{0,2}#|^%", re.MULTILINE)
_BOOL = "tag:yaml.org,2002:bool"


class Block(dict[Any, Any]):
    """A mapping that knows the line of each key."""

    path: str | None = None  # Set if it was inserted from another file.
    repeated: tuple[tuple[str, int], ...] = ()  # Each key that comes a second time, with that line.

    def __init__(self, *content: Any) -> None:
        super().__init__(*content)
        self.lines: dict[Any, int] = {}
        self.spellings: dict[Any, str] = {}  # How each scalar that is not a string was written.

    def where(self, key: Any, path: str) -> Location:
        return Location(self.path or path, self.lines.get(key))

    def with_values(self, values: Iterable[Any]) -> "Block":
        copy = Block(zip(self, values, strict=True))
        vars(copy).update(vars(self))
        return copy


def mapping_of(value: Any) -> Block:
    return value if isinstance(value, Block) else Block(value if isinstance(value, dict) else ())


def items_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _construct_block(loader: Any, node: yaml.MappingNode) -> Block:
    # Taken first, since constructing adds the keys that `<<` merges in.
    own_keys = [key for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
    block = Block(loader.construct_mapping(node, deep=True))
    for key_node, value_node in node.value:
        key = loader.construct_object(key_node)
        block.lines[key] = key_node.start_mark.line + 1
        if isinstance(value_node, yaml.ScalarNode) and not isinstance(block.get(key, ""), str):
            block.spellings[key] = value_node.value
    firsts = {key.value: key for key in reversed(own_keys)}
    if len(firsts) < len(own_keys):
        block.repeated = tuple((k.value, k.start_mark.line + 1) for k in own_keys if firsts[k.value] is not k)
    return block


def _construct_text(loader: Any, node: yaml.ScalarNode) -> str:
    text: str = loader.construct_scalar(node)
    # Escapes can spell surrogates: join the pairs, and keep lone ones out of pages and databases.
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _construct_number(loader: Any, node: yaml.ScalarNode) -> int:
    if len(node.value) > _MAX_NUMBER_LENGTH:  # Base-60 numbers take quadratic time.
        raise yaml.MarkedYAMLError(problem="a number is too long", problem_mark=node.start_mark)
    return int(loader.construct_yaml_int(node))


def _construct_date(loader: Any, node: yaml.ScalarNode) -> Any:
    try:
        return loader.construct_yaml_timestamp(node)
    except ValueError:
        problem = "a date cannot be read; put it in quotes"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None


def _dialect(base: Any) -> Any:
    loader: Any = type("Dialect", (base,), {})
    loader.yaml_implicit_resolvers = {
        first: [resolver for resolver in resolvers if resolver[0] != _BOOL]
        for first, resolvers in base.yaml_implicit_resolvers.items()
    }
    loader.add_implicit_resolver(_BOOL, re.compile(r"^(?:true|True|TRUE|false|False|FALSE)$"), list("tTfF"))
    loader.add_constructor("tag:yaml.org,2002:map", _construct_block)
    loader.add_constructor("tag:yaml.org,2002:str", _construct_text)
    loader.add_constructor("tag:yaml.org,2002:int", _construct_number)
    loader.add_constructor("tag:yaml.org,2002:timestamp", _construct_date)
    return loader


ExactLoader = _dialect(yaml.SafeLoader)  # What the runtime uses.
_FastLoader = _dialect(getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def decode_strictly(path: str, data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        guess = ENCODINGS[foreign_encoding(data) or "cp1252"]
        where = Location(path, data.count(b"\n", 0, error.start) + 1)
        raise Rejected(where, f"it is not UTF-8 (it looks like {guess}); save it as UTF-8") from None


def parse(path: str, data: bytes) -> Any:
    """The result is shared between callers, who must not change it."""
    text = unify_newlines(decode_strictly(path, data))
    try:
        return _parse(text)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        # Not str(error), which quotes the line, and that may hold a secret.
        reason = " ".join(filter(None, (error.context, error.problem)))
        raise Rejected(Location(path, mark.line + 1 if mark else 1), f"invalid YAML: {reason}") from None
    except yaml.reader.ReaderError as error:
        where = Location(path, line_at(text, error.position))
        raise Rejected(where, f"invalid YAML: the character U+{error.character:04X} is not allowed") from None
    except (
        yaml.YAMLError,
        ValueError,
        TypeError,
        KeyError,
        AttributeError,
        IndexError,
        OverflowError,
    ) as error:
        # PyYAML's constructors fail in plain Python on a number such as 0x_, or a misused tag.
        reason = f"invalid YAML: a number or tagged value cannot be read ({type(error).__name__})"
        raise Rejected(Location(path, 1), reason) from None


def first_document(text: str) -> str:
    """Go's reader stops there, so to it `[a] b` is a list. All of the text if it fails before that."""
    depth = 0
    with suppress(yaml.YAMLError):
        for event in yaml.parse(text, ExactLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                break
            if isinstance(event, yaml.DocumentEndEvent) and event.start_mark:
                end = event.start_mark.index
                list(islice(yaml.scan(text[end:], ExactLoader), _LOOKAHEAD))
                return text[:end]
    return text


@lru_cache(maxsize=16)
def _parse(text: str) -> Any:
    # The C parser is ten times quicker, but differs from the runtime's in corners, and in its errors.
    if not _CONTESTED.search(text, 1 if text.startswith(BOM) else 0):
        try:
            return _load(text, _FastLoader)
        except yaml.YAMLError:
            pass
    return _load(text, ExactLoader)


def _load(text: str, loader: Any) -> Any:
    _check_limits(text, loader)
    return yaml.load(text, loader)


def _is_contested(event: Any, *, in_flow: bool) -> bool:
    """Only the C parser takes `{url: a?b}`, and the two read some tags differently."""
    is_plain = isinstance(event, yaml.ScalarEvent) and not event.style
    return bool(getattr(event, "tag", None)) or (in_flow and is_plain and "?" in event.value)


def _check_limits(text: str, loader: Any) -> None:
    """Measure size and depth as they would be with every alias followed, without building anything."""
    size = 0
    anchors: dict[str, tuple[int, int]] = {}
    open_nodes: list[tuple[str | None, int, bool]] = []
    heights = [0]
    for event in yaml.parse(text, loader):
        mark: Any = event.start_mark
        if loader is not ExactLoader and _is_contested(event, in_flow=bool(open_nodes) and open_nodes[-1][2]):
            raise yaml.YAMLError
        if isinstance(event, yaml.ScalarEvent):
            size += len(event.value) + _NODE_CHARGE
            if event.anchor:
                anchors[event.anchor] = (len(event.value) + _NODE_CHARGE, 0)
        elif isinstance(event, yaml.AliasEvent):
            added, height = anchors.get(event.anchor or "", (0, 0))
            size += added
            heights[-1] = max(heights[-1], height)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, size, bool(event.flow_style)))
            heights.append(0)
            size += _NODE_CHARGE
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, size_before, _), height = open_nodes.pop(), heights.pop() + 1
            heights[-1] = max(heights[-1], height)
            if anchor:
                anchors[anchor] = (size - size_before, height)
        if len(open_nodes) + heights[-1] > MAX_DEPTH:
            problem = f"it nests more than {MAX_DEPTH} levels deep"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
        if size > MAX_EXPANDED_SIZE:
            problem = "it is too large once its aliases are followed"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
