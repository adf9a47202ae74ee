"""Breaking text into pieces of a bounded number of tokens, and packing small pieces together."""

import math
import re
import zlib
from collections.abc import Callable, Iterator, Sequence

from wellread.core.sentences import sentence_spans

Count = Callable[[str], int]

# No tokenizer averages more, and text this long is not worth counting whole.
_MOST_CHARACTERS_A_TOKEN = 24
_CLAUSE = re.compile(r"[^;,，；、\n]+[;,，；、\n]*|[;,，；、\n]+")
_WORD = re.compile(r"\S+")


def split(text: str, room: int, count: Count) -> list[tuple[str, int]]:
    """Pieces of similar size with their token counts, cut at the strongest boundaries that will do."""
    if len(text) <= room * _MOST_CHARACTERS_A_TOKEN and (size := count(text)) <= room:
        return [(text, size)]
    atoms = list(_atoms(text, 0, len(text), room, count, 0))
    left = sum(size for _, _, size in atoms)
    pieces: list[tuple[str, int]] = []
    at = 0
    while at < len(atoms):
        aim = left / math.ceil(max(left, 1) / room)
        start, end, used = atoms[at]
        at += 1
        while at < len(atoms) and used + atoms[at][2] <= room and used + atoms[at][2] / 2 <= aim:
            end, used, at = atoms[at][1], used + atoms[at][2], at + 1
        pieces.append((text[start:end].strip(), used))
        left -= used
    return [piece for piece in pieces if piece[0]]


def opening(text: str, room: int, count: Count) -> str:
    """As much of the text's start as fits."""
    if room <= 0:
        return ""
    text = text[: room * _MOST_CHARACTERS_A_TOKEN]
    while text and (size := count(text)) > room:
        text = text[: min(len(text) - 1, len(text) * room // size)]
        text = text.rpartition(" ")[0] or text
    return text


def pack(units: Sequence[tuple[str, int]], room: int, first_room: int) -> Iterator[range]:
    """Runs of units that fit together.

    A nearly full run also ends before any unit whose checksum marks it. Those units stay marked when text
    is added above them, so an edit moves few boundaries, and few passages need embedding again.
    """
    start, used, limit = 0, 0, first_room
    for at, (text, size) in enumerate(units):
        marked = used > 0.7 * limit and size and zlib.crc32(text.encode()) % (room // size + 1) == 0
        if at > start and (used + size > limit or marked):
            yield range(start, at)
            start, used, limit = at, 0, room
        used += size
    if units:
        yield range(start, len(units))


def _atoms(
    text: str, start: int, end: int, room: int, count: Count, level: int
) -> Iterator[tuple[int, int, int]]:
    if level == 0:
        spans = sentence_spans(text)
    elif level <= 2:
        spans = [match.span() for match in (_CLAUSE, _WORD)[level - 1].finditer(text, start, end)]
    else:
        step = max(1, min(room // 2, (end - start) // 2))
        spans = [(at, min(at + step, end)) for at in range(start, end, step)]
    for first, last in spans:
        size = count(text[first:last]) if last - first <= room * _MOST_CHARACTERS_A_TOKEN else room + 1
        if size <= room or last - first == 1:
            yield first, last, size
        else:
            yield from _atoms(text, first, last, room, count, level + 1)
