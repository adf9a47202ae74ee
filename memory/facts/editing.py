"""Facts that are listed, added, corrected or put back by name, outside the reading of a message."""

import time
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, delete, or_, select

from wellread.core.catalog.schema.memory import chores, facts, mentions
from wellread.core.errors import InvalidInputError, NotFoundError
from wellread.core.text.phrases import phrase
from wellread.core.text.secrets import MASK
from wellread.core.text.terms import plain
from wellread.memory.facts.fact_index import FACT_COLUMNS, FactIndex, IndexedFact, fact_from
from wellread.memory.facts.grounding import is_grounded
from wellread.memory.facts.reading.clauses import runs
from wellread.memory.facts.reading.quotations import without_quotations
from wellread.memory.facts.reading.said import Said
from wellread.memory.facts.reading.statements import Statement
from wellread.memory.facts.writing import Origin
from wellread.memory.filters import MemoryFilter, check_kind
from wellread.memory.limits import read_cursor
from wellread.memory.records import Fact, FactPage, Heard
from wellread.memory.sessions.transcript import MessageRow, is_unlearned, latest_messages
from wellread.memory.store import Store
from wellread.memory.users import find_user, lock_user

# "Remember that" may point at something said a few turns ago.
_LOOK_BACK = 12
_SAME_IN_OTHER_LANGUAGE = 0.7
_TRANSLATED_RUNS = 12

_f = facts.c


class FactEditor:
    def __init__(self, store: Store) -> None:
        self._store = store

    def page(
        self, user: str, limit: int, cursor: str | None, among: MemoryFilter, *, history: bool
    ) -> FactPage:
        moment = time.time() if among.as_of is None else among.as_of
        conditions = [_f.user_id == user, _f.since >= among.after, _f.since <= among.before]
        conditions += [_f.kind.in_(among.kinds)] if among.kinds else []
        conditions += [_f.session == among.session] if among.session else []
        conditions += [_f.number < read_cursor(cursor)] if cursor else []
        if not history:
            lasted = [] if among.as_of is None else [_f.until > moment]
            conditions += [or_(_f.until.is_(None), *lasted), or_(_f.expires.is_(None), _f.expires > moment)]
        query = select(*FACT_COLUMNS).where(*conditions).order_by(_f.number.desc()).limit(limit + 1)
        with self._store.catalog.read() as connection:
            rows = connection.execute(query).all()
        following = str(rows[limit - 1].number) if len(rows) > limit else None
        return FactPage(tuple(map(fact_from, rows[:limit])), following)

    def get(self, user: str, fact_id: str) -> Fact:
        return _named(self._store.fact_index(user)[1], user, fact_id).fact

    def add(self, user: str, text: str, kind: str | None, source: Origin, *, reconcile: bool) -> Fact:
        statement = self._statement(text, text, kind)
        self._store.prepare(user)
        with self._store.writing(user) as (connection, held):
            writer = self._store.writer(connection, held)
            return (writer.learn if reconcile else writer.keep)(statement, source).fact

    def correct(self, user: str, fact_id: str, text: str) -> Fact:
        """The new fact keeps the old one's source, expiry and metadata."""
        statement = self._statement(text, text, None)
        self._store.prepare(user)
        with self._store.writing(user) as (connection, held):
            writer = self._store.writer(connection, held)
            old = _named(writer.stored, user, fact_id)
            if old.until is not None:
                raise InvalidInputError(f"the fact {fact_id} was already replaced: put it back first")
            was = old.fact
            source = Origin(time.time(), None, was.message_id, was.session, was.speaker, old.expires)
            new = writer.keep(statement, replace(source, metadata=was.metadata))
            if new.number != old.number:
                writer.end(old, new)
                _settle(connection, old)
            return new.fact

    def reinstate(self, user: str, fact_id: str, *, keep_both: bool) -> Fact:
        with self._store.writing(user) as (connection, held):
            writer = self._store.writer(connection, held)
            old = last = _named(writer.stored, user, fact_id)
            if old.until is None:
                raise InvalidInputError(f"the fact {fact_id} has not been replaced")
            # An imported history may run in a circle.
            for _ in writer.stored.entries:
                last = writer.stored.find(last.fact.replaced_by) or last
            if last.until is None and not keep_both:
                writer.amend(last, until=max(time.time(), last.since), replaced_by=fact_id)
            _settle(connection, last)
            return writer.amend(old, until=None, replaced_by=None, outranked_by=None).fact

    def undo(self, user: str, request: str) -> Heard:
        """Withdraw the facts of the user's message before `request`, and put back what they replaced.

        A replacement is often noticed only a question later, so a recent one will do instead.
        """
        with self._store.writing(user) as (connection, held):
            writer, rows = self._store.writer(connection, held), latest_messages(connection, user, None, 6)
            said = [origin_of(row) for row in rows if row.role == "user" and row.id != request]
            heirs = {entry.fact.replaced_by for entry in writer.stored.entries}
            last, *earlier = [list(filter(one.gave, writer.stored.current())) for one in said] or [[]]
            told = last or next((own for own in earlier if any(e.fact.id in heirs for e in own)), [])
            back = [old.fact for entry in told for old in writer.withdraw(entry, time.time())]
            for entry in told:
                _settle(connection, entry)
            return Heard(request, tuple(back), tuple(writer.latest(entry).fact for entry in told))

    def remember(self, user: str, text: str, message_id: str) -> Heard:
        """Keep a fact that a chat model proposes, if the user's own recent words bear it out."""
        if MASK in text:
            return Heard(message_id, notice=phrase("secret", text))
        with self._store.catalog.read() as connection:
            before = find_user(connection, user)
            recent = latest_messages(connection, user, None, 20 * _LOOK_BACK)
        session = next((row.session for row in recent if row.id == message_id), None)
        talk = [row for row in recent if row.session == session and not is_unlearned(row)][: 2 * _LOOK_BACK]
        refusal = Heard(message_id, notice=phrase("not theirs", text))
        known = {entry.fact.text: entry.fact for entry in self._store.fact_index(user)[1].current()}
        # A message that says it all is a better source than a later one that only alludes to it.
        bases = (
            (
                row,
                self._basis(
                    text, row.content, "".join(asked.content for asked in talk[at + 1 : at + 2]), drawn_on
                ),
            )
            for drawn_on in ([], list(known))
            for at, row in enumerate(talk)
            if row.role == "user"
        )
        row, quote = next((basis for basis in bases if basis[1]), (None, ""))
        if row is None or before is None:
            return Heard(message_id, (known[text],)) if text in known else refusal
        statement, source = self._statement(text, quote, None), origin_of(row)
        self._store.prepare(user)
        with self._store.catalog.write() as connection:
            held = lock_user(connection, user)
            if held is None or held.epoch != before.epoch:
                return refusal
            writer = self._store.writer(connection, held)
            # A model may keep one of two things that a fact says, which is no rewording of it.
            verbatim = [
                old
                for old in filter(source.gave, writer.stored.entries)
                if old.fact.text in row.content and _share_kept(old.said, statement.said) >= 1 / 2
            ]
            if raw := raw_form(verbatim, statement, source):
                writer.reword(raw, statement, source)
            elif same := already_told(writer.stored.entries, statement, source):
                writer.note(same, statement, source)
            else:
                # What it replaces is for the light model to say, and not for a local guess.
                writer.keep(statement, source)
        return Heard(message_id, tuple(writer.remembered), tuple(writer.replaced)).announced(text)

    def _basis(self, text: str, message: str, before: str, known: Sequence[str]) -> str:
        """The fewest of the user's own words that say the most of what the text says."""
        claim = Said(text, self._store.vectors)
        unquoted = without_quotations(message)
        own = [claim.part(run) for run in runs(message) if plain(run) in unquoted]
        best = max(own, key=lambda run: len(run.terms & claim.terms), default=None)
        if (
            best
            and best.terms & claim.terms
            and is_grounded(text, best.text, before, known, self._store.models)
        ):
            return best.text
        translated = (run for run in own[:_TRANSLATED_RUNS] if run.space != claim.space)
        return next((run.text for run in translated if run.cosine(claim) >= _SAME_IN_OTHER_LANGUAGE), "")

    def _statement(self, text: str, quote: str, kind: str | None) -> Statement:
        said = Said(text, self._store.vectors)
        # Reading it now keeps the models out of the write.
        likeliest = said.kind
        return Statement(said, quote, check_kind(kind) if kind else likeliest)


def origin_of(message: MessageRow) -> Origin:
    return Origin(message.at, message.number, message.id, message.session, message.name)


def already_told(entries: Sequence[IndexedFact], statement: Statement, source: Origin) -> IndexedFact | None:
    """The fact that the same message already gave, of which this is a paraphrase."""
    return next((old for old in entries if source.gave(old) and _is_paraphrase(statement, old.said)), None)


def raw_form(entries: Sequence[IndexedFact], statement: Statement, source: Origin) -> IndexedFact | None:
    """The fact that was made of the same words of the message, unless the user has since corrected it."""
    new, quote = statement.said, statement.quote
    same = [
        old
        for old in entries
        if source.gave(old) and old.current and old.since == source.at and old.said.terms & new.terms
        if old.fact.text in quote or quote in old.fact.text or _is_paraphrase(statement, old.said)
    ]
    return max(same, key=lambda old: len(old.said.terms & new.terms), default=None)


def _is_paraphrase(statement: Statement, old: Said) -> bool:
    new = statement.said
    if old.space != new.space:
        return _share_kept(old, new.part(statement.quote)) == 1
    return _share_kept(old, new) > 1 / 2 and 2 * len(old.terms & new.terms) >= len(new.rare)


def _share_kept(old: Said, new: Said) -> float:
    named = old.rare or old.terms
    return len(named & new.terms) / max(len(named), 1)


def _named(fact_index: FactIndex, user: str, fact_id: str) -> IndexedFact:
    if (entry := fact_index.find(fact_id)) is None:
        raise NotFoundError(f"the user {user} has no fact {fact_id}")
    return entry


def _settle(connection: Connection, entry: IndexedFact) -> None:
    """The user has had their say on this fact, so no chat model is to judge its message again."""
    stating = select(mentions.c.message_number).where(mentions.c.fact_number == entry.number)
    connection.execute(delete(chores).where(chores.c.kind == "extract", chores.c.message_number.in_(stating)))
