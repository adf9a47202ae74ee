"""Memory as the rest of Wellread uses it. This file checks the arguments and hands each job to its part."""

import time
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from sqlalchemy import update

from wellread.core.catalog.database import Catalog
from wellread.core.catalog.schema.memory import users
from wellread.core.chat.messages import Usage
from wellread.core.errors import InvalidInputError
from wellread.core.models.local import LocalModels
from wellread.core.settings import Settings
from wellread.memory.background import Background
from wellread.memory.erasure.eraser import Eraser
from wellread.memory.erasure.forgetting import Forgetter, Forgetting, Scope, merged
from wellread.memory.facts.editing import FactEditor
from wellread.memory.facts.fact_index import IndexedFact
from wellread.memory.facts.model_queue import ModelQueue
from wellread.memory.facts.profile import circumstances, language, profile
from wellread.memory.facts.user_questions import Answerer
from wellread.memory.facts.writing import Origin
from wellread.memory.filters import MemoryFilter
from wellread.memory.limits import FACT_CHARACTERS, check_count, check_id, checked_metadata, required
from wellread.memory.recall.finder import Finder
from wellread.memory.records import (
    THRESHOLD,
    Context,
    Export,
    Fact,
    FactPage,
    Heard,
    Imported,
    MessagePage,
    NewMessage,
    Recall,
    Remembered,
    SessionPage,
    Usable,
    UserPage,
    always,
)
from wellread.memory.sessions import transfer
from wellread.memory.sessions.conversation import Conversation
from wellread.memory.sessions.importing import Importer
from wellread.memory.sessions.transcript import find_session, list_messages, list_sessions
from wellread.memory.store import Store
from wellread.memory.times import seconds
from wellread.memory.users import find_user, list_users

# The rest of a query would only blur it.
_QUERY_CHARACTERS = 2000
_CLOSING_SECONDS = 1
_RANKED_FOR_A_PROMPT = 60


class Memory:
    """Every user's sessions and facts. Safe to share between threads, and with other processes.

    An answer that drew on documents is left out wherever `usable` says that they may no longer be shown.
    """

    def __init__(self, catalog: Catalog, models: LocalModels, settings: Settings) -> None:
        self._store = Store(catalog, models, settings)
        self.vectors = self._store.vectors
        self._embedding = Background("wellread-memory-vectors")
        self._finder = Finder(self._store, self._embedding)
        self._model_queue = ModelQueue(self._store)
        self._eraser = Eraser(self._store)
        self._editor = FactEditor(self._store)
        self._answerer = Answerer(self._store, self._finder)
        self._forgetter = Forgetter(self._store, self._eraser, self._finder)
        self.conversation = Conversation(self._store, self._model_queue)
        self._importer = Importer(self._store, self._model_queue)

    @property
    def usage(self) -> Usage:
        """What this process has spent on the chat model, for facts and summaries."""
        return self._model_queue.usage

    def context(self, user: str, session: str, *, usable: Usable = always) -> Context:
        """What a prompt needs of the conversation so far. Call it before hearing a message."""
        self._begin(user, session)
        self._model_queue.resume()
        self._model_queue.catch_up(user, session)
        with self._store.catalog.read() as connection:
            number = find_session(connection, user, session)
            summary, window = (
                ("", ()) if number is None else self._store.window.read(connection, number, usable)
            )
        return Context(summary, window)

    def epoch(self, user: str | None) -> str | None:
        """Changes whenever anything of the user's is erased. None for a user who does not exist."""
        if user is None:
            return None
        with self._store.catalog.read() as connection:
            return found.epoch if (found := find_user(connection, user)) else None

    def users(self, *, limit: int = 100, cursor: str | None = None) -> UserPage:
        check_count("limit", limit)
        if cursor:
            check_id("cursor", cursor)
        with self._store.catalog.read() as connection:
            return list_users(connection, limit, cursor)

    def is_on(self, user: str) -> bool:
        self._begin(user)
        with self._store.catalog.read() as connection:
            return (found := find_user(connection, user)) is None or found.remembers

    def turn(self, user: str, *, on: bool) -> None:
        """While memory is off, the user's chats neither add to it nor draw on it. What it holds stays."""
        self._begin(user)
        with self._store.writing(user) as (connection, _):
            connection.execute(update(users).where(users.c.id == user).values(remembers=on))

    def profile(self, user: str, question: str) -> tuple[Fact, ...]:
        """The facts for a prompt: all of them while they fit, and else the best for this question."""
        self._begin(user)
        found, index = self._store.fact_index(user)

        def best() -> list[IndexedFact]:
            ranked = found and self._finder.ranked_facts(found, index, _query(question), _RANKED_FOR_A_PROMPT)
            return [entry for entry, _ in ranked or ()]

        return (*self._model_queue.unconfirmed(user, question), *profile(index, best))

    def relevant(self, user: str, question: str) -> tuple[Fact, ...]:
        """The current facts that bear on the question. Usually there are none."""
        self._begin(user)
        return tuple(self._finder.relevant(user, _query(question)))

    def answer(
        self,
        user: str,
        question: str,
        *,
        session: str | None = None,
        usable: Usable = always,
        about_self: bool = True,
    ) -> Remembered | None:
        """What the user has said that answers the question, if anything does.

        One `about_self` may also ask about the conversation: `session`, or the one that they last spoke in.
        """
        self._begin(user, session)
        return self._answerer.answer(user, _query(question), session, usable, about_self=about_self)

    def circumstances(self, user: str) -> tuple[Fact, ...]:
        """The latest facts, by which a rule may be chosen for the user."""
        self._begin(user)
        return tuple(circumstances(self._store.fact_index(user)[1]))

    def language(self, user: str) -> str:
        """`chinese` or `english` if the user has asked to be answered in it, and else nothing."""
        self._begin(user)
        return language(self._store.fact_index(user)[1])

    def recall(
        self,
        user: str,
        query: str,
        k: int = 10,
        *,
        threshold: float = THRESHOLD,
        kind: str | Sequence[str] = (),
        session: str | None = None,
        after: str | None = None,
        before: str | None = None,
        as_of: str | None = None,
        usable: Usable = always,
        skip: Collection[str] = (),
    ) -> Recall:
        """Up to `k` facts and `k` messages, best first, less the messages whose ids are in `skip`.

        The filters are those of `facts`. Messages have no kind, so `kind` leaves them out.
        """
        self._begin(user)
        check_count("k", k)
        if not 0 <= threshold <= 1:
            raise InvalidInputError(f"the threshold must be from 0 to 1, not {threshold}")
        self._model_queue.catch_up(user)
        among = MemoryFilter.read(kind, session, after, before, as_of)
        return self._finder.recall(user, _query(query), k, threshold, among, usable, skip)

    def remember(self, user: str, text: str, message_id: str) -> Heard:
        """Keep a chat model's proposal. Secrets, and what the user did not say, are refused in `notice`."""
        self._begin(user)
        return self._editor.remember(user, required("fact", text, FACT_CHARACTERS), message_id)

    def undo(self, user: str, request: str) -> Heard:
        """Take back what the user's message before the one with the id `request` did to their facts.

        Its own facts are the result's `replaced`, and those that are current again its `remembered`.
        """
        self._begin(user)
        return self._editor.undo(user, request)

    def add_fact(
        self,
        user: str,
        text: str,
        *,
        kind: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expires: str | None = None,
        reconcile: bool = False,
    ) -> Fact:
        """Store the fact as given. Only an exact repeat merges, and it outranks what it contradicts.

        With `reconcile` it merges and replaces as if the user had said it.
        """
        self._begin(user)
        ends = None if expires is None else seconds(expires)
        source = Origin(time.time(), expires=ends, metadata=checked_metadata(metadata or {}))
        text = required("fact", text, FACT_CHARACTERS)
        return self._editor.add(user, text, kind, source, reconcile=reconcile)

    def fact(self, user: str, fact_id: str) -> Fact:
        self._begin(user)
        check_id("fact id", fact_id)
        return self._editor.get(user, fact_id)

    def facts(
        self,
        user: str,
        *,
        limit: int = 100,
        cursor: str | None = None,
        history: bool = False,
        kind: str | Sequence[str] = (),
        session: str | None = None,
        after: str | None = None,
        before: str | None = None,
        as_of: str | None = None,
    ) -> FactPage:
        """The latest stored first: those that hold now, or held `as_of` a time. With `history`, the rest too.

        `after` and `before` bound when they were said.
        """
        self._begin(user)
        check_count("limit", limit)
        among = MemoryFilter.read(kind, session, after, before, as_of)
        self._model_queue.catch_up(user)
        return self._editor.page(user, limit, cursor, among, history=history)

    def reinstate(self, user: str, fact_id: str, *, keep_both: bool = False) -> Fact:
        """Put a replaced fact back. The one that took its place goes to the history, unless `keep_both`."""
        self._begin(user)
        check_id("fact id", fact_id)
        return self._editor.reinstate(user, fact_id, keep_both=keep_both)

    def correct(self, user: str, fact_id: str, text: str) -> Fact:
        """Replace a fact. The old one stays in the history."""
        self._begin(user)
        check_id("fact id", fact_id)
        return self._editor.correct(user, fact_id, required("fact", text, FACT_CHARACTERS))

    def forget(self, user: str, fact_id: str) -> Fact:
        """Erase a fact, its words from every message, summary and trace, and what it corrected."""
        self._begin(user)
        check_id("fact id", fact_id)
        return self._eraser.forget(user, [fact_id])[0]

    def to_forget(
        self, user: str, session: str, request: str, *wanted: tuple[Scope, str]
    ) -> Forgetting | None:
        """What the message with the id `request` would erase for these scopes and topics, if anything."""
        self._begin(user, session)
        find = partial(self._forgetter.find, user, session, request)
        return merged(
            [found for scope, topic in wanted if (found := find(scope, topic[:_QUERY_CHARACTERS]))], request
        )

    def forget_as_agreed(self, user: str, session: str, agreed: Forgetting) -> None:
        """Erase what `to_forget` found, after the user's yes has been heard."""
        self._begin(user, session)
        self._forgetter.erase(user, session, agreed)

    def clear(self, user: str) -> None:
        """Erase every fact and session. The user's keys, tasks and files stay."""
        self._begin(user)
        if self.epoch(user):
            self._eraser.wipe(user)

    def erase(self, user: str) -> None:
        """Erase the user and every row that cascades from them."""
        self._begin(user)
        self._eraser.erase(user)

    def import_messages(self, user: str, session: str, messages: Sequence[NewMessage]) -> Imported:
        """Store a conversation held elsewhere and learn from it. Sending it again changes nothing."""
        self._begin(user, session)
        imported = self._importer.run(user, session, messages)
        self._eraser.expire(now=True)
        return imported

    def export(self, user: str, *, usable: Usable = always) -> Export:
        self._begin(user)
        self._model_queue.catch_up(user)
        return transfer.export(self._store, user, usable)

    def restore(self, user: str, saved: Export) -> Imported:
        """Add an export to a user's memory, with its ids, times and history."""
        self._begin(user)
        restored = transfer.restore(self._store, user, saved)
        self._eraser.expire(now=True)
        return restored

    def sessions(self, user: str, *, limit: int = 100, cursor: str | None = None) -> SessionPage:
        self._begin(user)
        check_count("limit", limit)
        with self._store.catalog.read() as connection:
            return list_sessions(connection, user, limit, cursor)

    def messages(
        self, user: str, session: str, *, limit: int = 100, cursor: str | None = None, usable: Usable = always
    ) -> MessagePage:
        """A session's messages in order."""
        self._begin(user, session)
        check_count("limit", limit)
        with self._store.catalog.read() as connection:
            return list_messages(connection, user, session, limit, cursor, usable)

    def delete_session(self, user: str, session: str) -> None:
        """Erase a session's messages, summary and traces. Facts learned in it stay."""
        self._begin(user, session)
        self._eraser.delete_session(user, session)

    def finish(self, user: str, seconds: float = 60) -> None:
        """Wait until the chat model has read the user's messages, or has failed, or the time is up."""
        self._begin(user)
        self._model_queue.finish(user, seconds)

    def resume(self) -> None:
        """Start on the chat-model work that an earlier process left. The first turn does this anyway."""
        self._model_queue.resume()

    def close(self) -> None:
        """Give background work a few seconds. What is left is taken up by the next process."""
        self._model_queue.close()
        self._embedding.close(_CLOSING_SECONDS)

    def _begin(self, user: str, session: str | None = None) -> None:
        check_id("user id", user)
        if session is not None:
            check_id("session id", session)
        self._eraser.expire()


def _query(text: str) -> str:
    return required("query", text)[:_QUERY_CHARACTERS]
