"""Obeying "forget where I live"."""

from collections.abc import Sequence
from dataclasses import dataclass

from wellread.memory.book import Entry
from wellread.memory.erasure import Eraser
from wellread.memory.lookup import lookup
from wellread.memory.reading.patterns import pattern
from wellread.memory.reading.reconcile import Said
from wellread.memory.reading.requests import Forget
from wellread.memory.recall.finder import Finder
from wellread.memory.records import Fact
from wellread.memory.spaces import space_of
from wellread.memory.store import Store
from wellread.memory.transcript import latest_messages
from wellread.memory.wording import Wording

# Across languages there are no words to compare. Erasing cannot be undone, so this is high.
_SAME_IN_OTHER_LANGUAGE = 0.75
_STATEMENT = pattern(r"^(?:that )?(?P<said>(?:i|i'm|i've|my .{1,40} (?:is|are|was)|我(?!的)).{2,})")


@dataclass(frozen=True, slots=True)
class Obeyed:
    notice: str
    facts: Sequence[Fact] = ()


class Forgetter:
    def __init__(self, store: Store, eraser: Eraser, finder: Finder) -> None:
        self._store = store
        self._eraser = eraser
        self._finder = finder

    def obey(self, user: str, session: str, request: Forget, wording: Wording, at: float) -> Obeyed | None:
        """None if the words turn out to be about something else. Only what was said by `at` is forgotten."""
        found, book = self._store.book(user)
        entries = [entry for entry in book.entries if entry.since <= at]
        if request.scope == "vague":
            return Obeyed(wording.say("forget what"))
        if request.scope == "everything":
            if len(entries) < len(book.entries):
                self._forget(user, entries)
            elif found:
                self._eraser.wipe(user)
            return Obeyed(wording.say("forgot all"), [entry.fact for entry in entries if entry.current])
        if request.scope == "last":
            return self._last(user, session, entries, wording)
        if named := self._named(user, request, entries):
            gone = self._forget(user, named)
            return Obeyed(wording.facts("forgotten", [f for f in gone if f.until is None] or gone), gone)
        if not request.certain:
            return None
        if found and (statement := _STATEMENT.match(request.topic)):
            # It never became a fact, but a message may still hold it.
            self._eraser.forget(user, (), [Said(statement["said"], "other")])
        return Obeyed(wording.say("nothing to forget"))

    def _forget(self, user: str, entries: Sequence[Entry]) -> list[Fact]:
        return self._eraser.forget(user, [entry.fact.id for entry in entries]) if entries else []

    def _named(self, user: str, request: Forget, entries: Sequence[Entry]) -> list[Entry]:
        named = lookup(request.topic, entries)
        if named.exact or not request.certain:
            # "Delete my address" is about memory, and "delete my dentist task" is not.
            return named.exact if request.certain or named.topical else []
        foreign = [entry for entry in entries if space_of(entry.fact.text) != space_of(request.topic)]
        alike = self._finder.alike(user, request.topic, foreign)
        return [entry for entry, cosine in alike[:1] if cosine >= _SAME_IN_OTHER_LANGUAGE]

    def _last(self, user: str, session: str, entries: Sequence[Entry], wording: Wording) -> Obeyed | None:
        with self._store.catalog.read() as connection:
            rows = latest_messages(connection, user, session, 10)
        last = next((at for at, row in enumerate(rows) if row.role == "user"), None)
        if last is None:
            return None
        stated = [e for e in entries if (e.fact.session, e.fact.message_id) == (session, rows[last].id)]
        gone = self._forget(user, stated)
        self._eraser.blank_messages(user, rows[: last + 1])
        return Obeyed(wording.facts("forgotten", gone) or wording.say("forgot last"), gone)
