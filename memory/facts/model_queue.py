"""Work for the chat model, queued in the transaction that stores its message, so that no crash loses any."""

import logging
import threading
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, delete, func, select, update

from wellread.core.catalog.schema.memory import chores, messages
from wellread.core.chat.messages import Usage, estimate_tokens
from wellread.core.errors import ChatModelError, ContentFilterError
from wellread.core.text.sentences import questions
from wellread.memory.background import Background
from wellread.memory.facts.light_model import MESSAGE_TOKENS, UnusableReplyError
from wellread.memory.facts.reading.said import Said
from wellread.memory.facts.reading.statements import DOUBTFUL, statements
from wellread.memory.facts.reviewing import Apply, Reviewer
from wellread.memory.records import Fact
from wellread.memory.sessions.transcript import ERASED, MESSAGES, MessageRow, read_messages, turn_before
from wellread.memory.sessions.window import find_summary
from wellread.memory.store import Store
from wellread.memory.times import iso
from wellread.memory.users import User, find_user, lock_user

_log = logging.getLogger(__name__)

# Another process takes a chore over after this long. Doing one twice is harmless.
_LEASE_SECONDS = 30
_POLL_SECONDS = 2
_WATCH_SECONDS = 0.02
_LONGEST_WAIT_SECONDS = 300
_TRIES_FOR_A_USABLE_REPLY = 3
_CLOSING_SECONDS = 5
# One call for every few turns that leave the window, not one for each.
_MESSAGES_PER_SUMMARY = 8
_MESSAGES_PER_CALL = 10
_MOST_UNCONFIRMED = 3
# A chat's prompt holds its last messages word for word, so they can wait to share a call.
_TURNS_PER_CALL = 4
_GATHERING_SECONDS = 300
_CATCHING_UP_SECONDS = 5

_m = messages.c


class _Chat(NamedTuple):
    session: str
    turns_to_wait: int
    has_unread: bool


class ModelQueue:
    """Does nothing without a chat model."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._reviewer = Reviewer(store)
        self._enabled = bool(store.settings.model)
        self._worker = Background("wellread-memory-model", idle_seconds=_POLL_SECONDS)
        self._started = False
        self._working = threading.Lock()
        # By user: the chat that has just had a call, and whether the wait for more messages is over.
        self._chats: dict[str, _Chat] = {}
        self._urgent: dict[str, None] = {}

    @property
    def usage(self) -> Usage:
        return self._reviewer.model.usage

    def extract_from(self, connection: Connection, message: int, said: Said, *, stated: bool) -> bool:
        """Queue the message if it `stated` or may hold a fact, or replies to the assistant's question."""
        if not self._enabled:
            return False
        if not stated and said.tells + said.voice["remark"] / 2 < DOUBTFUL:
            before = turn_before(connection, message)
            if not (before and before.role == "assistant" and questions(before.content)):
                return False
            if "asks" in before.details:  # Wellread's own question, such as whether to erase.
                return False
        self._queue(connection, message, "extract")
        return True

    def summarise(self, connection: Connection, session: int) -> bool:
        """Queue a summary if enough has left the window since the last one."""
        summary = find_summary(connection, session) if self._enabled else None
        if summary is None:
            return False
        unwritten = (
            _m.session_number == session,
            _m.number > summary.written_through,
            _m.number <= summary.through,
        )
        count, first = connection.execute(select(func.count(), func.min(_m.number)).where(*unwritten)).one()
        if count >= _MESSAGES_PER_SUMMARY:
            self._queue(connection, first, "summarise")
        return bool(count >= _MESSAGES_PER_SUMMARY)

    def start(self) -> None:
        if self._enabled:
            self._started = True
            self._worker.submit("chores", self._do_next)

    def heard(self, user: str, session: str, *, queued: bool) -> None:
        """A message is read at once, unless its chat has just had a call."""
        chat = self._chats.pop(user, None)
        if chat is None or chat.session != session:
            chat = _Chat(session, turns_to_wait=1, has_unread=bool(chat and chat.has_unread))
        chat = _Chat(session, chat.turns_to_wait - 1, chat.has_unread or queued)
        if chat.turns_to_wait:
            self._chats[user] = chat
        elif chat.has_unread:
            self._hurry(user)
            self._chats[user] = _Chat(session, _TURNS_PER_CALL, has_unread=False)

    def catch_up(self, user: str, session: str | None = None) -> None:
        """Before facts are used, give the model a moment for what has gathered outside this session."""
        if (chat := self._chats.get(user)) and chat.has_unread and chat.session != session:
            self._hurry(user)
            deadline = time.monotonic() + _CATCHING_UP_SECONDS
            while time.monotonic() < deadline and self._is_unread(user):
                time.sleep(_WATCH_SECONDS)

    def resume(self) -> None:
        """Take up whatever an earlier process left undone."""
        if not self._started:
            self.start()

    def finish(self, user: str, seconds: float) -> None:
        """Do a user's chores in this thread, until they are done, the model fails or the time is up."""
        deadline = time.monotonic() + seconds
        while self._enabled and time.monotonic() < deadline and self._do_one(user):
            pass
        # The worker may have taken one of them.
        while self._working.locked() and time.monotonic() < deadline and self._is_unread(user):
            time.sleep(_WATCH_SECONDS)
        self._hurry(user)

    def unconfirmed(self, user: str, question: str) -> list[Fact]:
        """Doubtful statements that the model has yet to judge, so that the next question sees them anyway."""
        if not self._enabled:
            return []
        waiting = MESSAGES.join(chores).where(
            _m.user_id == user, chores.c.kind == "extract", _m.content != question
        )
        with self._store.catalog.read() as connection:
            rows = connection.execute(waiting.order_by(_m.number.desc()).limit(_MOST_UNCONFIRMED)).all()
        found = [
            Fact(f"{row.id}-{at}", one.quote, "unconfirmed", row.id, iso(row.at), session=row.session)
            for row in rows
            for at, one in enumerate(statements(Said(row.content, self._store.vectors), ERASED))
            if not one.sure
        ]
        return found[:_MOST_UNCONFIRMED]

    def close(self) -> None:
        for user, chat in list(self._chats.items()):
            if chat.has_unread:
                self._hurry(user)
        self._worker.close(_CLOSING_SECONDS)

    def _queue(self, connection: Connection, message: int, kind: str) -> None:
        row = {"message_number": message, "kind": kind, "due": 0, "attempts": 0}
        connection.execute(self._store.catalog.insert(chores).on_conflict_do_nothing(), row)

    def _hurry(self, user: str) -> None:
        if self._enabled:
            self._chats.pop(user, None)
            self._urgent[user] = None
            self.start()

    def _do_next(self) -> bool:
        with self._working:
            if (user := next(iter(list(self._urgent)), None)) is None:
                return self._do_one()
            del self._urgent[user]
            if self._do_one(user):
                self._urgent[user] = None
            return True

    def _is_unread(self, user: str) -> bool:
        """Whether one of the user's chores has yet to end its first try."""
        unread = select(_m.number).join(chores).where(_m.user_id == user, chores.c.attempts == 0)
        with self._store.catalog.read() as connection:
            return connection.scalar(unread.limit(1)) is not None

    def _do_one(self, user: str | None = None) -> bool:
        """Do the oldest chore that is due, with those that can share its call, and say whether to go on."""
        due = (
            MESSAGES.add_columns(chores.c.kind, chores.c.attempts)
            .join(chores)
            .where(chores.c.due <= time.time())
        )
        tried = (chores.c.due > 0) | (chores.c.attempts > 0)
        ripe = (chores.c.kind != "extract") | tried | (_m.at < time.time() - _GATHERING_SECONDS)
        with self._store.catalog.read() as connection:
            own = due.where(ripe if user is None else _m.user_id == user)
            row = connection.execute(own.order_by(chores.c.message_number).limit(1)).first()
            if row is None:
                return False
            numbers = [row.number] if row.kind != "extract" else _batch(connection, due, row)
        this = (chores.c.message_number.in_(numbers), chores.c.kind == row.kind)
        with self._store.catalog.write() as connection:
            claim = update(chores).where(*this, chores.c.due <= time.time())
            claim = claim.values(due=time.time() + _LEASE_SECONDS).returning(chores.c.message_number)
            numbers, owner = list(connection.scalars(claim)), find_user(connection, row.user_id)
            # Read again, so that the text and the epoch belong together.
            rows = read_messages(connection, sorted(numbers))
            if owner is None or not rows:
                return True
        this = (chores.c.message_number.in_(numbers), chores.c.kind == row.kind)
        try:
            apply = (
                self._reviewer.extract(rows) if row.kind == "extract" else self._reviewer.summarise(rows[0])
            )
        except (ChatModelError, UnusableReplyError) as error:
            unusable = isinstance(error, UnusableReplyError | ContentFilterError)
            self._postpone(row, this, unusable=unusable)
            return unusable
        self._conclude(owner, this, len(rows), apply)
        return True

    def _conclude(self, owner: User, this: Sequence[ColumnElement[bool]], count: int, apply: Apply) -> None:
        if self._worker.stopped:
            return
        with self._store.catalog.write() as connection:
            held = lock_user(connection, owner.id)
            left = connection.scalar(select(func.count()).select_from(chores).where(*this))
            if held is None or held.epoch != owner.epoch or left != count:
                # The model read what has since been erased, or settled by the user, so it must read again.
                connection.execute(update(chores).where(*this).values(due=0))
            else:
                connection.execute(delete(chores).where(*this))
                apply(connection, held)

    def _postpone(self, row: MessageRow, this: Sequence[ColumnElement[bool]], *, unusable: bool) -> None:
        _log.warning("the chat model gave memory %s", "an unusable reply" if unusable else "no reply")
        if self._worker.stopped:
            return
        with self._store.catalog.write() as connection:
            if unusable and row.attempts + 1 >= _TRIES_FOR_A_USABLE_REPLY:
                connection.execute(delete(chores).where(*this))
            else:
                due = time.time() + min(2 ** min(row.attempts, 20), _LONGEST_WAIT_SECONDS)
                connection.execute(update(chores).where(*this).values(due=due, attempts=row.attempts + 1))


def _batch(connection: Connection, due: Select[Any], first: MessageRow) -> list[int]:
    """The numbers of the same speaker's waiting messages that fit in one call."""
    same = due.where(_m.user_id == first.user_id, chores.c.kind == "extract", _m.name == first.name)
    numbers, room = [first.number], MESSAGE_TOKENS - estimate_tokens(first.content)
    later = same.where(_m.number > first.number).order_by(_m.number).limit(_MESSAGES_PER_CALL - 1)
    for row in connection.execute(later).all():
        if (room := room - estimate_tokens(row.content)) >= 0:
            numbers.append(row.number)
    return numbers
