"""Locks among all processes that share a catalog. Each is freed when its holder dies."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, text

# Writers of documents, passages, vectors and the change log take turns, as they do in SQLite.
LIBRARY = "library"
# Shared by those who store a trace, and held alone by whoever takes deleted text out of traces.
QUOTING = "quoting"
# Held in a home by a server, which tells an ingest there to leave it the processor.
SERVING = "serving"
POLL_SECONDS = 0.02


def key_of(name: str) -> int:
    """PostgreSQL names a lock by a signed 64-bit number."""
    digest = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def hold(connection: Connection, name: str, *, shared: bool = False) -> None:
    """Hold a lock until the transaction ends. SQLite's one writer has no need to."""
    if connection.dialect.name == "postgresql":
        function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
        connection.execute(text(f"SELECT {function}(:key)"), {"key": key_of(name)})


@contextmanager
def holding_file(folder: Path, name: str, seconds: float | None) -> Iterator[bool]:
    from filelock import FileLock, Timeout

    path = folder / f"{key_of(name) % 2**64:016x}"
    lock = FileLock(path, thread_local=False)
    with suppress(Timeout):
        lock.acquire(timeout=-1 if seconds is None else seconds, poll_interval=POLL_SECONDS)
    try:
        yield lock.is_locked
    finally:
        if lock.is_locked:
            # Or there would be a file for every session. A waiter that locks the unlinked file starts again.
            with suppress(OSError):
                path.unlink()
            lock.release()
