"""A backup is one consistent copy of the catalog. Indexes are rebuilt from it."""

import shutil
import sqlite3
import tempfile
import time
import uuid
from contextlib import closing
from dataclasses import replace as changed
from pathlib import Path

from sqlalchemy import select, update

from wellread.core import changelog
from wellread.core.catalog import CATALOG_FILE, Catalog
from wellread.core.errors import InvalidInputError, StorageError
from wellread.core.schema.library import documents, generations
from wellread.core.schema.memory import users
from wellread.core.settings import Settings


def back_up(catalog: Catalog, file: Path) -> None:
    """The file appears whole or not at all, and only its owner may read it."""
    if file.exists():
        raise InvalidInputError(f"{file} exists already: name a new file")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder, file.name)
            draft.touch(mode=0o600)
            with catalog.read() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
            draft.rename(file)
    except OSError as error:
        raise StorageError(f"{file} cannot be written: {error.strerror}") from error


def restore(settings: Settings, file: Path, *, replace: bool) -> None:
    """Replace the catalog's contents in one transaction, which other processes notice as any other."""
    _check(file)
    head = _clear_the_way(settings, replace=replace)
    try:
        with tempfile.TemporaryDirectory(dir=settings.home) as folder:
            shutil.copyfile(file, Path(folder, CATALOG_FILE))
            with closing(Catalog(changed(settings, home=Path(folder)))) as staged:
                _disown_caches(staged, head)
            with (
                closing(sqlite3.connect(staged.path)) as source,
                closing(sqlite3.connect(settings.home / CATALOG_FILE, timeout=120)) as target,
            ):
                source.backup(target)
                target.execute("PRAGMA journal_mode=WAL")
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"{file} cannot be restored to {settings.home}: {error}") from error


def _check(file: Path) -> None:
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            connection.execute("SELECT version_num, (SELECT count(*) FROM cuts) FROM alembic_version")
            verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.Error as error:
        verdict = str(error)
    if verdict != "ok":
        raise InvalidInputError(f"{file} is not a whole Wellread backup: {verdict}")


def _clear_the_way(settings: Settings, *, replace: bool) -> int:
    """Refuse to overwrite a home in use without `replace`. Returns the head of its log."""
    try:
        with closing(Catalog(settings)) as catalog, catalog.read() as connection:
            if not replace and any(
                connection.scalar(select(table.c.id).limit(1)) for table in (documents, users)
            ):
                raise InvalidInputError(
                    f"{settings.home} holds documents or memories: pass --force to replace them"
                )
            return changelog.head(connection)
    except StorageError as error:
        if not replace:
            raise InvalidInputError(f"{error}. Pass --force to set that catalog aside and restore") from error
        for path in settings.home.glob(f"{CATALOG_FILE}*"):
            path.rename(path.with_name(f"damaged-{int(time.time())}-{path.name}"))
        Catalog(settings).close()
        return 0


def _disown_caches(staged: Catalog, head: int) -> None:
    """Nothing that was derived from the old contents may pass for current."""
    with staged.write() as connection:
        for own in connection.scalars(select(generations.c.id)).all():
            connection.execute(
                update(generations).where(generations.c.id == own).values(token=uuid.uuid4().hex)
            )
        connection.execute(update(users).values(epoch=uuid.uuid4().hex))
        # Far enough past the old head that what is written meanwhile cannot reach it.
        changelog.touch(connection, head + 1_000_000)
