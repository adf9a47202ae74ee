"""One user's messages as ranking needs them: terms, neighbours, speakers and times."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from math import log1p
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, select

from wellread.core.schema.memory import messages
from wellread.memory.reading.patterns import pattern
from wellread.memory.reading.verbs import base_terms
from wellread.memory.recall.growing import Growing
from wellread.memory.recall.shelf import Shelf
from wellread.memory.spaces import space_of
from wellread.memory.users import User

# The position of a neighbour that does not exist. Arrays that neighbours index end in a spare zero.
NOWHERE = -1

_TRAITS = np.dtype(
    [
        ("session", np.int64),
        ("speaker", np.int64),
        ("before", np.int64),
        ("after", np.int64),
        ("at", np.float64),
        ("length", np.float32),
        ("asks", np.float32),
        ("dated", np.float32),
        ("worth", np.float32),
    ]
)
_DATED = pattern(
    r"""\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|the other day|(?:19|20)\d\d|years|months
    |weeks|(?:last|next|this) (?:week|month|year|night|summer|winter|spring|fall|autumn|mon|tue|wed|thu|fri
    |sat|sun)\w*)\b|[昨今明前后去][天年晚]|[上下这]个?(?:周|月|星期)|最近|[天周月年]前|\d[月号日]"""
)
_SPECIFIC = pattern(r"(?-i:(?<=[a-z,] )[A-Z][a-z]+)|\d+|[\"“《]")
_SAMPLE = 1000
_MOST_SPECIFICS = 4
_MOST_NEW_TERMS = 20
_TERM_BYTES = 200

# Tuned on the locomo set: what makes a message worth recalling, whatever the query.
_SPECIFIC_WORTH = 0.7
_NEW_TERMS_WORTH = 0.55
_DATED_WORTH = 0.4
_OPENING_WORTH = 0.3
_QUESTION_WORTH = -0.6
# An assistant's messages are long and full of detail, which the weights above would take for worth.
_ASSISTANT_WORTH = -1.0


class MessageIndex:
    """Messages are only ever appended: removing one starts a new epoch, and so a new index."""

    def __init__(self) -> None:
        self.shelf = Shelf()
        self.speakers: dict[str, int] = {}
        self.sessions: dict[int, int] = {}
        self._traits = {name: Growing(_TRAITS[name]) for name in _TRAITS.names or ()}
        self._postings: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
        # Each session's first and last position.
        self._ends: list[list[int]] = []
        self._version = 0
        self._occurrences = 0

    def __len__(self) -> int:
        return len(self.shelf.numbers.rows)

    def __getitem__(self, trait: str) -> NDArray[Any]:
        return self._traits[trait].rows

    @property
    def size(self) -> int:
        text = _TERM_BYTES * len(self._postings) + 4 * self._occurrences
        return self.shelf.size + text + 2 * _TRAITS.itemsize * len(self)

    def positions(self, term: str) -> NDArray[np.int64]:
        """A message's position, once for each time that it holds the term."""
        return np.array(self._postings.get(term, ()), np.int64)

    def refresh(self, connection: Connection, user: User) -> None:
        with self.shelf.lock:
            if user.version <= self._version:
                return
            last = int(self.shelf.numbers.rows[-1]) if len(self) else 0
            m = messages.c
            query = select(m.number, m.session_number, m.role, m.name, m.at, m.content)
            query = query.where(m.user_id == user.id, m.number > last).order_by(m.number)
            for rows in connection.execute(query).partitions(5000):
                self._append(rows)
            self._version = user.version

    def _append(self, rows: Sequence[Row[*tuple[Any, ...]]]) -> None:
        start = len(self)
        traits = np.array([self._enter(at, *row[1:]) for at, row in enumerate(rows, start)], _TRAITS)
        for name, column in self._traits.items():
            column.extend(traits[name])
        follows = np.flatnonzero(traits["before"] != NOWHERE)
        self["after"][traits["before"][follows]] = start + follows
        self.shelf.add([row.number for row in rows], [space_of(row.content) for row in rows])

    def _enter(
        self, position: int, session_number: int, role: str, name: str | None, at: float, content: str
    ) -> tuple[float, ...]:
        session = self.sessions.setdefault(session_number, len(self.sessions))
        if session == len(self._ends):
            self._ends.append([position, NOWHERE])
        first, before = self._ends[session]
        self._ends[session][1] = position
        terms = base_terms(content)
        new_terms = 0
        for term in terms:
            posting = self._postings[term]
            new_terms += not posting or posting[-1] < first
            posting.append(position)
        self._occurrences += len(terms)
        speaker = self.speakers.setdefault(name or role, len(self.speakers))
        sample = content[:_SAMPLE]
        dated = bool(_DATED.search(sample))
        # People who greet each other by name are not being specific.
        specifics = sum(not self._is_speaker(word) for word in _SPECIFIC.findall(sample))
        worth = (
            _SPECIFIC_WORTH * log1p(min(specifics, _MOST_SPECIFICS))
            + _NEW_TERMS_WORTH * log1p(min(new_terms, _MOST_NEW_TERMS))
            + _DATED_WORTH * dated
            + _OPENING_WORTH * (before in (NOWHERE, first))
            + _QUESTION_WORTH * content.rstrip().endswith(("?", "？"))
            + _ASSISTANT_WORTH * (role == "assistant" and not name)
        )
        return (
            session,
            speaker,
            before,
            NOWHERE,
            at,
            len(terms),
            "?" in sample or "？" in sample,
            dated,
            worth,
        )

    def _is_speaker(self, word: str) -> bool:
        if len(self.speakers) > 8:
            return word in self.speakers
        return any(name.startswith(word) for name in self.speakers)
