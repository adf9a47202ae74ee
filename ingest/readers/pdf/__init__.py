"""PDF."""

import pypdfium2 as pdfium

from wellread.core.errors import UnreadableError
from wellread.ingest.blocks import Block, Paragraph, Parsed
from wellread.ingest.readers import heartbeat
from wellread.ingest.readers.metadata import document
from wellread.ingest.readers.reading import PASSWORD_PROTECTED, Reading
from wellread.ingest.readers.wrapping import paragraphs


def read(data: bytes, reading: Reading) -> Parsed:
    with _open(data, reading.passwords) as pdf:
        blocks: list[Block] = []
        for number, page in enumerate(pdf, 1):
            text = page.get_textpage().get_text_range().replace("\ufffe", "")
            if lines := [line for line in text.splitlines() if line.strip()]:
                blocks += [Paragraph(" ".join(part.split()), number) for part in paragraphs(lines)]
            page.close()
            heartbeat.beat()
        info = pdf.get_metadata_dict()
        return document(blocks, info["Title"], [info["Author"]], info["CreationDate"])


def _open(data: bytes, passwords: tuple[str, ...]) -> pdfium.PdfDocument:
    for password in (None, *passwords):
        try:
            return pdfium.PdfDocument(data, password=password)
        except pdfium.PdfiumError as error:
            if error.err_code != pdfium.raw.FPDF_ERR_PASSWORD:
                raise
    raise UnreadableError(PASSWORD_PROTECTED)
