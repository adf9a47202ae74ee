"""Cutting an erased fact out of a message, and knowing it again when a client sends it back."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Connection, select

from wellread.core.catalog import Catalog
from wellread.core.schema.memory import erasures
from wellread.core.sentences import sentences
from wellread.memory.reading.claims import key_words
from wellread.memory.reading.clauses import clauses
from wellread.memory.reading.patterns import FIRST_PERSON, SECOND_PERSON, plain
from wellread.memory.reading.reconcile import Said, repeats, spelling
from wellread.memory.transcript import ERASED
from wellread.memory.users import User

# A stem starts like its word for about this many letters.
_STEM_LETTERS = 4


@dataclass(frozen=True)
class Imprint:
    """The ways in which one fact shows in text."""

    said: Said

    @cached_property
    def marks(self) -> frozenset[str]:
        """The words that give it away: "Berlin", and not "live"."""
        reading = self.said.reading
        return reading.words & {word for c in reading.claims if c.main for word in c.value} or reading.words

    def may_be_in(self, lowered: str) -> bool:
        """A quick test that lets a scan skip most messages."""
        if not lowered.isascii() or self.said.spelling in lowered:
            return True
        return any(mark[: min(_STEM_LETTERS, max(len(mark) - 1, 1))] in lowered for mark in self.marks)

    def told_by_user(self, text: str) -> bool:
        if self._is_spelled_in(text):
            return True
        words = key_words(text)
        if not (self.marks and self.marks <= words and FIRST_PERSON.search(plain(text))):
            return False
        return self.said.reading.words <= words or repeats(self.said, Said(text, self.said.kind))

    def told_by_assistant(self, text: str, *, from_documents: bool) -> bool:
        """A document may name the user's city without being about the user."""
        if self._is_spelled_in(text):
            return True
        shared = len(self.marks & key_words(text))
        if SECOND_PERSON.search(text):
            return shared > 0 and 2 * shared >= len(self.marks)
        return shared == len(self.marks) > 0 and not from_documents

    def _is_spelled_in(self, text: str) -> bool:
        whole_words = rf"(?<![a-z0-9]){re.escape(self.said.spelling)}(?![a-z0-9])"
        return len(self.said.spelling) > 2 and bool(re.search(whole_words, spelling(text)))


def cut(
    content: str, role: str, doomed: Callable[[str], bool], spared: Collection[str] = ()
) -> tuple[str, list[str]]:
    """The content without the clauses and sentences that are `doomed`, and those pieces."""
    pieces = (
        [c.quote for c in clauses(content) if doomed(c.text) or doomed(c.quote)] if role == "user" else []
    )
    pieces = [piece for piece in pieces if piece not in spared]
    content = blank(content, pieces)
    rest = [s for s in sentences(content) if doomed(s) and not any(kept in s for kept in spared)]
    return blank(content, rest), pieces + rest


def blank(content: str, pieces: Iterable[str]) -> str:
    for piece in dict.fromkeys(pieces):
        content = content.replace(piece, ERASED)
    return content


def bury(catalog: Catalog, connection: Connection, user: User, texts: Iterable[str], now: float) -> None:
    """Record that these texts were erased, keeping none of their words."""
    digests = {user.digest(spelling(text)) for text in texts if text != ERASED}
    if digests:
        upsert = catalog.insert(erasures).on_conflict_do_update(
            index_elements=["user_id", "digest"], set_={"at": now}
        )
        connection.execute(upsert, [{"user_id": user.id, "digest": digest, "at": now} for digest in digests])


class Graves:
    """What a user has had erased."""

    def __init__(self, connection: Connection, user: User) -> None:
        self._user = user
        rows = connection.execute(
            select(erasures.c.digest, erasures.c.at).where(erasures.c.user_id == user.id)
        )
        self._erased_at: dict[bytes, float] = {row.digest: row.at for row in rows}

    def holds(self, text: str, at: float | None) -> bool:
        """Text dated after its erasure was said anew."""
        erased_at = self._erased_at.get(self._user.digest(spelling(text))) if self._erased_at else None
        return erased_at is not None and (at is None or at <= erased_at)

    def without_erased(self, content: str, role: str, at: float | None) -> str:
        if not self._erased_at:
            return content
        partly = cut(content, role, lambda text: self.holds(text, at))[0]
        return ERASED if partly == content and self.holds(content, at) else partly
