"""The library as it stands now: the active generation's directory and indexes, kept up with the log."""

import shutil
import threading
from dataclasses import dataclass

from sqlalchemy import select

from wellread.core import changelog
from wellread.core.catalog import Catalog
from wellread.core.generations import Generation, active_generation
from wellread.core.progress import OnProgress
from wellread.core.schema.library import generations
from wellread.core.settings import Settings
from wellread.search.directory import Directory
from wellread.search.indexes import INDEX_FOLDER, Indexes


@dataclass(frozen=True, slots=True)
class View:
    directory: Directory
    indexes: Indexes


class Library:
    """Safe to share between threads."""

    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._catalog = catalog
        self._home = settings.home
        self._lock = threading.RLock()
        self._view: View | None = None
        self._indexes: Indexes | None = None
        self._following = False

    def view(self) -> View | None:
        """Everything committed so far, by any process. None while there has never been a document."""
        with self._catalog.read() as connection:
            head = changelog.head(connection)
        view = self._view
        if view and view.directory.head == head <= view.indexes.keywords.position:
            return view
        with self._lock:
            with self._catalog.read() as connection:
                if (generation := active_generation(connection)) is None:
                    return None
                indexes = self._indexes_of(generation)
                directory = self._view.directory if self._view else Directory()
                if directory.head < head:
                    directory = directory.followed(connection, head, generation)
            if indexes.keywords.position < head:
                indexes.keywords.follow(head, wait=False)
            self._view = View(directory, indexes)
            return self._view

    def index_text(self) -> None:
        """Make the text stored so far answer keyword searches."""
        with self._catalog.read() as connection:
            head, generation = changelog.head(connection), active_generation(connection)
        if generation:
            # An index object of its own, so that searches in this process do not wait for the commit.
            Indexes(self._catalog, generation, self._home).keywords.follow(head, wait=True)

    def publish(self, generation: Generation, on_progress: OnProgress) -> None:
        """Bring a generation's indexes up to the log, and delete those of generations that are gone."""
        folders = list((self._home / INDEX_FOLDER).glob("*"))
        with self._catalog.read() as connection:
            is_active = active_generation(connection) == generation
            tokens = set(connection.scalars(select(generations.c.token)))
        with self._lock:
            indexes = (
                self._indexes_of(generation) if is_active else Indexes(self._catalog, generation, self._home)
            )
        for folder in folders:
            if folder.name not in tokens:
                shutil.rmtree(folder, ignore_errors=True)
        indexes.publish(on_progress)

    def keep_following(self) -> None:
        """For a process that stays: hold the index lock whenever it is free."""
        with self._lock:
            self._following = True
            if view := self.view():
                view.indexes.keep_following()

    def close(self) -> None:
        with self._lock:
            if self._indexes:
                self._indexes.close()
            self._indexes = self._view = None

    def _indexes_of(self, generation: Generation) -> Indexes:
        if self._indexes is None or self._indexes.generation != generation:
            self.close()
            self._indexes = Indexes(self._catalog, generation, self._home)
            if self._following:
                self._indexes.keep_following()
        return self._indexes
