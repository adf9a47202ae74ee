"""A reply as its parts arrive, in either protocol."""

import json
from dataclasses import dataclass, field
from typing import Any

from wellread.core.chat.messages import Json, ToolCall


@dataclass
class Arrival:
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    extra: Json = field(default_factory=dict)
    input_tokens: int = 0
    output_tokens: int = 0
    finished: bool = False
    cut: bool = False


def arguments_text(arguments: Any) -> str:
    """Some servers send an object where the protocol has text."""
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def is_whole(arguments: str) -> bool:
    try:
        return isinstance(json.loads(arguments), dict)
    except (ValueError, RecursionError):
        return False
