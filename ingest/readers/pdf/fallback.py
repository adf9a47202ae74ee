"""Text from pypdf, for files and pages that pdfium cannot open. It is slow, and knows nothing of layout."""

import io
import logging
from collections.abc import Iterable

from pypdf import PdfReader

from wellread.core.errors import UnreadableError
from wellread.ingest.blocks import Paragraph
from wellread.ingest.readers import heartbeat
from wellread.ingest.readers.decoding import well_formed
from wellread.ingest.readers.pdf.words import mended, unwrapped
from wellread.ingest.readers.reading import PASSWORD_PROTECTED
from wellread.ingest.readers.wrapping import paragraphs

# It warns of each fault that it works around, which a user can do nothing about.
logging.getLogger("pypdf").setLevel(logging.ERROR)


def read_pages(
    data: bytes, passwords: tuple[str, ...], numbers: Iterable[int] | None = None
) -> tuple[list[Paragraph], list[int]]:
    """The paragraphs of those pages, or of all, and the numbers of the pages that gave no text."""
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not any(reader.decrypt(password) for password in ("", *passwords)):
        raise UnreadableError(PASSWORD_PROTECTED)
    blocks: list[Paragraph] = []
    unread = []
    for number in range(1, len(reader.pages) + 1) if numbers is None else numbers:
        try:
            text = well_formed(reader.pages[number - 1].extract_text())
        except MemoryError:
            raise
        except Exception:
            text = ""
        if lines := [line for source in text.splitlines() if (line := mended(source.strip()))]:
            blocks += [Paragraph(unwrapped(part.split("\n")), number) for part in paragraphs(lines)]
        else:
            unread.append(number)
        heartbeat.beat()
    return blocks, unread
