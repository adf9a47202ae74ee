"""Memory as the rest of Wellread uses it."""

import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import delete, insert, select

from wellread.core.catalog import Catalog
from wellread.core.models.local import LocalModels
from wellread.core.schema.memory import facts, messages, sessions, users
from wellread.core.settings import Settings
from wellread.core.terms import content_terms
from wellread.memory.limits import check_id, required
from wellread.memory.records import Context, Fact, Heard, Message, Recall, Remembered, Usable, always
from wellread.memory.times import iso
from wellread.memory.users import enrol_user, new_id

_STATEMENT = re.compile(r"(?i)(?:i am|i'm|i live|i like|i love|i prefer|i work|my \w+ is|我(?!想))[^?？]*")


class Memory:
    """Every user's sessions and facts. Safe to share between threads, and with other processes."""

    def __init__(self, catalog: Catalog, models: LocalModels, settings: Settings) -> None:
        self._catalog = catalog
        self._settings = settings

    def context(self, user: str, session: str, *, usable: Usable = always) -> Context:
        held = [m for m in self._messages(user, usable) if m.session == session]
        return Context("", tuple(held[-2 * self._settings.window_turns :]))

    def hear(self, user: str, session: str, content: str) -> Heard:
        message = self._store(user, session, "user", content, (), {})
        return (
            self.remember(user, content, message.id) if _STATEMENT.fullmatch(content) else Heard(message.id)
        )

    def say(
        self, user: str, session: str, content: str, *, documents: Sequence[str], details: Mapping[str, Any]
    ) -> Message:
        return self._store(user, session, "assistant", content, documents, details)

    def remember(self, user: str, text: str, message_id: str) -> Heard:
        fact = self.add_fact(user, text, message_id=message_id)
        return Heard(message_id, (fact,), notice=f"Remembered: “{text}”", settled=True)

    def add_fact(self, user: str, text: str, *, message_id: str | None = None) -> Fact:
        fact = Fact(new_id(), required("fact", text), "other", message_id, iso(time.time()))
        with self._catalog.write() as connection:
            version = enrol_user(self._catalog, connection, user).version
            row = {"id": fact.id, "kind": fact.kind, "text": text, "message_id": message_id}
            connection.execute(
                insert(facts).values(user_id=user, version=version, since=time.time(), tentative=False, **row)
            )
        return fact

    def relevant(self, user: str, question: str) -> tuple[Fact, ...]:
        asked = set(content_terms(question))
        return tuple(fact for fact in self.circumstances(user) if asked & set(content_terms(fact.text)))

    def answer(self, user: str, question: str) -> Remembered | None:
        found = self.relevant(user, question) if re.search(r"(?i)\bI\b|我", question) else ()
        return Remembered(" ".join(f"You told me: “{fact.text}”" for fact in found), found) if found else None

    def circumstances(self, user: str) -> tuple[Fact, ...]:
        with self._catalog.read() as connection:
            rows = connection.execute(select(facts).where(facts.c.user_id == user))
            return tuple(Fact(r.id, r.text, r.kind, r.message_id, iso(r.since)) for r in rows)

    def recall(self, user: str, query: str, k: int = 10, *, usable: Usable = always) -> Recall:
        asked = set(content_terms(query))
        found = [m for m in self._messages(user, usable) if asked & set(content_terms(m.content))]
        return Recall(self.relevant(user, query)[:k], tuple(found[:k]))

    def erase(self, user: str) -> None:
        with self._catalog.write() as connection:
            connection.execute(delete(users).where(users.c.id == user))
        self._catalog.scrub()

    def close(self) -> None:
        """Finish background work."""

    def _messages(self, user: str, usable: Usable) -> list[Message]:
        query = select(messages, sessions.c.id.label("session")).join(sessions)
        with self._catalog.read() as connection:
            rows = connection.execute(query.where(messages.c.user_id == user).order_by(messages.c.number))
            held = [
                Message(r.id, r.session, r.role, r.name, r.content, iso(r.at), tuple(r.documents), r.details)
                for r in rows
            ]
        return [message for message in held if not message.documents or usable(message.documents)]

    def _store(
        self, user: str, session: str, role: str, text: str, documents: Sequence[str], details: Any
    ) -> Message:
        check_id("user id", user)
        check_id("session id", session)
        now = time.time()
        message = Message(new_id(), session, role, None, text, iso(now), tuple(documents), details)
        with self._catalog.write() as connection:
            digest = enrol_user(self._catalog, connection, user).digest(text)
            number = connection.scalar(
                self._catalog.insert(sessions)
                .values(user_id=user, id=session, created_at=now, updated_at=now)
                .on_conflict_do_update(index_elements=["user_id", "id"], set_={"updated_at": now})
                .returning(sessions.c.number)
            )
            row = {"id": message.id, "role": role, "at": now, "digest": digest, "content": text}
            connection.execute(
                insert(messages).values(
                    user_id=user, session_number=number, documents=list(documents), details=details, **row
                )
            )
        return message
