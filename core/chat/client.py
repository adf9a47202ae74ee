"""Calls to the chat model's server."""

import json
import secrets
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from wellread.core.chat import completions, responses, text_protocol
from wellread.core.chat.arrival import Arrival
from wellread.core.chat.dialect import Dialect, host_of, is_overflow, stated_window, window_of
from wellread.core.chat.messages import ChatMessage, Completion, Json, Request, ToolSpec, Usage, size_of
from wellread.core.chat.sieve import Sieve
from wellread.core.errors import ChatModelDownError, ChatModelError, WindowError
from wellread.core.settings import Settings

if TYPE_CHECKING:
    import httpx2
    import openai

_PAUSES = (0.2, 0.8)
_LONGEST_PAUSE = 10
_CONNECT_SECONDS = 5
# For servers that ignore the limit on a reply's length, or refuse to be given one.
_MOST_CHARACTERS = 200_000
_SHOWN_CHARACTERS = 300


class _RefusedError(Exception):
    """A status of 0 stands for a connection that failed, or a reply that broke off."""

    def __init__(self, status: int, text: str, pause: float = 0) -> None:
        self.status, self.text, self.pause = status, text, pause


class ChatModel:
    """One model on an OpenAI-compatible server. Safe to share between threads."""

    def __init__(self, settings: Settings, name: str) -> None:
        self.name = name
        self.window = window_of(settings)
        self.dialect = Dialect.of(settings)
        self._settings = settings
        address = urlsplit(settings.openai_base_url).netloc.rpartition("@")[2] or host_of(settings)
        self._label = f"the chat model {name} at {address}"

    def complete(self, messages: Sequence[ChatMessage], tools: Sequence[ToolSpec] = ()) -> Completion:
        *_, last = self.stream(Request(messages, tools))
        assert isinstance(last, Completion)
        return last

    def stream(
        self,
        request: Request,
        *,
        deadline: float | None = None,
        sent: Callable[[Json], object] = id,
        enough: Callable[[], bool] = bool,
    ) -> Generator[str | Completion, None, None]:
        """Prose as it arrives, then the whole. Closing the generator closes the connection.

        A piece is empty while the model reasons or writes a call. `deadline` is by `time.monotonic`.
        `sent` is given each request as it goes out. Once `enough` is true, the reply counts as cut there.
        """
        pauses, dialect, spoke = list(_PAUSES), self.dialect, False
        while True:
            body = self.body(request, dialect)
            sent(body)
            try:
                with closing(self._attempt(request, dialect, body, deadline, enough)) as items:
                    for item in items:
                        spoke = spoke or bool(item)
                        yield item
                return
            except _RefusedError as refusal:
                if refusal.status == 413 or (refusal.status != 429 and is_overflow(refusal.text)):
                    self.window = min(self.window, stated_window(refusal.text) or self.window)
                    if not spoke:
                        raise WindowError(self._describe("found the prompt too long", refusal)) from None
                understood = refusal.status in (400, 404, 422, 500, 501) and not spoke
                if understood and (other := dialect.after_refusal(self._settings, refusal.text, body)):
                    dialect = self.dialect = other
                    continue
                error = self._error(refusal)
                if spoke or not pauses or not isinstance(error, ChatModelDownError):
                    raise error from None
                pause = max(pauses.pop(0), refusal.pause)
                if pause > min(_LONGEST_PAUSE, self._seconds_left(deadline)):
                    raise error from None
                time.sleep(pause)

    def body(self, request: Request, dialect: Dialect | None = None) -> Json:
        """Exactly what would be sent."""
        dialect = dialect or self.dialect
        if dialect.text_tools:
            request = text_protocol.lowered(request)
        elif not request.may_call:
            # Not `tool_choice`, which Ollama ignores.
            request = replace(request, tools=())
        messages = text_protocol.alternating(request.messages, system_role=dialect.system_role)
        wire = responses.body if dialect.api == "responses" else completions.body
        body = {"model": self.name, **wire(replace(request, messages=messages), dialect)}
        return body | {"stream": dialect.streams} | ({"temperature": 0} if dialect.temperature else {})

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        address = self._settings.openai_base_url
        if address and not address.startswith(("http://", "https://")):
            raise ChatModelError("OPENAI_BASE_URL must start with http:// or https://")
        if not self._settings.openai_api_key.isascii():
            raise ChatModelError("OPENAI_API_KEY holds a character that no key has")
        return openai.OpenAI(
            base_url=address or "https://api.openai.com/v1",
            api_key=self._settings.openai_api_key or "none",
            max_retries=0,
        )

    def _attempt(
        self,
        request: Request,
        dialect: Dialect,
        body: Json,
        deadline: float | None,
        enough: Callable[[], bool],
    ) -> Generator[str | Completion, None, None]:
        reader = responses.Reader() if dialect.api == "responses" else completions.Reader()
        arrival = reader.arrival
        sieve = Sieve({tool.name for tool in request.tools}, thinking=dialect.thinks_first)
        path = responses.PATH if dialect.api == "responses" else completions.PATH
        with closing(self._chunks(path, body, deadline)) as chunks:
            for chunk in chunks:
                seen = len(arrival.text)
                if chunk is None:
                    arrival.finished = True
                    continue
                try:
                    reader.read(chunk)
                except ChatModelDownError as error:
                    raise _RefusedError(0, str(error)) from None
                except (TypeError, AttributeError, LookupError, ValueError):
                    raise ChatModelDownError(f"{self._label} sent a reply that cannot be read") from None
                yield sieve.feed(arrival.text[seen:])
                if len(arrival.text) > _MOST_CHARACTERS or enough():
                    arrival.finished = arrival.cut = True
                    break
        if not arrival.finished:
            raise _RefusedError(0, "it stopped before the end of its reply")
        last, written = sieve.finish()
        yield last
        if sieve.restarted:
            self.dialect = replace(self.dialect, thinks_first=True)
        calls, taken = [], {call.id for message in request.messages for call in message.calls} | {""}
        for call in arrival.calls or written:
            # Nine letters and digits, which is all that Mistral takes.
            calls.append(replace(call, id=secrets.token_hex(5)[:9]) if call.id in taken else call)
            taken.add(call.id)
        message = ChatMessage("assistant", sieve.prose.rstrip(), tuple(calls), extra=arrival.extra)
        yield Completion(message, self._usage(request, arrival), arrival.cut)

    def _chunks(self, path: str, body: Json, deadline: float | None) -> Generator[Json | None, None, None]:
        """The reply's JSON values. None is the stream's own mark of its end.

        They are read here because the SDK hides that mark, and takes an HTML page for an empty stream.
        """
        import httpx2
        import openai

        seconds = min(self._settings.model_timeout or float("inf"), self._seconds_left(deadline), 86_400)
        timeout = openai.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        try:
            stream = self._client.post(
                path,
                body=json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace")),
                cast_to=object,
                options={"timeout": timeout},
                stream=True,
                stream_cls=openai.Stream[object],
            )
            with closing(stream.response) as response:
                for text in _payloads(response):
                    self._seconds_left(deadline)
                    if text:
                        yield None if text == b"[DONE]" else self._parsed(text)
        except openai.APIStatusError as error:
            pause = error.response.headers.get("retry-after", "")
            said = (
                json.dumps(error.body, ensure_ascii=False) if isinstance(error.body, dict) else error.message
            )
            raise _RefusedError(error.status_code, said, int(pause) if pause.isdecimal() else 0) from None
        except (openai.APITimeoutError, httpx2.TimeoutException):
            raise ChatModelDownError(f"{self._label} did not answer in time") from None
        except (openai.APIError, httpx2.HTTPError) as error:
            raise _RefusedError(0, str(error.__cause__ or error)) from None

    def _parsed(self, text: bytes) -> Json:
        try:
            value = json.loads(text.decode(errors="replace"))
        except ValueError:
            value = None
        if not isinstance(value, dict):
            what = "a web page" if text.startswith(b"<") else "something that is not a reply"
            raise ChatModelDownError(
                f"{self._label} sent {what}: check OPENAI_BASE_URL, which often ends in /v1"
            )
        if value.get("error"):
            raise _RefusedError(500, json.dumps(value["error"], ensure_ascii=False))
        return value

    def _seconds_left(self, deadline: float | None) -> float:
        left = float("inf") if deadline is None else deadline - time.monotonic()
        if left <= 0:
            raise ChatModelDownError(f"{self._label} did not answer in time")
        return left

    def _usage(self, request: Request, arrival: Arrival) -> Usage:
        """Estimated where the server does not say, so that a budget still binds."""
        given = arrival.input_tokens or size_of(*request.messages, *request.tools)
        made = arrival.output_tokens or size_of(arrival.text, *(call.arguments for call in arrival.calls))
        cost = (given * self._settings.input_price + made * self._settings.output_price) / 1e6
        return Usage(1, given, made, cost)

    def _error(self, refusal: _RefusedError) -> ChatModelError:
        if refusal.status in (401, 403):
            return ChatModelError(self._describe("refused the key: check OPENAI_API_KEY", refusal))
        if refusal.status in (404, 405):
            advice = "was not found: check WELLREAD_MODEL and OPENAI_BASE_URL"
            return ChatModelError(self._describe(advice, refusal))
        if refusal.status in (0, 402, 408, 409, 429) or refusal.status >= 500:
            return ChatModelDownError(self._describe("is not available", refusal))
        return ChatModelError(self._describe("refused the request", refusal))

    def _describe(self, what: str, refusal: _RefusedError) -> str:
        said: Any = next(text_protocol.values_in(refusal.text), None)
        text = str(said.get("message", refusal.text) if isinstance(said, dict) else refusal.text)
        if key := self._settings.openai_api_key:
            text = text.replace(key, "…")
        status = f"HTTP {refusal.status}: " if refusal.status else ""
        return f"{self._label} {what} ({status}{' '.join(text.split())[:_SHOWN_CHARACTERS]})"


def _payloads(response: "httpx2.Response") -> Iterator[bytes]:
    """The data of each server-sent event, or the whole body from a server that did not stream."""
    rest, other, streamed = b"", [], False
    for piece in response.iter_bytes():
        *lines, rest = (rest + piece).split(b"\n")
        # Even a keep-alive is a moment to look at the clock.
        yield b""
        for line in lines:
            if line.startswith(b"data:"):
                streamed = True
                yield line[5:].strip()
            elif not streamed and not line.startswith((b":", b"event:")):
                other.append(line)
    if not rest.startswith(b"data:"):
        yield b"" if streamed else b"\n".join([*other, rest]).strip()
    elif rest.rstrip().endswith((b"}", b"[DONE]")):
        yield rest[5:].strip()
