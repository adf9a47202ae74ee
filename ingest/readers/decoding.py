"""Bytes to text."""

import re
from collections.abc import Sequence

import chardet

from wellread.core.errors import UnreadableError

# Terminal colour codes are no part of a log's words, and make it look binary.
COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")
_COLOUR_BYTES = re.compile(COLOURS.pattern.encode())
# A phrase repeated is no more evidence, and chardet rules out CJK where a long text has few distinct bytes.
_REPEATS = re.compile(rb"((?:[\x81-\xfe][\x40-\xfe]){1,8}?)\1{3,}")
_SHORT_FILE_BYTES = 1024


def decode(data: bytes, encodings: Sequence[str] | None = None) -> str:
    """The text, with `\\n` for every kind of line end. Without `encodings`, any still in use will do."""
    data = _COLOUR_BYTES.sub(b"", data)
    encoding = chardet.detect(
        _REPEATS.sub(rb"\1", data) if len(data) <= _SHORT_FILE_BYTES else data,
        # All of it, since the first non-ASCII character may be on the last line.
        max_bytes=len(data) + 1,
        prefer_superset=True,
        encoding_era=chardet.EncodingEra.ALL if encodings else chardet.EncodingEra.MODERN_WEB,
        include_encodings=encodings,
    )["encoding"]
    if encoding is None:
        raise UnreadableError("holds binary data, not text")
    return tidy(data.decode(encoding, errors="replace"))


def tidy(text: str) -> str:
    """Unify line ends, and drop byte-order marks, NULs and the end-of-file mark of DOS."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "").replace("\0", "").removesuffix("\x1a")


def well_formed(text: str) -> str:
    """Text made from escapes, with surrogate pairs joined. Lone halves, which no database takes, go."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace").replace("\0", "")


def one_line(text: str) -> str:
    return " ".join(text.split())
