"""What a question gets back."""

from dataclasses import dataclass, field
from typing import Literal

from wellread.core.chat.messages import Usage
from wellread.memory.records import Fact
from wellread.search.hits import Hit

Status = Literal["answered", "not_found", "noted", "needs_input", "needs_approval", "handed_off"]


@dataclass(frozen=True, slots=True)
class Citation:
    """What `[n]` in an answer rests on. `quote` is the document's own text."""

    n: int
    document_id: str
    source: str
    page: int | None
    quote: str
    heading: str = ""
    sheet: str | None = None
    rows: tuple[int, int] | None = None

    @classmethod
    def of(cls, n: int, hit: Hit, quote: str) -> "Citation":
        return cls(n, hit.document_id, hit.source, hit.page, quote, hit.heading, hit.sheet, hit.rows)


@dataclass(frozen=True, slots=True)
class Reply:
    """`memories` are the facts that the answer used or that the message added.

    `nearest` holds the closest passages when the status is `not_found`. They are not citations.
    """

    answer: str
    status: Status
    citations: tuple[Citation, ...] = ()
    memories: tuple[Fact, ...] = ()
    session: str = ""
    trace: str = ""
    usage: Usage = field(default_factory=Usage)
    nearest: tuple[Hit, ...] = ()
