"""Pictures of text, by OCR. Each frame of a TIFF is a page."""

import io
from dataclasses import replace

from wellread.core.errors import UnreadableError, UnsupportedError
from wellread.ingest.blocks import Parsed
from wellread.ingest.readers import extras, limits
from wellread.ingest.readers.metadata import document
from wellread.ingest.readers.reading import Reading


def read(data: bytes, reading: Reading) -> Parsed:
    if not (reading.ocr and extras.has_ocr()):
        raise UnsupportedError(f"is an image and needs OCR: {extras.INSTALL_OCR}")
    from PIL import Image, ImageOps, ImageSequence

    from wellread.ingest.readers import ocr
    from wellread.ingest.readers.pdf.layout import body_style, lay_out
    from wellread.ingest.readers.pdf.words import mend_hyphens

    pages = []
    with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF")) as image:
        for frame in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
            if frame.width * frame.height > limits.MAX_IMAGE_PIXELS:
                raise UnreadableError(
                    f"has more than the limit of {limits.MAX_IMAGE_PIXELS:,} pixels: shrink it"
                )
            picture = ImageOps.exif_transpose(frame).convert("RGBA")
            # Transparent pixels are usually stored as black, like the text on them.
            paper = Image.new("RGB", picture.size, "white")
            paper.paste(picture, mask=picture)
            pages.append(ocr.recognise(paper))
    mend_hyphens(pages)
    # Only PDFs and decks are cited by page.
    return document([replace(block, page=None) for block in lay_out(pages, body_style(pages), {})])
