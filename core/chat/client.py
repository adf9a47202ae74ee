"""Calls to the chat model's server."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wellread.core.chat.messages import ChatMessage, Completion, ToolCall, ToolSpec, Usage
from wellread.core.errors import ChatModelDownError, ChatModelError
from wellread.core.settings import Settings

if TYPE_CHECKING:
    import openai


class ChatModel:
    """One model on an OpenAI-compatible server. Safe to share between threads."""

    def __init__(self, settings: Settings, name: str) -> None:
        self.name = name
        self._settings = settings

    def complete(self, messages: Sequence[ChatMessage], tools: Sequence[ToolSpec] = ()) -> Completion:
        return next(item for item in self.stream(messages, tools) if isinstance(item, Completion))

    def stream(
        self, messages: Sequence[ChatMessage], tools: Sequence[ToolSpec] = ()
    ) -> Iterator[str | Completion]:
        """Pieces of text as they arrive, then the whole."""
        import openai

        try:
            yield from self._stream(messages, tools)
        except openai.APIError as error:
            status = getattr(error, "status_code", 500)
            kind = ChatModelDownError if status >= 500 or status in (408, 429) else ChatModelError
            raise kind(f"the chat model {self.name} at {self._client.base_url} failed: {error}") from error

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        return openai.OpenAI(
            base_url=self._settings.openai_base_url or None,
            api_key=self._settings.openai_api_key or "none",
            timeout=openai.Timeout(self._settings.model_timeout, connect=5),
            max_retries=1,
        )

    def _stream(
        self, messages: Sequence[ChatMessage], tools: Sequence[ToolSpec]
    ) -> Iterator[str | Completion]:
        request: dict[str, Any] = {"model": self.name, "messages": [_wire(message) for message in messages]}
        if tools:
            request["tools"] = [
                {
                    "type": "function",
                    "function": {"name": t.name, "description": t.description, "parameters": t.parameters},
                }
                for t in tools
            ]
        text, usage, finished = "", Usage(1), False
        calls: dict[int, ToolCall] = {}
        with self._client.chat.completions.create(
            **request, stream=True, stream_options={"include_usage": True}
        ) as chunks:
            for chunk in chunks:
                if chunk.usage:
                    usage = Usage(1, chunk.usage.prompt_tokens, chunk.usage.completion_tokens)
                for choice in chunk.choices:
                    finished = finished or choice.finish_reason is not None
                    if choice.delta.content:
                        text += choice.delta.content
                        yield choice.delta.content
                    for part in choice.delta.tool_calls or ():
                        call = calls.get(part.index, ToolCall(part.id or f"call_{len(calls)}", "", ""))
                        name, arguments = part.function.name or "", part.function.arguments or ""
                        calls[part.index] = ToolCall(call.id, call.name or name, call.arguments + arguments)
        if not finished:
            raise ChatModelDownError(f"the chat model {self.name} stopped before the end of its reply")
        yield Completion(ChatMessage("assistant", text, tuple(calls.values())), usage)


def _wire(message: ChatMessage) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.calls:
        wire["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
    if message.call_id:
        wire["tool_call_id"] = message.call_id
    return wire
