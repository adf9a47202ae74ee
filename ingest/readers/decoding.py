"""Bytes to text."""

import re
from collections.abc import Sequence

import chardet

from wellread.core.errors import UnreadableError

# With every encoding allowed, the £ in a short English file comes out as some other alphabet's letter.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("gb18030", "big5", "shift_jis", "cp932", "euc-jp", "iso-2022-jp", "euc-kr", "cp949"),
    *("cp1252", "cp1251", "cp1253", "koi8-r"),
)
# Terminal colour codes are no part of a log's words, and make it look binary.
_COLOURS = re.compile(rb"\x1b\[[0-9;]*[mK]")
# A phrase repeated is no more evidence, and chardet rules out CJK where a long text has few distinct bytes.
_REPEATS = re.compile(rb"((?:[\x81-\xfe][\x40-\xfe]){1,8}?)\1{3,}")
_SHORT_FILE_BYTES = 1024


def decode(data: bytes, encodings: Sequence[str] = _ENCODINGS) -> str:
    """The text, with `\\n` for every kind of line end."""
    data = _COLOURS.sub(b"", data)
    # All of it, since the first non-ASCII character may be on the last line.
    evidence = _REPEATS.sub(rb"\1", data) if len(data) <= _SHORT_FILE_BYTES else data
    encoding = chardet.detect(
        evidence, max_bytes=len(evidence) + 1, prefer_superset=True, include_encodings=encodings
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
