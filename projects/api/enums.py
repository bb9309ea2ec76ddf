from enum import Enum

from pydantic import WithJsonSchema


def inline(choices: type[Enum]) -> WithJsonSchema:
    """OpenAPI names an enum after its class, so of two that share a name, one would describe both."""
    return WithJsonSchema({"type": "string", "enum": [choice.value for choice in choices]})
