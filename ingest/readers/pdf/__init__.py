"""PDF: pdfium's lines, laid out again as headings, paragraphs and tables."""

from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from wellread.core.errors import UnreadableError
from wellread.ingest.blocks import Block, Omission, Paragraph, Parsed
from wellread.ingest.readers import extras, heartbeat
from wellread.ingest.readers.metadata import clean_title
from wellread.ingest.readers.pdf import scans
from wellread.ingest.readers.pdf.annotations import typed_text
from wellread.ingest.readers.pdf.front_page import described
from wellread.ingest.readers.pdf.furniture import strip_furniture
from wellread.ingest.readers.pdf.headings import Bookmark
from wellread.ingest.readers.pdf.layout import body_style, lay_out
from wellread.ingest.readers.pdf.lines import Line
from wellread.ingest.readers.pdf.text_layer import TextLayer
from wellread.ingest.readers.pdf.words import mend_hyphens, mend_split_headings, mended
from wellread.ingest.readers.reading import PASSWORD_PROTECTED, Reading


@dataclass(slots=True)
class _Pages:
    lines: list[list[Line]] = field(default_factory=list)
    typed: list[Paragraph] = field(default_factory=list)
    # Page numbers.
    scanned: list[int] = field(default_factory=list)
    broken: list[int] = field(default_factory=list)


def read(data: bytes, reading: Reading) -> Parsed:
    pdf = _open(data, reading.passwords)
    if pdf is None:
        return _without_pdfium(data, reading)
    with closing(pdf):
        if pdf.get_formtype():
            pdf.init_forms()
        pages = _pages(pdf, reading)
        mend_hyphens(pages.lines)
        mend_split_headings(pages.lines)
        body = body_style(pages.lines)
        front = next((list(lines) for lines in pages.lines[:3] if lines), [])
        running_title = strip_furniture(pages.lines, body)
        blocks: list[Block] = [*lay_out(pages.lines, body, _outline(pdf)), *pages.typed]
        if pages.broken:
            recovered, pages.broken = _recovered(data, reading, pages.broken)
            blocks += recovered
        blocks.sort(key=lambda block: block.page or 0)
        if pages.broken and not blocks:
            raise UnreadableError("is damaged: none of its pages can be read")
        parsed = described(blocks, front, body, _properties(pdf), running_title)
        parsed = replace(parsed, omissions=_omissions(pages))
        attached = map(pdf.get_attachment, range(pdf.count_attachments()))
        return reading.with_members(
            parsed, [(it.get_name(), partial(_attachment, it, reading)) for it in attached]
        )


def _open(data: bytes, passwords: tuple[str, ...]) -> pdfium.PdfDocument | None:
    for password in (None, *passwords):
        try:
            return pdfium.PdfDocument(data, password=password)
        except pdfium.PdfiumError as error:
            if error.err_code != raw.FPDF_ERR_PASSWORD:
                return None
    raise UnreadableError(PASSWORD_PROTECTED)


def _without_pdfium(data: bytes, reading: Reading) -> Parsed:
    from wellread.ingest.readers.pdf import fallback

    blocks, unread = fallback.read_pages(data, reading.passwords)
    if not blocks:
        raise UnreadableError("is damaged: none of its pages can be read")
    return Parsed(blocks=tuple(blocks), omissions=_omissions(_Pages(broken=unread)))


def _recovered(data: bytes, reading: Reading, numbers: list[int]) -> tuple[list[Paragraph], list[int]]:
    from wellread.ingest.readers.pdf import fallback

    try:
        return fallback.read_pages(data, reading.passwords, numbers)
    except MemoryError:
        raise
    except Exception:
        return [], numbers


def _pages(pdf: pdfium.PdfDocument, reading: Reading) -> _Pages:
    pages, layer = _Pages(), TextLayer()
    for number in range(1, len(pdf) + 1):
        lines: list[Line] = []
        try:
            with closing(pdf[number - 1]) as page:
                lines = layer.lines(page)
                pages.typed += [Paragraph(text, number) for text in typed_text(pdf, page, lines, layer.turns)]
                garbled = scans.is_garbled(lines)
                if garbled or scans.is_scan(page, lines):
                    lines = [] if garbled else lines
                    if reading.ocr and extras.has_ocr():
                        lines = max(lines, scans.recognise(page), key=len)
                    else:
                        pages.scanned.append(number)
        except pdfium.PdfiumError:
            pages.broken.append(number)
        pages.lines.append(lines)
        heartbeat.beat()
    return pages


def _outline(pdf: pdfium.PdfDocument) -> dict[int, list[Bookmark]]:
    outline = defaultdict(list)
    with suppress(pdfium.PdfiumError, UnicodeError):
        for entry in pdf.get_toc():
            target = entry.get_dest()
            index = target.get_index() if target else None
            # Tools that merge or scan files fill the outline with file names and page numbers.
            if index is not None and (title := clean_title(mended(entry.get_title()))):
                mode, position = target.get_view()
                top = position[1] if mode == raw.PDFDEST_VIEW_XYZ and len(position) > 1 else None
                outline[index + 1].append(Bookmark(title, entry.level, top or None))
    return outline


def _properties(pdf: pdfium.PdfDocument) -> dict[str, str]:
    properties = {}
    for key in ("Title", "Author", "CreationDate", "Creator", "Producer"):
        with suppress(UnicodeError):
            properties[key] = mended(pdf.get_metadata_value(key))
    return properties


def _attachment(attachment: pdfium.PdfAttachment, reading: Reading) -> bytes:
    data = bytes(attachment.get_data())
    reading.unpack(len(data), 1)
    return data


def _omissions(pages: _Pages) -> tuple[Omission, ...]:
    reasons = []
    if pages.scanned:
        reasons.append(f"needs OCR for {_listed(pages.scanned)}: {extras.INSTALL_OCR}")
    if pages.broken:
        reasons.append(f"is damaged on {_listed(pages.broken)}")
    return tuple(Omission("", reason) for reason in reasons)


def _listed(numbers: list[int]) -> str:
    """Such as "page 2" or "pages 2-4, 9"."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0])]
    spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"page{'s' * (len(numbers) > 1)} {', '.join(spans[:8])}{' and more' * (len(spans) > 8)}"
