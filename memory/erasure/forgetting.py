"""A request in a chat to forget: what it would erase, and erasing that once the user has said yes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import func, select

from wellread.core.catalog.schema.memory import sessions
from wellread.core.errors import NotFoundError
from wellread.core.text.sentences import sentences
from wellread.memory.erasure.eraser import Eraser
from wellread.memory.erasure.redaction import blank
from wellread.memory.facts.fact_index import FactIndex, IndexedFact, newest_first
from wellread.memory.facts.reading.comparing import falling_under
from wellread.memory.facts.reading.said import Said
from wellread.memory.recall.finder import Finder
from wellread.memory.sessions.transcript import ERASED, latest_messages
from wellread.memory.store import Store
from wellread.memory.users import User

Scope = Literal["topic", "last_message", "everything"]
# One request erases no more than the user can be shown.
MOST_SHOWN = 40
_LOOK_BACK = 50
_SENTENCES_READ = 8
# Set on the scenarios set. The user sees the list, so a doubtful match is on it.
_MEANT = 0.3
_ASKS = 0.8


@dataclass(frozen=True, slots=True)
class Forgetting:
    """What would go. `facts` are ids, and `texts` their words and the words of messages on the same matter.

    The session's messages go too, from the id `first_message` on, since the request repeats the matter.
    `chats` is how many sessions go, when everything does.
    """

    first_message: str
    facts: Sequence[str] = ()
    texts: Sequence[str] = ()
    chats: int = 0


class Forgetter:
    def __init__(self, store: Store, eraser: Eraser, finder: Finder) -> None:
        self._store = store
        self._eraser = eraser
        self._finder = finder

    def find(self, user: str, session: str, request: str, scope: Scope, topic: str) -> Forgetting | None:
        """None if nothing would go. `request` is the id of the message that asks. This erases nothing."""
        found, index = self._store.fact_index(user)
        if found is None:
            return None
        if scope == "everything":
            with self._store.catalog.read() as connection:
                chats = connection.execute(
                    select(func.count()).where(sessions.c.user_id == user)
                ).scalar_one()
            return _of(request, newest_first(index.entries), chats=chats)
        with self._store.catalog.read() as connection:
            # A chat that opens with the request means the chat before.
            rows = [r for own in (session, None) for r in latest_messages(connection, user, own, _LOOK_BACK)]
        # The topic may have been cut wrongly from the request, so the whole is tried next.
        whole = [row.content for row in rows[:1] if row.id == request and scope == "topic"]
        for matter in [topic, *whole] if topic.strip() else []:
            if meant := self._on_matter(found, index, request, Said(matter, self._store.vectors)):
                return meant
        last = next((row for row in rows if row.role == "user" and row.id != request), None)
        if (scope == "topic" and topic.strip()) or last is None or last.content == ERASED:
            return None
        stated = [e for e in index.entries if (e.fact.session, e.fact.message_id) == (last.session, last.id)]
        return _of(last.id if last.session == session else request, newest_first(stated), [last.content])

    def _on_matter(self, user: User, index: FactIndex, request: str, matter: Said) -> Forgetting | None:
        entries = [e for e in self._finder.facts_on(user, index, matter) if e.fact.message_id != request]
        # A message may say it without having become a fact.
        remarks = dict.fromkeys(
            part
            for row in self._finder.messages_on(user, matter, unlearned=True)
            if row.id != request
            for rest in blank(row.said.text, row.quotes.values()).split(ERASED)
            for sentence in sentences(rest)[:_SENTENCES_READ]
            if (part := sentence.strip(" ,，;；"))
        )
        said = [one for one in map(matter.part, remarks) if one.terms]
        texts = [*(entry.said for entry in entries), *said]
        meant = {
            one
            for one, chance in zip(texts, falling_under(matter, texts), strict=True)
            # A question gives nothing away unless it names the matter.
            if _names(one, matter) or (chance >= _MEANT and (one not in said or one.voice["ask"] < _ASKS))
        }
        facts = newest_first(entry for entry in entries if entry.said in meant)[:MOST_SHOWN]
        others = [one.text for one in said if one in meant][: MOST_SHOWN - len(facts)]
        return _of(request, facts, others) if meant else None

    def erase(self, user: str, session: str, agreed: Forgetting) -> None:
        """The session's last message is the user's yes, which stays."""
        with suppress(NotFoundError):  # The user was erased meanwhile.
            if agreed.chats:
                return self._eraser.wipe(user)
            with self._store.catalog.read() as connection:
                rows = latest_messages(connection, user, session, _LOOK_BACK)
            first = next((at for at, row in enumerate(rows) if row.id == agreed.first_message), 0)
            self._eraser.forget(user, agreed.facts, [s for text in agreed.texts for s in sentences(text)])
            return self._eraser.blank_messages(user, rows[1 : first + 1])


def merged(parts: Sequence[Forgetting], request: str) -> Forgetting | None:
    if len(parts) < 2 or any(part.chats for part in parts):
        return max(parts, key=lambda part: part.chats, default=None)
    first = next((part.first_message for part in parts if part.first_message != request), request)
    facts = dict.fromkeys(fact for part in parts for fact in part.facts)
    return Forgetting(first, list(facts), list(dict.fromkeys(text for part in parts for text in part.texts)))


def _names(text: Said, matter: Said) -> bool:
    return bool(matter.rare) and matter.terms <= text.terms


def _of(first: str, entries: Sequence[IndexedFact], said: Sequence[str] = (), chats: int = 0) -> Forgetting:
    texts = dict.fromkeys([*(entry.fact.text for entry in entries), *said])
    return Forgetting(first, [entry.fact.id for entry in entries], list(texts), chats)
