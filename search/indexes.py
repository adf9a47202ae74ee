"""One generation's indexes, and which of them answers a vector search."""

import logging
import threading
from contextlib import suppress
from pathlib import Path

from wellread.core import changelog
from wellread.core.catalog import Catalog
from wellread.core.errors import StorageError
from wellread.core.generations import Generation
from wellread.core.models.runtime import Floats
from wellread.core.progress import OnProgress
from wellread.search.chroma import ChromaIndex
from wellread.search.directory import Scope
from wellread.search.exact import ExactVectors, Neighbours, best_of
from wellread.search.keywords import KeywordIndex

log = logging.getLogger("wellread")

INDEX_FOLDER = "index"
# Up to this many passages, one matrix product beats a Chroma query and misses nothing.
EXACT_BELOW = 20_000
# From this many, opening Chroma beats reading every vector, even for a single search.
OPEN_CHROMA_FROM = 100_000
_POLL_SECONDS = 0.5
_RETRY_SECONDS = 10


class Indexes:
    def __init__(self, catalog: Catalog, generation: Generation, home: Path) -> None:
        folder = home / INDEX_FOLDER / generation.token
        self.generation = generation
        self.keywords = KeywordIndex(catalog, generation, folder)
        self.exact = ExactVectors(catalog, generation)
        self.chroma = ChromaIndex(catalog, generation, folder)
        self._catalog = catalog
        self._follower: threading.Thread | None = None
        self._starting = threading.Lock()
        self._closing = threading.Event()

    def publish(self, on_progress: OnProgress) -> None:
        """Bring both indexes up to the log. Where another process holds Chroma, that one does it."""
        with self._catalog.read() as connection:
            head = changelog.head(connection)
            sealed = self.chroma.sealed_position()
            current = 0 < sealed <= head and not changelog.since(
                connection, sealed, head, "vectors", self.generation.id
            )
        self.keywords.follow(head, wait=True)
        if not current and self.chroma.open():
            try:
                self.chroma.follow(on_progress)
            finally:
                if self._follower is None:
                    self.chroma.close()

    def keep_following(self) -> None:
        """From now on hold Chroma whenever it is free, and apply what any process writes."""
        with self._starting:
            if self._follower is None:
                self._follower = threading.Thread(target=self._follow, name="wellread-index", daemon=True)
                self._follower.start()

    def nearest(self, query: Floats, limit: int, scope: Scope) -> Neighbours:
        if scope.vectors >= OPEN_CHROMA_FROM and self._follower is None:
            with suppress(StorageError):
                if self.chroma.sealed_position():
                    self.chroma.open()
            self.keep_following()
        if scope.vectors >= EXACT_BELOW and self.chroma.position:
            try:
                if (found := self._from_chroma(query, limit, scope)) is not None:
                    return found
            except StorageError as error:
                log.warning("%s", error)
        return self.exact.nearest(query, limit, scope.embedded, scope.vectors) if scope.vectors else {}

    def close(self) -> None:
        self._closing.set()
        if self._follower:
            self._follower.join()
        self.chroma.close()

    def _from_chroma(self, query: Floats, limit: int, scope: Scope) -> Neighbours | None:
        """Chroma's answer, with what it has not applied yet searched exactly."""
        position, late = self.chroma.position, frozenset[int]()
        if position < scope.head:
            with self._catalog.read() as connection:
                late = scope.embedded.intersection(
                    changelog.since(connection, position, scope.head, "vectors", self.generation.id)
                )
        found = self.chroma.nearest(query, limit, None if scope.is_whole else scope.embedded)
        if found is None or not late:
            return found
        return best_of(found | self.exact.nearest(query, limit, late, scope.size_of(late)), limit)

    def _follow(self) -> None:
        pause = 0.0
        while not self._closing.wait(pause):
            pause = _POLL_SECONDS
            try:
                if self.chroma.is_open and not self.chroma.is_on_disk():
                    self.chroma.close(sound=False)
                if self.chroma.open():
                    self.chroma.follow(stop=self._closing)
            except (StorageError, OSError) as error:
                log.warning("%s", error)
                pause = _RETRY_SECONDS
