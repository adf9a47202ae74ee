"""Signs of life from a reader, so that whoever runs it can tell a slow file from a hung one."""

from collections.abc import Callable

_callback: Callable[[], object] | None = None


def set_callback(callback: Callable[[], object] | None) -> None:
    """Have `callback` called after each page, sheet or member. It must be cheap. None turns it off."""
    global _callback
    _callback = callback


def beat() -> None:
    if _callback is not None:
        _callback()
