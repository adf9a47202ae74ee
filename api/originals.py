"""A document as its reader would know it: the file, a picture of a page, or the text around a quote."""

import hashlib
import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import BoundedSemaphore

from sqlalchemy import select

from wellread.api.callers import Caller
from wellread.core.errors import BusyError, NotFoundError
from wellread.core.passages import Passage
from wellread.core.schema.library import contents, documents
from wellread.ingest.documents import Document
from wellread.ingest.readers.limits import MAX_FILE_BYTES

_EXCERPT_PASSAGES = 40
_PASSAGES_BEFORE = 8
_RENDER_SECONDS = 30
# pdfium is not thread-safe, and a bad file can crash it, so each page gets a process of its own.
_RENDERER = (sys.executable, "-P", "-m", "wellread.api.pdf_page")
_renderers = BoundedSemaphore(4)


@dataclass(frozen=True)
class Excerpt:
    """`passages` begin at number `start`, of `total`. `found` is the number of the one with the quote."""

    document: Document
    passages: Sequence[Passage]
    start: int
    total: int
    found: int | None


@dataclass(frozen=True)
class Picture:
    """`image` is a data URL. `marks` are the quote's left, top, width and height, as parts of the page's."""

    image: str
    pages: int
    marks: list[list[float]]


def excerpt(caller: Caller, name: str, quote: str, page: int | None, start: int | None) -> Excerpt:
    document = caller.assistant.documents.get(name, caller.collections)
    passages = caller.assistant.documents.passages(document.id, caller.collections)
    lines = [squeezed for line in quote.splitlines() if (squeezed := "".join(line.split()))]

    def fit(at: int) -> tuple[int, bool]:
        text = "".join(passages[at].text.split())
        return sum(len(line) for line in lines if line in text), passages[at].page == page

    best = max(range(len(passages)), key=fit, default=None)
    if start is None:
        start = max((best or 0) - _PASSAGES_BEFORE, 0)
    found = best if best is not None and fit(best)[0] else None
    return Excerpt(document, passages[start : start + _EXCERPT_PASSAGES], start, len(passages), found)


def original(caller: Caller, name: str) -> tuple[Document, bytes]:
    """The bytes that were ingested. What stands at their path now may be anything, so it is compared."""
    library = caller.assistant.documents
    document = library.get(name, caller.collections)
    if (data := library.uploaded(document.id, caller.collections)) is not None:
        return document, data
    with caller.assistant.catalog.read() as connection:
        digest = connection.scalar(
            select(contents.c.hash).join(documents).where(documents.c.id == document.id)
        )
    path = library.path(document.id, caller.collections)
    with suppress(OSError):
        if path and path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
            data = path.read_bytes()
    if data is None or not str(digest).endswith(hashlib.sha256(data).hexdigest()):
        raise NotFoundError(f"the file of {document.source} has changed, or is not on this server")
    return document, data


def picture(caller: Caller, name: str, page: int, quote: str) -> Picture:
    document, data = original(caller, name)
    missing = NotFoundError(f"{document.source} is not a PDF with a page {page} that can be shown")
    if b"%PDF-" not in data[:1024]:
        raise missing
    if not _renderers.acquire(timeout=5):
        raise BusyError("too many pages are being drawn: try again")
    try:
        order = json.dumps({"number": page, "quote": quote}).encode() + b"\n"
        done = subprocess.run(
            _RENDERER, input=order + data, capture_output=True, timeout=_RENDER_SECONDS, check=True
        )
    except subprocess.SubprocessError as error:
        raise missing from error
    finally:
        _renderers.release()
    return Picture(**json.loads(done.stdout))
