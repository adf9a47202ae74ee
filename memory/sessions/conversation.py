"""A live conversation: each message is stored and learned from in the turn that brings it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import bindparam, select

from wellread.core.catalog.schema.memory import messages
from wellread.core.errors import ModelUnavailableError
from wellread.core.text.phrases import phrase
from wellread.core.text.secrets import MASK
from wellread.core.vectors import pack
from wellread.memory.erasure.redaction import erased_since, record_erased
from wellread.memory.facts.model_queue import ModelQueue
from wellread.memory.facts.reading.said import Said
from wellread.memory.facts.reading.statements import SURE, statements
from wellread.memory.facts.writing import Origin
from wellread.memory.limits import check_id, required, storable
from wellread.memory.records import Heard, Message, Usable, always, is_usable
from wellread.memory.sessions.transcript import (
    ERASED,
    OUT_OF_REACH,
    Transcript,
    bare_details,
    find_session,
    latest_messages,
)
from wellread.memory.store import Store
from wellread.memory.times import iso
from wellread.memory.users import lock_user, new_id
from wellread.memory.words import key_words

_ASKED_AT = (
    select(messages.c.at)
    .where(messages.c.session_number == bindparam("session"), messages.c.role == "user")
    .order_by(messages.c.number.desc())
    .limit(1)
)


class Conversation:
    def __init__(self, store: Store, model_queue: ModelQueue) -> None:
        self._store = store
        self._model_queue = model_queue

    def hear(
        self,
        user: str,
        session: str,
        content: str,
        *,
        tells: bool = True,
        apart_from: str = "",
        usable: Usable = always,
    ) -> Heard:
        """Store the user's message, and learn from it if it `tells`, though not the words `apart_from`.

        The notice does not yet say what was learned: see `Heard.announced`.
        """
        check_id("user id", user)
        check_id("session id", session)
        now, content, learns = time.time(), required("message", content), self._store.learns(user)
        said, message = (
            Said(content, self._store.vectors),
            Message(new_id(), session, "user", None, content, iso(now)),
        )
        heard = Heard(message.id, notice=phrase("secret", content) if MASK in content else "")
        try:
            stated, vectors = (
                statements(said, ERASED) if learns and tells else [],
                {said.space: pack(said.vector)},
            )
        except ModelUnavailableError:
            stated, vectors = [], {}
        if stated := [one for one in stated if not (apart_from and apart_from in one.quote)]:
            self._store.prepare(user)
        if self._store.settings.model and self._follows_unusable(user, session, usable):
            message = replace(message, details={OUT_OF_REACH: True})
        with self._store.writing(user) as (connection, held):
            number = Transcript(connection, held, session, learns=learns).append(
                message, now, vectors=vectors
            )
            if stated:
                writer = self._store.writer(connection, held)
                writer.consider(stated, Origin(now, number, message.id, session))
                heard = replace(heard, remembered=tuple(writer.remembered), replaced=tuple(writer.replaced))
            queued = (
                learns
                and tells
                and vectors
                and self._model_queue.extract_from(connection, number, said, stated=bool(stated))
            )
        self._model_queue.heard(user, session, queued=bool(queued))
        if not heard.remembered or said.voice["fact"] >= SURE:
            return heard
        for statement in stated:
            content = content.replace(statement.quote, "") if statement.sure else content
        return replace(heard, rest=content.strip(" ,，.。;；") if key_words(content) else "")

    def _follows_unusable(self, user: str, session: str, usable: Usable) -> bool:
        """The chat model reads the message later, when nothing says what the user may reach."""
        with self._store.catalog.read() as connection:
            last = latest_messages(connection, user, session, 1)
        return any(not is_usable(row.documents, usable) for row in last)

    def say(
        self,
        user: str,
        session: str,
        content: str,
        *,
        documents: Sequence[str],
        details: Mapping[str, Any],
        began: float = 0,
    ) -> Message:
        """Store the answer to the message last heard, unless anything was erased in between.

        `began` is when the work on the answer began, if that was later, as after an approval.
        """
        content, learns = storable("answer", content, len(content)), self._store.learns(user)
        now = time.time()
        message = Message(new_id(), session, "assistant", None, content, iso(now), tuple(documents), details)
        with self._store.catalog.write() as connection:
            held = lock_user(connection, user)
            number = find_session(connection, user, session)
            # Erased while the answer was being made: storing the answer would bring them back.
            if held is None or number is None:
                return message
            if erased_since(
                connection, user, max(began, connection.scalar(_ASKED_AT, {"session": number}) or now)
            ):
                record_erased(self._store.catalog, connection, held, [(content, now)])
                message = Message(
                    message.id, session, "assistant", None, ERASED, iso(now), (), bare_details(details)
                )
            Transcript(connection, held, session, learns=learns).append(message, now, arrived_as=content)
            queued = self._store.window.fold(connection, user, number) and self._model_queue.summarise(
                connection, number
            )
        if queued:
            self._model_queue.start()
        return message
