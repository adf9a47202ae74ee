"""Parsing in other processes, so that a parser that hangs, crashes or balloons costs only its own file."""

import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from wellread.core.errors import UnreadableError
from wellread.core.settings import Settings
from wellread.ingest.content import Content

WORKER_COMMAND = (sys.executable, "-P", "-m", "wellread.ingest.worker")
_WATCH_SECONDS = 0.1


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            WORKER_COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.heard = time.monotonic()
        self.stopped_because = ""

    def parse(self, request: object) -> Content | UnreadableError:
        assert self.process.stdin and self.process.stdout
        pickle.dump(request, self.process.stdin)
        self.process.stdin.flush()
        while (reply := pickle.load(self.process.stdout)) is None:
            self.heard = time.monotonic()
        assert isinstance(reply, Content | UnreadableError)
        return reply

    def watch(self, settings: Settings) -> None:
        import psutil

        with suppress(psutil.Error):
            own = psutil.Process(self.process.pid)
            family = [own, *own.children(recursive=True)]
            if time.monotonic() - self.heard > settings.parse_timeout:
                self.stopped_because = (
                    f"made no progress in {settings.parse_timeout} s: raise WELLREAD_PARSE_TIMEOUT"
                )
            elif sum(member.memory_info().rss for member in family) > settings.parse_memory_mb << 20:
                self.stopped_because = (
                    f"needs over {settings.parse_memory_mb} MB to read: raise WELLREAD_PARSE_MEMORY_MB"
                )
            for member in family if self.stopped_because else ():
                member.kill()

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.process.__exit__(None, None, None)


class Parsers:
    """Starts a worker for each thread that is parsing at the same time, when first needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def parse(self, data: bytes, name: str, passwords: Sequence[str], *, ocr: bool) -> Content:
        with self._lock:
            if self._closed.is_set():
                raise UnreadableError("was not read, as the run stopped")
            worker = self._idle.pop() if self._idle else _Worker()
            worker.heard = time.monotonic()
            self._busy.add(worker)
        reply = None
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            reply = worker.parse((data, name, tuple(passwords), ocr))
        with self._lock:
            self._busy.remove(worker)
            if reply is None or worker.stopped_because or self._closed.is_set():
                worker.close()
            else:
                self._idle.append(worker)
        if isinstance(reply, Content):
            return reply
        raise reply or UnreadableError(
            worker.stopped_because or "crashed its reader, and is probably damaged"
        )

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for worker in self._busy:
                worker.process.kill()
            while self._idle:
                self._idle.pop().close()

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            with self._lock:
                for worker in self._busy:
                    worker.watch(self._settings)
