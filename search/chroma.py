"""The embedded Chroma index. Only the holder of the index lock opens it.

Two processes on one folder lose vectors, and a killed one can leave a folder that crashes the next. So the
folder is sealed with a list of its files when it is closed, and one that does not match is never opened.
"""

import json
import shutil
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import select

from wellread.core import changelog
from wellread.core.catalog import Catalog, batches
from wellread.core.errors import StorageError
from wellread.core.generations import Generation
from wellread.core.models.runtime import Floats
from wellread.core.progress import OnProgress, Progress, unwatched
from wellread.core.schema.library import cuts
from wellread.core.vectors import unpack
from wellread.search.exact import Neighbours, stored_vectors

FOLDER = "chroma"
# Chroma stalls every thread of the process while it adds.
_VECTORS_A_CALL = 200


class ChromaIndex:
    """`position` is how far it has applied the log. Safe to share between threads."""

    def __init__(self, catalog: Catalog, generation: Generation, folder: Path) -> None:
        self._catalog = catalog
        self._generation = generation
        self._path = folder / FOLDER
        self._seal = folder / "chroma.json"
        self._index_lock = catalog.lock(f"chroma-{generation.token}")
        self._using = threading.RLock()
        self._following = threading.Lock()
        self._client: Any = None
        self._collection: Any = None
        self.position = 0

    @property
    def is_open(self) -> bool:
        return self._collection is not None

    def sealed_position(self) -> int:
        """How far the closed folder has applied the log: 0 if it is missing, open or damaged."""
        try:
            seal = json.loads(self._seal.read_bytes())
            return int(seal["position"]) if seal["files"] == self._files() else 0
        except (OSError, ValueError, LookupError, TypeError):
            return 0

    def open(self) -> bool:
        """Take the index lock, if it is free, and open the folder. Says whether it is open."""
        from filelock import Timeout

        with self._using:
            if self.is_open:
                return True
            try:
                self._index_lock.acquire(blocking=False)
            except Timeout:
                return False
            with self._catalog.read() as connection:
                position = self.sealed_position()
                self.position = position if position <= changelog.head(connection) else 0
            with self._failures():
                if not self.position:
                    shutil.rmtree(self._path, ignore_errors=True)
                self._seal.unlink(missing_ok=True)
                self._connect()
            return True

    def follow(self, on_progress: OnProgress = unwatched, stop: threading.Event | None = None) -> None:
        """Apply the log, if the index is open."""
        generation = self._generation
        with self._following, self._catalog.read() as connection:
            head = changelog.head(connection)
            changed = changelog.since(connection, self.position, head, "vectors", generation.id)
            sizes: dict[int, int] = {}
            for batch in batches(changed):
                mine = (cuts.c.content_id.in_(batch), cuts.c.generation_id == generation.id)
                sizes |= dict(
                    connection.execute(select(cuts.c.content_id, cuts.c.passages).where(*mine)).all()
                )
            for batch in batches([own for own in changed if own not in sizes and self.position], 500):
                self._call("delete", where={"content": {"$in": list(batch)}})
            done, total = 0, sum(sizes.values())
            for rows in stored_vectors(connection, generation, sorted(sizes), _VECTORS_A_CALL):
                if not self.is_open or (stop and stop.is_set()):
                    return
                ids, contents, blobs = zip(*rows, strict=True)
                labels = [{"content": content} for content in contents]
                self._call("add", ids=list(map(str, ids)), embeddings=unpack(blobs), metadatas=labels)
                done += len(rows)
                on_progress(Progress("indexing", done, total))
            if self.is_open:
                self.position = head

    def nearest(self, query: Floats, limit: int, within: Collection[int] | None) -> Neighbours | None:
        """None if the index is not open."""
        where = None if within is None else {"content": {"$in": list(within)}}
        found = self._call(
            "query",
            query_embeddings=query[None],
            n_results=limit,
            where=where,
            include=["distances", "metadatas"],
        )
        if found is None:
            return None
        entries = zip(found["ids"][0], found["distances"][0], found["metadatas"][0], strict=True)
        return {int(own): (1 - distance, labels["content"]) for own, distance, labels in entries if labels}

    def count(self) -> int | None:
        count: int | None = self._call("count")
        return count

    def is_on_disk(self) -> bool:
        return self._path.is_dir()

    def close(self, *, sound: bool = True) -> None:
        """Close and free the lock. A folder that is not `sound` gets no seal, and so is rebuilt."""
        with self._using:
            client, self._client, self._collection = self._client, None, None
            try:
                if client is not None:
                    client.close()
                    if sound and self.is_on_disk():
                        self._seal.write_text(json.dumps({"position": self.position, "files": self._files()}))
            finally:
                self.position = 0
                self._index_lock.release(force=True)

    def _connect(self) -> None:
        import chromadb

        # Stated in full, since Chroma would otherwise take these from a `.env` in the working folder.
        settings = chromadb.config.Settings(
            anonymized_telemetry=False,
            chroma_api_impl="chromadb.api.rust.RustBindingsAPI",
            chroma_otel_collection_endpoint="",
            _env_file=None,
        )  # type: ignore[call-arg]
        self._client = chromadb.PersistentClient(self._path, settings)
        self._collection = self._client.get_or_create_collection(
            "passages", configuration={"hnsw": {"space": "ip"}}, embedding_function=None
        )

    def _call(self, method: str, **arguments: Any) -> Any:
        with self._using, self._failures():
            return getattr(self._collection, method)(**arguments) if self.is_open else None

    def _files(self) -> dict[str, list[int]]:
        files = {
            path.relative_to(self._path).as_posix(): path.stat()
            for path in self._path.rglob("*")
            if path.is_file()
        }
        return {name: [facts.st_size, facts.st_mtime_ns] for name, facts in files.items()}

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Chroma's errors share no base class.
            self.close(sound=False)
            raise StorageError(
                f"the vector index {self._path} cannot be used ({error}): check the disk's free space. "
                "Nothing was lost, and it will be rebuilt"
            ) from error
