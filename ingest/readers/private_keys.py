"""Spots private keys, which must never reach an index or a chat model."""

import re
from collections.abc import Sequence

from wellread.core.errors import UnsupportedError
from wellread.ingest.blocks import Block
from wellread.ingest.content import text_of

PRIVATE_KEY = "holds a private key"

# A key's body must follow its first line, so that a guide which only shows that line is still read.
_KEY = re.compile(
    r"(?:BEGIN (?:[A-Z0-9]+ ){0,3}PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+)"
    r"(?:(?!-{4} ?END).){0,200}?[A-Za-z0-9+/]{40}",
    re.DOTALL,
)


def holds_private_key(blocks: Sequence[Block]) -> bool:
    """Whether the text holds a PEM, OpenSSH, PGP or PuTTY private key, in whatever format it came."""
    text = "\n".join(map(text_of, blocks))
    return ("PRIVATE KEY" in text or "Private-Lines" in text) and _KEY.search(text) is not None


def check_no_private_key(blocks: Sequence[Block]) -> None:
    if holds_private_key(blocks):
        raise UnsupportedError(PRIVATE_KEY)
