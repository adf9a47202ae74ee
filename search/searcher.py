"""Hybrid search."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select

from wellread.core.catalog import Catalog
from wellread.core.errors import InvalidInputError, TooLargeError
from wellread.core.models.local import LocalModels
from wellread.core.schema.library import passages
from wellread.core.terms import content_terms, terms
from wellread.search.directory import Entry, passes
from wellread.search.hits import EVERYTHING, Filter, Hit
from wellread.search.keywords import Clause
from wellread.search.library import Library

MOST_HITS = 200
LONGEST_QUERY = 20_000
_PASSAGES = select(passages).where(passages.c.id.in_(bindparam("ids", expanding=True)))


class Searcher:
    """Safe to share between threads."""

    def __init__(self, catalog: Catalog, models: LocalModels, library: Library) -> None:
        self._catalog = catalog
        self._models = models
        self._library = library

    def search(
        self, query: str, k: int = 5, where: Filter = EVERYTHING, *, earlier: Sequence[str] = ()
    ) -> list[Hit]:
        """The best `k` passages. `earlier` is the conversation so far, oldest first, for a follow-up."""
        check_query(query)
        if not 1 <= k <= MOST_HITS:
            raise InvalidInputError(f"k must be from 1 to {MOST_HITS}, not {k}")
        view = self._library.view()
        if view is None or not (scope := view.directory.scope(where)).entries:
            return []
        indexes = view.indexes
        clauses = [Clause((term,)) for term in dict.fromkeys(content_terms(query) or terms(query))]
        words = indexes.keywords.search(clauses, max(k, 50), None if scope.is_whole else scope.entries)
        vector = self._models.embedder(indexes.generation.embedder).embed_query(query)
        near = indexes.nearest(vector, max(k, 50), scope)
        cosines = {own: entry[0] for own, entry in near.items()} | indexes.exact.cosines(
            vector, words.keys() - near.keys()
        )
        top = max((entry[0] for entry in words.values()), default=1)
        scores = {
            own: cosines.get(own, 0) + 0.5 * words.get(own, (0,))[0] / top
            for own, entry in (words | near).items()
            if entry[1] in scope.entries
        }
        best = sorted(scores, key=lambda own: -scores[own])[:k]
        with self._catalog.read() as connection:
            rows = {row.id: row for row in connection.execute(_PASSAGES, {"ids": best})}
        return [
            _hit(rows[own], scope.entries[rows[own].content_id], scores[own]) for own in best if own in rows
        ]

    def usable(self, document_ids: Sequence[str], where: Filter = EVERYTHING) -> bool:
        """Whether all of the documents still exist and pass the filter."""
        view = self._library.view()
        known = view.directory.by_id if view else {}
        return all(own in known and passes(known[own], where) for own in document_ids)


def check_query(query: str) -> None:
    if not query.strip():
        raise InvalidInputError("the question is empty")
    if len(query) > LONGEST_QUERY:
        raise TooLargeError(f"the question has {len(query):,} characters, and the limit is {LONGEST_QUERY:,}")


def _hit(row, copies: Sequence[Entry], score: float) -> Hit:  # type: ignore[no-untyped-def]
    entry = copies[0]
    source, *others = (f"{copy.source}/{row.member}".rstrip("/") for copy in copies)
    return Hit(
        entry.id,
        source,
        row.page,
        row.heading,
        row.text,
        score,
        row.title,
        entry.date,
        entry.collection,
        row.sheet,
        (row.first_row, row.last_row) if row.first_row else None,
        tuple(others),
        row.kind,
        row.body_start,
        row.ordinal,
        {},
        row.context,
    )
