"""A page's lines from pdfium. It asks about two or three characters a line, which is what keeps it fast."""

import ctypes
import math
import re
import struct
from bisect import bisect_left
from collections.abc import Callable
from itertools import pairwise

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from wellread.ingest.readers.pdf.lines import Line, Style, joined_fragments
from wellread.ingest.readers.pdf.order import in_columns, is_prose, top_down
from wellread.ingest.readers.pdf.words import mended

# Left, top, right, bottom.
Box = tuple[float, float, float, float]

_BOLD = re.compile(rb"bold|black|heavy|demi|-medi$|cmbx|sfbx|[-.]bd?$|simhei", re.IGNORECASE)
_ITALIC = re.compile(rb"italic|oblique|ital$|-it$|cmti", re.IGNORECASE)
_LONGEST_HEADING = 130
# Every so many lines, one is looked up to learn the body's style.
_SAMPLE_EVERY = 16
_unpack_box = struct.Struct("4f").unpack


def upright(box: Box, turns: int) -> Box:
    """A box in the page's own space as it lies after `turns` quarter turns clockwise."""
    left, top, right, bottom = box
    for _ in range(turns):
        left, top, right, bottom = bottom, -left, top, -right
    return left, top, right, bottom


class TextLayer:
    """Reads the pages of one document."""

    def __init__(self) -> None:
        self.turns = 0
        self._styles: dict[tuple[bytes, float], Style] = {}
        self._rect = raw.FS_RECTF()
        self._font_name = ctypes.create_string_buffer(256)
        self._handle: object = None

    def lines(self, page: pdfium.PdfPage) -> list[Line]:
        """The page's lines in reading order. Afterwards `turns` says how it was turned to read them."""
        text_page = page.get_textpage()
        self.turns = _turns(text_page)
        if text_page.count_chars() and page.get_rotation() != self.turns * 90:
            # pdfium orders text as the page is displayed, so display it with the text upright.
            text_page.close()
            page.set_rotation(self.turns * 90)
            text_page = page.get_textpage()
        try:
            return self._read(text_page)
        finally:
            text_page.close()

    def _read(self, text_page: pdfium.PdfTextPage) -> list[Line]:
        self._handle = text_page.raw
        text = text_page.get_text_range()
        index_of = _indexer(text, text_page)
        spans, start = [], 0
        for whole in text.split("\r\n"):
            if bare := whole.strip():
                spans.append((bare, start + whole.index(bare[0])))
            start += len(whole) + 2
        if self._interleaves(spans, index_of):
            pieces = [piece for span in spans for piece in self._pieces(*span, index_of)]
            return joined_fragments(in_columns(top_down(self._lines(pieces, index_of))))
        return top_down(joined_fragments(self._lines(spans, index_of)))

    def _lines(self, spans: list[tuple[str, int]], index_of: Callable[[int], int]) -> list[Line]:
        lines: list[Line] = []
        box, style = self._box, None
        for number, (source, start) in enumerate(spans):
            if not (text := mended(source)):
                continue
            first, last = index_of(start), index_of(start + len(source) - 1)
            left, top, _, first_bottom = box(first)
            _, last_top, right, bottom = box(last)
            height, last_height = top - first_bottom, last_top - bottom
            if last_height > height * 1.3:
                # It starts with a footnote mark.
                height = last_height
            # A line that starts in lower case can only go on with a heading, not start one.
            goes_on = style is not None and (style.bold or style.italic or height > 14)
            style = None
            if not number % _SAMPLE_EVERY or (
                len(text) < _LONGEST_HEADING and (goes_on or not text[0].islower())
            ):
                style = self._style(first, height)
                # Emphasis that ends before the line does is a lead-in, not a heading.
                if (style.bold or style.italic) and last_height > height * 0.8:
                    ending = self._style(last, last_height)
                    style = Style(style.size, style.bold and ending.bold, style.italic and ending.italic)
            lines.append(Line(text, left, top, right, bottom, max(height, 1), style))
        return lines

    def _box(self, index: int) -> Box:
        raw.FPDFText_GetLooseCharBox(self._handle, index, self._rect)
        return upright(_unpack_box(self._rect), self.turns) if self.turns else _unpack_box(self._rect)

    def _style(self, index: int, height: float) -> Style:
        raw.FPDFText_GetFontInfo(self._handle, index, self._font_name, 256, None)
        key = (self._font_name.value, height // 0.25)
        style = self._styles.get(key)
        if style is None:
            matrix = raw.FS_MATRIX()
            raw.FPDFText_GetMatrix(self._handle, index, matrix)
            size = raw.FPDFText_GetFontSize(self._handle, index) * math.hypot(matrix.c, matrix.d)
            bold = bool(_BOLD.search(key[0])) or 600 <= raw.FPDFText_GetFontWeight(self._handle, index) <= 900
            style = self._styles[key] = Style(round(abs(size) * 2) / 2, bold, bool(_ITALIC.search(key[0])))
        return style

    def _interleaves(self, spans: list[tuple[str, int]], index_of: Callable[[int], int]) -> bool:
        """Whether columns were drawn row by row, so that pdfium took each row for one line."""
        long = [span for span in spans if len(span[0]) > 40 or (len(span[0]) > 20 and span[0][0] > "\u2e80")]
        for text, start in long[len(long) // 4 :: len(long) // 3 + 1][:2] if len(long) > 3 else ():
            middle = len(text) // 4
            prose = is_prose(text[:-middle]) and is_prose(text[middle:])
            # Two or three columns leave one or two wide gaps. More are a table's.
            if prose and 1 < len(self._pieces(text[middle:-middle], start + middle, index_of)) <= 3:
                return True
        return False

    def _pieces(self, text: str, start: int, index_of: Callable[[int], int]) -> list[tuple[str, int]]:
        """A line cut at every gap that is wider than its text is high."""
        words = [word.span() for word in re.finditer(r"\S+", text)]
        cuts = [0]
        for (_, end), (following, _) in pairwise(words):
            _, top, right, bottom = self._box(index_of(start + end - 1))
            if self._box(index_of(start + following))[0] - right > top - bottom:
                cuts.append(following)
        return [(text[begin:end].rstrip(), start + begin) for begin, end in pairwise((*cuts, len(text)))]


def _turns(text_page: pdfium.PdfTextPage) -> int:
    """The quarter turns that make most of the text upright."""
    count, matrix, votes = text_page.count_chars(), raw.FS_MATRIX(), []
    for index in range(count // 10, count, count // 5 + 1):
        # The spaces and line breaks that pdfium adds have no direction.
        while index < count - 1 and raw.FPDFText_IsGenerated(text_page.raw, index):
            index += 1
        raw.FPDFText_GetMatrix(text_page.raw, index, matrix)
        votes.append(round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4)
    return max(range(4), key=votes.count)


def _indexer(text: str, text_page: pdfium.PdfTextPage) -> Callable[[int], int]:
    """Maps a position in the text to pdfium's character index. They differ only around odd characters."""
    if len(text) == text_page.count_chars():
        return int
    wide = [found.start() for found in re.finditer("[\U00010000-\U0010ffff]", text)]
    return lambda at: int(raw.FPDFText_GetCharIndexFromTextIndex(text_page.raw, at + bisect_left(wide, at)))
