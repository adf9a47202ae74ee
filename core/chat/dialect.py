"""What one server accepts. It starts from the address, and learns the rest from what is refused."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import SplitResult, urlsplit

from wellread.core.settings import Settings

# Ollama's smallest default. It drops the rest of a longer prompt without a word.
_UNKNOWN_WINDOW = 4096
# Every current model of these services has at least this.
_HOSTED_WINDOW = 32_768
_HOSTED = re.compile(
    r"(^|\.)(openai\.com|openai\.azure\.com|deepseek\.com|aliyuncs\.com|googleapis\.com|anthropic\.com"
    r"|openrouter\.ai|mistral\.ai)$"
)


@dataclass(frozen=True, slots=True)
class Dialect:
    """`limit` is the name under which the server takes a limit on the reply's length, if any."""

    api: Literal["chat", "responses"] = "chat"
    text_tools: bool = False
    temperature: bool = True
    limit: str = "max_tokens"
    streams: bool = True
    stream_usage: bool = True
    json: Literal["json_schema", "json_object", ""] = "json_schema"
    system_role: bool = True

    @classmethod
    def of(cls, settings: Settings) -> "Dialect":
        openai = address_of(settings).hostname == "api.openai.com"
        responses = settings.model_api == "responses" or (openai and settings.model_api == "auto")
        return cls(
            "responses" if responses else "chat",
            text_tools=settings.tool_calls == "text",
            limit="max_completion_tokens" if openai else "max_tokens",
        )

    def after_refusal(self, settings: Settings, refusal: str, sent: dict[str, object]) -> "Dialect | None":
        """Something else to try, if the refusal names a part of the request."""
        text = refusal.lower()
        if (
            self.api == "chat"
            and settings.model_api == "auto"
            and re.search(r"/responses|responses api", text)
        ):
            return replace(self, api="responses")
        if "temperature" in text and "temperature" in sent:
            return replace(self, temperature=False)
        if "stream_options" in text and "stream_options" in sent:
            return replace(self, stream_usage=False)
        if self.limit and re.search(r"max_(completion_|output_)?tokens", text):
            renamed = self.limit == "max_tokens" and "max_completion_tokens" in text
            return replace(self, limit="max_completion_tokens" if renamed else "")
        if sent.keys() & {"response_format", "text"} and (
            re.search(r"format|json_schema|json_object", text) or blames_schema(text)
        ):
            return replace(self, json="json_object" if self.json == "json_schema" else "")
        if self.system_role and re.search(r"system.{0,30}not (supported|enabled)|roles must alternate", text):
            return replace(self, system_role=False)
        if "tools" in sent and settings.tool_calls == "auto" and _refuses_tools(text):
            return replace(self, text_tools=True)
        if self.streams and re.search(r"\bstream(ing)?\b", text) and re.search("support|verif", text):
            return replace(self, streams=False)
        return None


def address_of(settings: Settings) -> SplitResult:
    """Empty if the setting is no web address. Only a call fails on that, and not what needs no model."""
    with suppress(ValueError):
        parts = urlsplit(given := settings.openai_base_url or "https://api.openai.com/v1")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and given.isprintable():
            return parts
    return urlsplit("")


def window_of(settings: Settings) -> int:
    return settings.context_tokens or (
        _HOSTED_WINDOW if _HOSTED.search(address_of(settings).hostname or "") else _UNKNOWN_WINDOW
    )


def blames_schema(refusal: str) -> bool:
    """Whether the server takes schemas, and objects to this one."""
    return bool(re.search(r"invalid (json )?schema|schema (is invalid|conversion)|grammar", refusal.lower()))


def _refuses_tools(text: str) -> bool:
    return bool(
        re.search(r"\btool|function.?call", text)
        and re.search(r"support|requires|enable|unknown|unrecognized|not (allowed|permitted|available)", text)
    )
