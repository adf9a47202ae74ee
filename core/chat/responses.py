"""OpenAI's Responses protocol. Nothing is stored on the server, so each request carries everything."""

from wellread.core.chat.arrival import Arrival, arguments_text
from wellread.core.chat.dialect import Dialect
from wellread.core.chat.messages import ChatMessage, Json, Request, ToolCall
from wellread.core.errors import ChatModelDownError

PATH = "/responses"


def body(request: Request, dialect: Dialect) -> Json:
    wire: Json = {"input": [item for message in request.messages for item in _items(message)], "store": False}
    if not dialect.temperature:
        # Reasoning models are the ones that refuse a temperature.
        wire["include"] = ["reasoning.encrypted_content"]
    if request.tools:
        wire["tools"] = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
                "strict": False,
            }
            for tool in request.tools
        ]
    if request.most_tokens and dialect.limit:
        wire["max_output_tokens"] = request.most_tokens
    if request.schema is not None and dialect.json:
        wire["text"] = {"format": {"type": dialect.json}}
        if dialect.json == "json_schema":
            wire["text"]["format"] |= {"name": "answer", "schema": request.schema, "strict": False}
    return wire


def _items(message: ChatMessage) -> list[Json]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.call_id, "output": message.content}]
    items = list(message.extra.get("items", ()))
    if message.content:
        items.append({"role": message.role, "content": message.content})
    return items + [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments or "{}"}
        for call in message.calls
    ]


class Reader:
    """Takes the events of a stream, or one whole response."""

    def __init__(self) -> None:
        self.arrival = Arrival()
        self._output: list[Json] = []

    def read(self, event: Json) -> None:
        kind = event.get("type", "")
        if kind in ("response.output_text.delta", "response.refusal.delta"):
            self.arrival.text += event["delta"]
        elif kind == "response.output_item.done":
            self._output.append(event["item"])
        elif kind in ("error", "response.failed"):
            cause = event.get("response", {}).get("error") or event
            raise ChatModelDownError(f"it failed while replying: {cause.get('message')}")
        elif kind in ("response.completed", "response.incomplete") or "output" in event:
            self._finish(event.get("response", event))

    def _finish(self, response: Json) -> None:
        arrival, output = self.arrival, response.get("output") or self._output
        usage = response.get("usage") or {}
        arrival.input_tokens = int(usage.get("input_tokens") or 0)
        arrival.output_tokens = int(usage.get("output_tokens") or 0)
        arrival.finished, arrival.cut = True, response.get("status") == "incomplete"
        arrival.text = arrival.text or "".join(
            part.get("text", "") for item in output if item["type"] == "message" for part in item["content"]
        )
        arrival.calls = [
            ToolCall(item.get("call_id") or "", item["name"], arguments_text(item.get("arguments")))
            for item in output
            if item["type"] == "function_call"
        ]
        # Without its encrypted content, an item would refer to something that the server did not keep.
        if reasoning := [
            item for item in output if item["type"] == "reasoning" and item.get("encrypted_content")
        ]:
            arrival.extra["items"] = reasoning
