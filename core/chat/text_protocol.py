"""Tool calls written as text: for models without native ones, and for servers that fail to parse them out."""

import ast
import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from wellread.core.chat.arrival import arguments_text, is_whole
from wellread.core.chat.messages import ChatMessage, Request, ToolCall

_INSTRUCTIONS = """You can use these tools:
{tools}

To use one, write an optional line "Thought: ..." and then exactly this, and stop:
<tool_call>[{{"name": "tool_name", "arguments": {{"argument": "value"}}}}]</tool_call>
The result comes back as "Observation:". When you need no tool, write only the answer."""
_ACTION = re.compile(
    r"^[ *]*Action[ *]*[:：][ *`]*([\w.-]+)[ *`]*(?:\s*\**Action Input[ *]*[:：][ *]*)?", re.M
)
_XML_CALL = re.compile(r"<function=([\w.-]+)>(.*?)(?:</function>|\Z)", re.S)
_XML_ARGUMENT = re.compile(r"<parameter=([\w.-]+)>\n?(.*?)\n?</parameter>", re.S)
_TAGGED = re.compile(r"<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>")
_OPENS = re.compile(r"[{\[]")
_MOST_TRIES = 50


def lowered(request: Request) -> Request:
    """The same request in plain messages."""
    messages: list[ChatMessage] = []
    for message in request.messages:
        if message.role == "tool":
            messages.append(ChatMessage("user", f"Observation:\n{message.content}"))
        elif message.calls:
            calls = [
                {
                    "name": c.name,
                    "arguments": json.loads(c.arguments) if is_whole(c.arguments) else c.arguments,
                }
                for c in message.calls
            ]
            written = f"{message.content}\n<tool_call>{json.dumps(calls, ensure_ascii=False)}</tool_call>"
            messages.append(ChatMessage("assistant", written.strip()))
        else:
            messages.append(message)
    if request.tools and request.may_call:
        listed = "\n".join(
            f"- {t.name}: {t.description} Arguments: {json.dumps(t.parameters, ensure_ascii=False)}"
            for t in request.tools
        )
        at = int(messages[0].role == "system")
        messages.insert(at, ChatMessage("system", _INSTRUCTIONS.format(tools=listed)))
    return replace(request, messages=messages, tools=())


def alternating(messages: Sequence[ChatMessage], *, system_role: bool) -> list[ChatMessage]:
    """Many templates take one system message, first, and then turns that alternate from the user's."""
    merged: list[ChatMessage] = []
    for message in messages:
        if message.role == "system" and not system_role:
            message = replace(message, role="user")
        if merged and merged[-1].role == message.role != "tool":
            message = replace(message, content=f"{merged.pop().content}\n\n{message.content}")
        merged.append(message)
    return merged


def calls_in(text: str, names: Collection[str]) -> list[ToolCall]:
    """Untagged JSON counts only if it names a tool, because it may be the answer."""
    # A model that does not stop goes on to invent the result.
    text = re.split(r"\n[ *]*Observation[ *]*[:：]", text)[0]
    if found := _XML_CALL.findall(text):
        return [ToolCall("", name, _xml_arguments(inner)) for name, inner in found]
    actions = [m for m in _ACTION.finditer(text) if m[1] in names or "Action Input" in m[0]]
    if actions:
        return [ToolCall("", m[1], arguments_text(next(values_in(text[m.end() :]), ""))) for m in actions]
    tagged = _TAGGED.search(text)
    calls = []
    for value in values_in(text):
        for item in value if isinstance(value, list) else [value]:
            if (call := _call(item)) and (tagged or call.name in names):
                calls.append(call)
    if tagged and not calls and not re.match(r"\s*\[\s*\]", text[tagged.end() :]):
        named = re.search(r'"name"\s*:\s*"([\w.-]+)"', text)
        return [ToolCall("", named[1] if named else "unreadable", text[tagged.end() :].strip())]
    return calls


def values_in(text: str) -> Iterator[Any]:
    """Each JSON object or list in the text, whatever stands around it."""
    at = 0
    for _ in range(_MOST_TRIES):
        if not (opening := _OPENS.search(text, at)):
            return
        try:
            value, at = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            at = opening.end()
        else:
            yield value


def parse_arguments(text: str) -> dict[str, Any] | None:
    """Forgives fences, double encoding, trailing commas and Python's quotes. None if that is not enough."""
    text = text.strip().strip("`").removeprefix("json").strip()
    if text in ("", "null"):
        return {}
    for parse in (json.JSONDecoder(strict=False).decode, ast.literal_eval):
        try:
            value = parse(text)
            if isinstance(value, str) and value.lstrip().startswith("{"):
                value = json.loads(value)
            return dict(json.loads(json.dumps(value, allow_nan=False))) if isinstance(value, dict) else None
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None


def _call(item: Any) -> ToolCall | None:
    if not isinstance(item, dict):
        return None
    item = item["function"] if isinstance(item.get("function"), dict) else item
    name = item.get("name") or item.get("tool") or item.get("action")
    keys = [key for key in ("arguments", "parameters", "args", "action_input", "input") if key in item]
    if not isinstance(name, str) or not (keys or len(item) == 1):
        return None
    return ToolCall("", name, arguments_text(item[keys[0]]) if keys else "")


def _xml_arguments(inner: str) -> str:
    pairs = _XML_ARGUMENT.findall(inner)
    values = {key: next(values_in(value), value) if value[:1] in "[{" else value for key, value in pairs}
    return arguments_text(values) if pairs else inner.strip()
