"""A backup is one consistent copy of the catalog, as a SQLite file. Indexes are rebuilt from it."""

import shutil
import sqlite3
import tempfile
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import delete, insert, select, update

from wellread.core import changelog
from wellread.core.catalog import CATALOG_FILE, Catalog
from wellread.core.errors import InvalidInputError, StorageError
from wellread.core.locks import LIBRARY
from wellread.core.schema.cluster import chroma_collections
from wellread.core.schema.library import documents, generations
from wellread.core.schema.memory import users
from wellread.core.settings import Settings
from wellread.core.transfer import copy_rows


def back_up(catalog: Catalog, file: Path) -> None:
    """The file appears whole or not at all, and only its owner may read it."""
    if file.exists():
        raise InvalidInputError(f"{file} exists already: name a new file")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder, file.name)
            draft.touch(mode=0o600)
            with _as_sqlite(catalog, Path(folder, f"{file.name}.home")) as whole, whole.read() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
            draft.rename(file)
    except OSError as error:
        raise StorageError(f"{file} cannot be written: {error.strerror}") from error


def restore(settings: Settings, file: Path, *, replace: bool) -> None:
    """Replace the catalog's contents in one transaction, which other processes notice as any other."""
    _check(file)
    head, tokens = _clear_the_way(settings, replace=replace)
    try:
        with tempfile.TemporaryDirectory(dir=settings.home) as folder:
            shutil.copyfile(file, Path(folder, CATALOG_FILE))
            with closing(Catalog(settings.embedded_in(Path(folder)))) as staged:
                _disown_caches(staged, head, tokens)
                if settings.database_url:
                    _fill(settings, staged)
                    return
            with (
                closing(sqlite3.connect(staged.path)) as source,
                closing(sqlite3.connect(settings.home / CATALOG_FILE, timeout=120)) as target,
            ):
                source.backup(target)
                target.execute("PRAGMA journal_mode=WAL")
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"{file} cannot be restored to {settings.home}: {error}") from error


@contextmanager
def _as_sqlite(catalog: Catalog, home: Path) -> Iterator[Catalog]:
    if not catalog.is_shared:
        yield catalog
        return
    with closing(Catalog(Settings(home=home))) as copy:
        with catalog.write() as source, copy.write() as target:
            source.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            copy_rows(source, target)
        yield copy


def _fill(settings: Settings, staged: Catalog) -> None:
    with closing(Catalog(settings)) as catalog, staged.read() as source, catalog.write(LIBRARY) as target:
        copy_rows(source, target)


def _check(file: Path) -> None:
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            connection.execute("SELECT version_num, (SELECT count(*) FROM cuts) FROM alembic_version")
            verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.Error as error:
        verdict = str(error)
    if verdict != "ok":
        raise InvalidInputError(f"{file} is not a whole Wellread backup: {verdict}")


def _clear_the_way(settings: Settings, *, replace: bool) -> tuple[int, Sequence[str]]:
    """Refuse to overwrite a catalog in use without `replace`. Gives its log's head and its collections."""
    try:
        with closing(Catalog(settings)) as catalog, catalog.read() as connection:
            if not replace and any(
                connection.scalar(select(table.c.id).limit(1)) for table in (documents, users)
            ):
                raise InvalidInputError(
                    f"{catalog.name} holds documents or memories: pass --force to replace them"
                )
            return changelog.head(connection), connection.scalars(select(chroma_collections.c.token)).all()
    except StorageError as error:
        if settings.database_url:
            raise
        if not replace:
            raise InvalidInputError(f"{error}. Pass --force to set that catalog aside and restore") from error
        for path in settings.home.glob(f"{CATALOG_FILE}*"):
            path.rename(path.with_name(f"damaged-{int(time.time())}-{path.name}"))
        Catalog(settings).close()
        return 0, ()


def _disown_caches(staged: Catalog, head: int, tokens: Sequence[str]) -> None:
    """Nothing that was derived from the old contents may pass for current."""
    with staged.write() as connection:
        for own in connection.scalars(select(generations.c.id)).all():
            connection.execute(
                update(generations).where(generations.c.id == own).values(token=uuid.uuid4().hex)
            )
        connection.execute(update(users).values(epoch=uuid.uuid4().hex))
        # The collections left to delete are those of the catalog that is replaced, not the backup's.
        connection.execute(delete(chroma_collections))
        for token in tokens:
            connection.execute(insert(chroma_collections).values(token=token))
        # Far enough past the old head that what is written meanwhile cannot reach it.
        changelog.touch(connection, head + 1_000_000)
