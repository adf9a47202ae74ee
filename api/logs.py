"""The server's log. An exception's message can quote a user, so only its type and its place are written."""

import json
import logging
import traceback
from datetime import UTC, datetime


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage().strip()
        stack = _stack(record.exc_info[1]) if record.exc_info else []
        if not self._as_json:
            return "\n  ".join([message, *stack])
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
        return json.dumps(entry | getattr(record, "details", {}) | ({"stack": stack} if stack else {}))


def log_for_a_server(*, as_json: bool) -> None:
    """Every library's warnings go to standard error in one format. In JSON, so does a line a request."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=as_json))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    own = logging.getLogger("wellread")
    own.handlers.clear()
    own.propagate = True
    logging.getLogger("wellread.requests").setLevel(logging.DEBUG if as_json else logging.INFO)


def _stack(error: BaseException | None) -> list[str]:
    """Each exception and its causes, the latest first, each with its innermost call first."""
    lines: list[str] = []
    seen: set[int] = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        frames = reversed(traceback.extract_tb(error.__traceback__))
        lines += [type(error).__name__, *(f"{at.filename}:{at.lineno} in {at.name}" for at in frames)]
        inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else None
        error = inner or error.__cause__ or error.__context__
    return lines
