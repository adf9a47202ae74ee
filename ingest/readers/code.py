"""Source code, configuration and logs: text whose lines are its units."""

from wellread.ingest.blocks import Lines, Parsed
from wellread.ingest.readers.decoding import decode
from wellread.ingest.readers.reading import Reading


def read(data: bytes, reading: Reading) -> Parsed:
    return Parsed(blocks=lines_of(decode(data)))


def lines_of(text: str) -> tuple[Lines, ...]:
    """The text as one block, or as none if it is blank."""
    return (Lines(text.rstrip().lstrip("\n")),) if text.strip() else ()
