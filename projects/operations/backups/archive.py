"""The archive's format, and the tables that go into it."""

import base64
import json
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any

from django.apps.registry import Apps
from django.db.models import Field, Model
from pydantic import BaseModel

FORMAT = "memoryhub-backup"
VERSION = 1
MANIFEST = "manifest.json"
SECRET_KEY = "secret-key"


class Table(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: str
    version: int
    release: str
    created_at: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def member_for(table: str) -> str:
    return f"tables/{table}.jsonl"


def models_in(apps: Apps) -> dict[str, type[Model]]:
    """By table, with those behind many-to-many fields."""
    models = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def fields_of(model: type[Model]) -> "dict[str, Field[Any, Any]]":
    """By column, without those that the database computes."""
    return {str(field.column): field for field in model._meta.local_concrete_fields if not field.generated}


def encode(row: Sequence[object]) -> bytes:
    return json.dumps(row, default=_as_text, separators=(",", ":")).encode() + b"\n"


def decode(line: bytes, fields: "Sequence[Field[Any, Any]]") -> list[object]:
    values = zip(fields, json.loads(line), strict=True)
    return [None if value is None else field.to_python(value) for field, value in values]


def _as_text(value: object) -> str:
    """In the form that the field's `to_python` reads. Django's own encoder drops microseconds."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)
