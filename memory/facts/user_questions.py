"""Answers from memory alone, to questions about the user or the conversation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wellread.core.text.phrases import listing, phrase, quoting
from wellread.memory.facts.fact_index import FactIndex, IndexedFact
from wellread.memory.facts.reading.comparing import answering, answering_instead
from wellread.memory.facts.reading.said import Said
from wellread.memory.facts.reading.statements import SURE
from wellread.memory.recall.finder import Finder, UserMessage
from wellread.memory.records import Fact, Remembered, Usable, is_usable
from wellread.memory.sessions.transcript import ERASED, is_unlearned, latest_messages
from wellread.memory.sessions.window import clip
from wellread.memory.store import Store
from wellread.memory.times import iso
from wellread.memory.users import User

_MOST_SHOWN = 4
_MOST_TURNS = 8
_MOST_LISTED = 40
_QUOTE_TOKENS = 150
_LOOK_BACK = 200
# Set on the scenarios set. Evidence is shown from this chance, and from this share of the best one's.
_LEAST, _OF_THE_BEST = 0.03, 0.15
# Below this, the reply says that it is unsure, and shows more.
_UNSURE = 0.3
# A message is shown in place of its own fact only if the rest of it answers.
_BETTER_THAN_ITS_FACT = 0.3
# Where the documents have no answer, the user can tell at a glance whether this was meant.
_WORTH_AN_ASIDE = 0.8
_SHORT = 120
_MAY_TELL, _OTHERS = 0.03, 0.85


@dataclass(frozen=True, slots=True)
class _Evidence:
    said: Said
    at: float
    message: tuple[str | None, str | None]
    fact: Fact | None = None


class Answerer:
    def __init__(self, store: Store, finder: Finder) -> None:
        self._store = store
        self._finder = finder

    def answer(
        self, user: str, question: str, session: str | None, usable: Usable, *, about_self: bool
    ) -> Remembered | None:
        """Unless the question is known to be `about_self`, only evidence on its matter is looked for."""
        found, fact_index = self._store.fact_index(user)
        asked = Said(question, self._store.vectors)
        wanted = asked.likeliest("questions", but="general") if about_self else "matter"
        if wanted == "everything":
            return _everything(fact_index.current(), question)
        if wanted not in ("matter", "past"):
            return self._conversation(user, question, session, wanted, usable)
        if found is None:
            return None
        if wanted == "past" and (past := self._past(found, fact_index, asked)):
            return past
        return self._present(found, fact_index, asked, about_self=about_self)

    def _past(self, user: User, fact_index: FactIndex, asked: Said) -> Remembered | None:
        ended = [_of(entry) for entry in self._finder.facts_on(user, fact_index, asked) if not entry.current]
        return _shown("told before", asked.text, ended, answering(asked, [one.said for one in ended]))

    def _present(
        self, user: User, fact_index: FactIndex, asked: Said, *, about_self: bool
    ) -> Remembered | None:
        # A question that was taken for a statement is no answer to itself.
        entries = [e for e in self._finder.facts_on(user, fact_index, asked) if e.said.text != asked.text]
        rows = self._finder.messages_on(user, asked)
        over = {entry.number for entry in fact_index.entries if not entry.current}
        remarks = [
            _Evidence(row.said, row.at, (row.session, row.id))
            for row in rows
            if over.isdisjoint(row.quotes) and _may_tell(row.said)
        ]
        evidence = [*map(_of, entries), *remarks]
        chances = dict(zip(evidence, answering(asked, [one.said for one in evidence]), strict=True))
        _follow_changes(chances, rows)
        for entry in sorted(entries, key=lambda entry: entry.since):
            # "Sorry, it's John" answers whatever the fact before it did.
            if later := _successor(fact_index, entry):
                chances[_of(later)] = max(chances.get(_of(later), 0), chances[_of(entry)])
        for entry in entries:
            if not entry.current:
                del chances[_of(entry)]
        chances = _one_for_each_message(chances, remarks)
        if not about_self:
            adding = (one for one in chances if one.said.terms - asked.terms)
            best = sorted(adding, key=lambda one: -chances[one])[:_MOST_SHOWN]
            texts = [one.said for one in best]
            english = all(said.space == "english" for said in (asked, *texts))
            reranker = self._store.models.reranker(english=english)
            instead = _shown("told", asked.text, best, answering_instead(asked, texts, reranker))
            if instead and instead.chance >= SURE:
                return instead
            near = [one for one in best if chances[one] >= _WORTH_AN_ASIDE]
            aside = _shown("told", asked.text, near, [chances[one] for one in near])
            return aside and replace(aside, chance=0, aside=True)
        return _shown("told", asked.text, list(chances), list(chances.values())) or _asked_before(asked, rows)

    def _conversation(
        self, user: str, question: str, session: str | None, turn: str, usable: Usable
    ) -> Remembered:
        with self._store.catalog.read() as connection:
            if session is None:
                session = next((row.session for row in latest_messages(connection, user, None, 1)), None)
            rows = list(latest_messages(connection, user, session, _LOOK_BACK, oldest=turn == "first"))
            if turn == "conversation" and len(rows) <= 1:
                rows = list(latest_messages(connection, user, None, _LOOK_BACK))
                rows = [row for row in rows if not is_unlearned(row)]
        role = "assistant" if turn == "answer" else "user"
        rows = [
            row
            for row in rows
            if row.role == role and row.content not in (question, ERASED) and is_usable(row.documents, usable)
        ]
        texts = [clip(row.content, _QUOTE_TOKENS) for row in rows[:_MOST_TURNS]]
        if not texts:
            return Remembered(phrase("no earlier", question))
        if turn == "conversation":
            return Remembered(listing("talked", question, reversed(texts)))
        text = quoting("i said" if role == "assistant" else "you said", question, texts[:1])
        return Remembered(text, documents=tuple(rows[0].documents))


def _asked_before(asked: Said, rows: Sequence[UserMessage]) -> Remembered | None:
    """For "What did I ask about the printer?", which no statement answers."""
    others = [row.said for row in rows if not row.quotes and row.said.terms != asked.terms]
    named = [said for said, chance in zip(others, answering(asked, others), strict=True) if chance >= SURE]
    texts = [clip(said.text, _QUOTE_TOKENS) for said in named if said.rare & asked.terms]
    return Remembered(quoting("you said", asked.text, texts[:_MOST_SHOWN]), chance=_LEAST) if texts else None


def _of(entry: IndexedFact) -> _Evidence:
    return _Evidence(entry.said, entry.since, (entry.fact.session, entry.fact.message_id), entry.fact)


def _follow_changes(chances: dict[_Evidence, float], rows: Sequence[UserMessage]) -> None:
    """A change on no other subject, such as "pushed it to May", answers what the message before it did."""
    by_turn, by_message = {row.turn: row for row in rows}, defaultdict(list)
    for one in chances:
        by_message[one.message].append(one)
    for row in reversed(rows):
        if before := by_turn.get(row.turn - 1):
            answered = max((chances[one] for one in by_message[before.session, before.id]), default=0)
            elsewhere = float((row.said.subjects * (1 - before.said.subjects)).max())
            for one in by_message[row.session, row.id]:
                chances[one] = max(chances[one], answered * row.said.stance["ends"] * (1 - elsewhere))


def _one_for_each_message(
    chances: dict[_Evidence, float], remarks: Sequence[_Evidence]
) -> dict[_Evidence, float]:
    """A message or its facts, and not both."""
    for remark in remarks:
        chance, own = (
            chances.pop(remark),
            [one for one in chances if one.fact and one.message == remark.message],
        )
        best, text = max(map(chances.__getitem__, own), default=-1), remark.said.text
        if own and remark.said.voice["mixed"] >= SURE:
            continue
        if len(own) == 1 and own[0].said.text in text and len(text) <= _SHORT:
            # The few words around a fact often complete it.
            del chances[own[0]]
            chances[replace(own[0], said=remark.said)] = max(chance, best)
        elif chance >= best + _BETTER_THAN_ITS_FACT:
            chances = {one: kept for one, kept in chances.items() if one not in own} | {remark: chance}
    return chances


def _may_tell(message: Said) -> bool:
    """Whether it may be the user's own news, and not a question, small talk or someone else's words."""
    return message.tells + message.voice["remark"] >= _MAY_TELL and message.voice["others"] < _OTHERS


def _successor(fact_index: FactIndex, entry: IndexedFact) -> IndexedFact | None:
    """The current fact that came after this one and took its place, or may have."""
    later = fact_index.find(entry.fact.replaced_by or entry.fact.outranked_by)
    if later is None or later.since < entry.since or later.number == entry.number:
        return None
    return later if later.current else None


def _shown(
    name: str, like: str, evidence: Sequence[_Evidence], chances: Sequence[float]
) -> Remembered | None:
    """The likeliest few, in the user's own words, dated and newest first."""
    ranked = sorted(zip(chances, evidence, strict=True), key=lambda pair: (-pair[0], -pair[1].at))
    if (top := max(chances, default=0)) < _LEAST:
        return None
    least = _OF_THE_BEST * top if top >= _UNSURE else _OF_THE_BEST * _LEAST
    best = sorted((one for chance, one in ranked[:_MOST_SHOWN] if chance >= least), key=lambda one: -one.at)
    lines = [phrase("dated", like, clip(one.said.text, _QUOTE_TOKENS), iso(one.at)[:10]) for one in best]
    if top < _UNSURE:
        text = listing("told, unsure", like, lines)
    else:
        text = phrase(name, like, lines[0]) if len(lines) == 1 else listing(f"{name}, several", like, lines)
    return Remembered(text, tuple(one.fact for one in best if one.fact), chance=top)


def _everything(entries: Sequence[IndexedFact], like: str) -> Remembered:
    facts = tuple(entry.fact for entry in entries[:_MOST_LISTED])
    if not facts:
        return Remembered(phrase("know nothing", like))
    more = f"\n{phrase('know more', like, len(entries) - len(facts))}" if len(entries) > len(facts) else ""
    return Remembered(listing("know", like, (fact.text for fact in facts)) + more, facts)
