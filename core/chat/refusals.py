"""What a chat server says when it will not answer, and the error that the user sees for it."""

import re

from wellread.core.chat.text_protocol import values_in
from wellread.core.errors import ChatModelDownError, ChatModelError, WindowError

_SHOWN_CHARACTERS = 300
_OVERFLOW = re.compile(
    r"context.{0,3}(length|window|size|limit)|too many (input )?tokens|(prompt|input|request) (is )?too l[oa]"
    r"|maximum (model|prompt|input) length|range of input length|input token count|reduce the length"
    r"|exceeds? .{0,30}token|token limit|n_ctx|上下文|超[出过].{0,8}长度"
)
_STATED_WINDOW = re.compile(
    r"(?:maximum (?:context|model) length (?:is|of)"
    r"|context (?:size|window|length) (?:of |is |\()|n_ctx\W+)\s*(\d{3,})"
)


class RefusedError(Exception):
    """A status of 0 stands for a connection that failed, or a reply that broke off.

    `pause` is the least time to wait before trying again.
    """

    def __init__(self, status: int, text: str, pause: float = 0) -> None:
        self.status, self.text, self.pause = status, text, pause

    @property
    def is_overflow(self) -> bool:
        """Servers share no code for it."""
        return self.status == 413 or (self.status != 429 and bool(_OVERFLOW.search(self.text.lower())))

    @property
    def stated_window(self) -> int | None:
        return int(match[1]) if (match := _STATED_WINDOW.search(self.text.lower())) else None

    def explained(self, label: str, key: str) -> ChatModelError:
        """`label` names the model. The `key` is left out of what the server said."""
        kind, what = self._meaning()
        said = next(values_in(self.text), None)
        text = str(said.get("message", self.text) if isinstance(said, dict) else self.text)
        if key:
            # Only as a whole word: local servers are given keys such as "x".
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(key)}(?![A-Za-z0-9])", "…", text)
        status = f"HTTP {self.status}: " if self.status else ""
        return kind(f"{label} {what} ({status}{' '.join(text.split())[:_SHOWN_CHARACTERS]})")

    def _meaning(self) -> tuple[type[ChatModelError], str]:
        if self.is_overflow:
            return WindowError, "found the prompt too long"
        if self.status in (401, 403):
            return ChatModelError, "refused the key: check OPENAI_API_KEY"
        if self.status in (404, 405):
            return ChatModelError, "was not found: check WELLREAD_MODEL and OPENAI_BASE_URL"
        if self.status in (0, 402, 408, 409, 429) or self.status >= 500:
            return ChatModelDownError, "is not available"
        return ChatModelError, "refused the request"
