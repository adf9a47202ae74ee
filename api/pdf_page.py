"""A program that draws one page of a PDF and finds a quote on it.

It reads a line of JSON and then the file from standard input, and writes the fields of a `Picture`.
"""

import base64
import io
import json
import sys
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

import pypdfium2

_LONGEST_SIDE = 2000
# Shorter runs of letters match by chance.
_SHORTEST_RUN = 12
_MOST_COMPARED = 20_000


def draw(data: bytes, number: int, quote: str) -> dict[str, object]:
    pdf = pypdfium2.PdfDocument(data)
    pdf.init_forms()
    page = pdf[number - 1]
    bitmap = page.render(scale=_LONGEST_SIDE / max(page.get_size()))
    png = io.BytesIO()
    bitmap.to_pil().save(png, "PNG", compress_level=3)
    to_pixels = bitmap.get_posconv(page).to_bitmap
    marks = []
    for left, bottom, right, top in _boxes(page.get_textpage(), quote):
        xs, ys = zip(to_pixels(left, bottom), to_pixels(right, top), strict=True)
        x, y = min(xs) / bitmap.width, min(ys) / bitmap.height
        marks.append([x, y, max(xs) / bitmap.width - x, max(ys) / bitmap.height - y])
    image = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return {"image": image, "pages": len(pdf), "marks": marks}


def _letters(text: str) -> str:
    """What stays the same when lines, hyphens, ligatures and table cells are mended."""
    return "".join(c for c in unicodedata.normalize("NFKC", text).casefold() if c.isalnum())


def _boxes(text: Any, quote: str) -> Iterator[tuple[float, float, float, float]]:
    codes = [pypdfium2.raw.FPDFText_GetUnicode(text, at) for at in range(text.count_chars())]
    placed = [(c, at) for at, code in enumerate(codes) if code <= sys.maxunicode for c in _letters(chr(code))]
    for start, size in _runs("".join(c for c, _ in placed), quote):
        first, last = placed[start][1], placed[start + size - 1][1]
        # `get_rect` reads the rectangles that were counted last.
        yield from map(text.get_rect, range(text.count_rects(first, last - first + 1)))


def _runs(page: str, quote: str) -> Iterator[tuple[int, int]]:
    whole = _letters(quote)
    for part in [whole] if whole in page else map(_letters, quote.splitlines()):
        if part and part in page:
            yield page.index(part), len(part)
        elif len(page) < _MOST_COMPARED:
            blocks = SequenceMatcher(None, page, part, autojunk=False).get_matching_blocks()
            yield from ((start, size) for start, _, size in blocks if size >= _SHORTEST_RUN)


if __name__ == "__main__":
    order = json.loads(sys.stdin.buffer.readline())
    json.dump(draw(sys.stdin.buffer.read(), **order), sys.stdout)
