"""Bytes to text."""

import re
from collections.abc import Sequence

import chardet

from wellread.core.errors import UnreadableError

# Terminal colour codes are no part of a log's words, and make it look binary.
COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")
_COLOUR_BYTES = re.compile(COLOURS.pattern.encode())
# Long runs of ASCII would drown a little Chinese. Beside control bytes they count: UTF-16, or a binary file.
_ASCII_RUNS = re.compile(rb"(?<=[\t-\r -~]{3})[\t-\r -~]+(?=[\t-\r -~]{3})")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")
# Each further single-byte encoding claims some English files (£ becomes Ł or Ј), or damaged UTF-8.
ENCODINGS = tuple(
    """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be
    cp1252 cp1254 gb18030 big5hkscs cp932 euc_jis_2004 iso2022_jp_2 cp949""".split()
)


def decode(data: bytes, encodings: Sequence[str] = ENCODINGS) -> str:
    """The text, with `\\n` for every kind of line end."""
    data = _COLOUR_BYTES.sub(b"", data)
    encoding = chardet.detect(
        data if _CONTROL.search(data) else _ASCII_RUNS.sub(b"", data),
        # All of it, since the first non-ASCII character may be on the last line.
        max_bytes=len(data) + 1,
        prefer_superset=True,
        include_encodings=encodings,
        no_match_encoding="utf-8",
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
