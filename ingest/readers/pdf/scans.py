"""Tells the pages that only OCR can read, and reads them."""

import re

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from wellread.ingest.readers import ocr
from wellread.ingest.readers.pdf.lines import Line

# Scanners and archives stamp a line of real text onto a picture of a page.
_LONGEST_STAMP = 100
# What a font with no map to Unicode comes out as.
_UNMAPPED = re.compile("[\ue000-\uf8ff\ufffd\x80-\x9f]")
# Letters drawn as shapes, where a blank page or a plain frame has a handful.
_FEWEST_OUTLINES = 100


def is_garbled(lines: list[Line]) -> bool:
    sample = "".join([line.text for line in lines[:: len(lines) // 4 + 1]])
    return not sample.isascii() and len(_UNMAPPED.findall(sample)) > max(10, len(sample) / 2)


def is_scan(page: pdfium.PdfPage, lines: list[Line]) -> bool:
    if len(lines) > 3 or sum(len(line.text) for line in lines) > _LONGEST_STAMP:
        return False
    width, height = page.get_size()
    covered = outlines = 0.0
    for item in page.get_objects(max_depth=3):
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            holder = item
            while holder.container is not None:
                holder = holder.container
            left, bottom, right, top = holder.get_bounds()
            covered += (right - left) * (top - bottom)
        elif item.type == raw.FPDF_PAGEOBJ_PATH:
            outlines += 1
    if lines:
        return bool(covered > 0.5 * width * height)
    return bool(covered > 0.02 * width * height) or outlines >= _FEWEST_OUTLINES


def recognise(page: pdfium.PdfPage) -> list[Line]:
    scale = ocr.LONGEST_SIDE / max(page.get_size())
    return ocr.recognise(page.render(scale=scale, may_draw_forms=False).to_pil(), scale)
