"""Results as JSON, the same on the command line and over HTTP."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any


def to_json(value: object, *, indent: int | None = None) -> str:
    """A dataclass becomes an object of its fields, less those that its `repr` hides."""
    return json.dumps(value, default=_plain, ensure_ascii=False, indent=indent)


def error_body(code: str, message: str) -> dict[str, dict[str, str]]:
    return {"error": {"code": code, "message": message}}


def _plain(value: Any) -> object:
    if isinstance(value, Path):
        return str(value)
    return {field.name: getattr(value, field.name) for field in fields(value) if field.repr}
