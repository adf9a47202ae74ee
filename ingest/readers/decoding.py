"""Bytes to text."""

import re

import chardet

from wellread.core.errors import UnreadableError

# Terminal colour codes are no part of a log's words, and make it look binary.
_COLOURS = re.compile(rb"\x1b\[[0-9;]*[mK]")


def decode(data: bytes) -> str:
    """The text, with `\\n` for every kind of line end."""
    data = _COLOURS.sub(b"", data)
    # All of it, since the first non-ASCII character may be on the last line.
    encoding = chardet.detect(data, max_bytes=max(len(data), 1), prefer_superset=True)["encoding"]
    if encoding is None:
        raise UnreadableError("holds binary data, not text")
    return tidy(data.decode(encoding, errors="replace"))


def tidy(text: str) -> str:
    """Unify line ends, and drop byte-order marks, NULs and the end-of-file mark of DOS."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "").replace("\0", "").removesuffix("\x1a")
