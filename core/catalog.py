"""The SQL database that holds everything worth keeping."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import URL, Connection, Table, create_engine, event, exc, inspect, text
from sqlalchemy.dialects import sqlite

from wellread.core.errors import StorageError
from wellread.core.settings import Settings

if TYPE_CHECKING:
    from filelock import BaseFileLock

CATALOG_FILE = "catalog.db"
_MIGRATIONS = Path(__file__).parent / "migrations"
_BUSY_SECONDS = 120
# Under SQLite's and PostgreSQL's limits on the values of one statement.
_BATCH = 5000

T = TypeVar("T")


class Catalog:
    """Opens the home's database, creating and migrating it as needed. Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self.path = settings.home / CATALOG_FILE
        try:
            settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Never opened if it exists: closing any handle to it would drop this process's SQLite locks.
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise StorageError(f"the home {settings.home} cannot be used: {error.strerror}") from error
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path)),
            connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
            pool_size=8,
            pool_use_lifo=True,
            hide_parameters=True,
            json_serializer=partial(json.dumps, ensure_ascii=False),
        )
        event.listen(self._engine, "connect", _configure)
        # Threads queue here, where they are woken at once, rather than in SQLite's polling.
        self._writing = threading.Lock()
        self._migrate()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement sees all that was committed before it."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.IntegrityError, exc.ProgrammingError):
            raise
        except exc.DatabaseError as error:
            raise StorageError(f"the catalog {self.path} cannot be used: {_advice(error.orig)}") from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, durable once the block ends. Do not nest them, or do slow work inside."""
        with self._writing, self.read() as connection, connection.begin():
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def insert(self, table: Table) -> sqlite.Insert:
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return sqlite.insert(table)

    def upsert(self, connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Insert rows, each replacing the given values of a row with the same primary key."""
        if rows:
            statement = self.insert(table)
            values = {
                name: statement.excluded[name] for name in rows[0] if name not in table.primary_key.columns
            }
            connection.execute(statement.on_conflict_do_update(list(table.primary_key), set_=values), rows)

    def lock(self, name: str) -> "BaseFileLock":
        """A lock among all processes that share the catalog. It is freed when its holder dies."""
        from filelock import FileLock

        return FileLock(self.path.parent / "locks" / name, thread_local=False)

    def scrub(self) -> None:
        """Make deleted rows leave the disk: the write-ahead log still holds their old pages."""
        with self._writing, self.read() as connection:
            busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
        if busy:
            raise StorageError(
                f"deleted text stays in {self.path}-wal while another program reads it: try again"
            )

    def verify(self) -> None:
        """Read the whole database, and raise if it is damaged."""
        with self.read() as connection:
            verdict = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()
            orphan = connection.exec_driver_sql("PRAGMA foreign_key_check").first()
        if verdict != "ok" or orphan:
            cause = f"a row of {orphan[0]} has lost its parent" if orphan else verdict
            raise StorageError(
                f"the catalog {self.path} is damaged ({cause}). Run `wellread restore` with a backup"
            )

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        # Alembic is slow to import, so the usual case is settled without it.
        known = sorted(path.name[1:5] for path in (_MIGRATIONS / "versions").glob("v*.py"))
        if self._revision() == known[-1]:
            return
        from alembic import command, config

        with self.lock("migration"):
            if (revision := self._revision()) not in (None, *known):
                raise StorageError(
                    f"{self.path} was written by a newer Wellread (format {revision}): upgrade"
                )
            with self.read() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            with self.write() as connection:
                setup = config.Config(attributes={"connection": connection})
                setup.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
                command.upgrade(setup, "head")

    def _revision(self) -> str | None:
        with self.read() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def batches(values: Sequence[T], size: int = _BATCH) -> Iterator[Sequence[T]]:
    """The values in runs, by default short enough for one `IN (...)`."""
    return (values[at : at + size] for at in range(0, len(values), size))


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    for pragma in ("foreign_keys=ON", "secure_delete=ON", "synchronous=FULL", "temp_store=MEMORY"):
        connection.execute(f"PRAGMA {pragma}")


def _advice(error: BaseException | None) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return f"the disk is full or failing ({error}). Nothing was lost: free some space and run this again"
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return f"it is damaged ({error}). Run `wellread restore` with a backup"
    return str(error)
