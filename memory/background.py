"""One thread for the work that no answer waits for."""

import logging
import threading
from collections.abc import Callable, Hashable

_log = logging.getLogger(__name__)


class Background:
    """Runs each job until it returns False. A job may be dropped, so its work must be safe to lose."""

    def __init__(self, name: str, *, idle_seconds: float | None = None) -> None:
        self._name = name
        # When set, finished jobs are tried again this often.
        self._idle_seconds = idle_seconds
        self._jobs: dict[Hashable, Callable[[], bool]] = {}
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._closing = False
        self.stopped = False

    def submit(self, key: Hashable, job: Callable[[], bool]) -> None:
        with self._changed:
            if self._closing:
                return
            self._jobs[key] = job
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name=self._name, daemon=True)
                self._thread.start()
            self._changed.notify()

    def close(self, grace_seconds: float) -> None:
        """Let the jobs run on for at most this long."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        if self._thread:
            self._thread.join(grace_seconds)
        self.stopped = True

    def _run(self) -> None:
        resting: dict[Hashable, Callable[[], bool]] = {}
        while not self.stopped:
            with self._changed:
                if not self._jobs and self._closing:
                    return
                if not self._jobs:
                    if not self._changed.wait(self._idle_seconds):
                        self._jobs |= resting
                    continue
                key = next(iter(self._jobs))
                job = self._jobs.pop(key)
            if self._attempt(job):
                with self._changed:
                    self._jobs.setdefault(key, job)
            elif self._idle_seconds is not None:
                resting[key] = job

    def _attempt(self, job: Callable[[], bool]) -> bool:
        try:
            return job()
        except Exception as error:  # The thread must outlive any one job. Only the type is safe to log.
            _log.warning("%s failed with %s, and will be tried again", self._name, type(error).__name__)
            return False
