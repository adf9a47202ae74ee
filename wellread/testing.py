"""A scripted chat model for tests: a real HTTP server on loopback that speaks OpenAI's protocol."""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A reply that calls a tool. Text arguments are sent as they are."""

    name: str
    arguments: Json | str = field(default_factory=dict)


@dataclass(frozen=True)
class Failure:
    """A reply that is an HTTP error."""

    status: int
    message: str = "scripted failure"


Step = str | Call | list[Call] | Failure


class ScriptedModel:
    """Gives the scripted replies in order, then `otherwise(request)`. Keeps each request in `requests`."""

    def __init__(self, *script: Step, otherwise: Callable[[Json], Step] | None = None) -> None:
        self.script = deque(script)
        self.otherwise = otherwise or (lambda _: Failure(400, "the script has no more replies"))
        self.requests: list[Json] = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.settings: Json = {"model": "scripted", "openai_base_url": self.url}

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, request: Json) -> Step:
        self.requests.append(request)
        if fault := _fault(request["messages"]):
            return Failure(400, fault)
        return self.script.popleft() if self.script else self.otherwise(request)


def _fault(messages: list[Json]) -> str:
    """What a strict server would reject."""
    waiting: set[str] = set()
    for at, message in enumerate(messages):
        if message["role"] == "system" and at:
            return "only the first message may be a system message"
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                return "a tool result answers no call"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            return "a tool call has no result"
        else:
            waiting = {call["id"] for call in message.get("tool_calls", ())}
    return (
        "" if messages and messages[-1]["role"] in ("user", "tool") and not waiting else "nothing to reply to"
    )


class _Server(ThreadingHTTPServer):
    model: ScriptedModel
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        step = self.server.model.reply_to(request)
        self.send_response(step.status if isinstance(step, Failure) else 200)
        self.send_header(
            "Content-Type", "application/json" if isinstance(step, Failure) else "text/event-stream"
        )
        self.end_headers()
        if isinstance(step, Failure):
            self.wfile.write(json.dumps({"error": {"message": step.message}}).encode())
            return
        for chunk in _chunks(step, request, len(self.server.model.requests)):
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_: Any) -> None:
        pass


def _chunks(step: str | Call | list[Call], request: Json, serial: int) -> Iterator[Json]:
    deltas: list[Json] = []
    if isinstance(step, str):
        deltas = [{"content": step[at : at + 7]} for at in range(0, len(step), 7)]
    else:
        for index, call in enumerate([step] if isinstance(step, Call) else step):
            text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
            opening = {"id": f"call_{serial}_{index}", "function": {"name": call.name, "arguments": text[:5]}}
            rest = {"function": {"arguments": text[5:]}}
            deltas += [{"tool_calls": [{"index": index, **part}]} for part in (opening, rest)]
    for delta in deltas:
        yield {"choices": [{"index": 0, "delta": delta}]}
    yield {
        "choices": [
            {"index": 0, "delta": {}, "finish_reason": "stop" if isinstance(step, str) else "tool_calls"}
        ]
    }
    usage = {"prompt_tokens": len(json.dumps(request["messages"])) // 4, "completion_tokens": len(deltas)}
    yield {"choices": [], "usage": usage}
