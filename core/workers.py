"""Calling a function in a child process, for libraries that may crash, hang, hold the GIL or weigh too much.

Requests and replies are pickles on the child's standard input and output. The child ends with its parent.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import Any, BinaryIO, NoReturn


class WorkerError(Exception):
    """The function raised, or its process ended."""


def module_command(module: str) -> tuple[str, ...]:
    """Runs one of our modules, with nothing imported from the working folder."""
    return (sys.executable, "-P", "-m", module)


class Worker:
    """For one thread at a time. `heard` is when the call in hand last showed a sign of life."""

    def __init__(self, command: Sequence[str]) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.heard = time.monotonic()
        self._owed = 0

    def call(self, *arguments: object) -> Any:
        """Ctrl-C while it waits leaves the child to finish, and the next call skips that reply."""
        assert self.process.stdin and isinstance(self.process.stdout, BufferedReader)
        with self._unbroken():
            pickle.dump(arguments, self.process.stdin)
            self.process.stdin.flush()
            self._owed += 1
        while self._owed:
            self.process.stdout.peek(1)
            with self._unbroken():
                reply = pickle.load(self.process.stdout)
                self._owed -= reply is not None
            self.heard = time.monotonic()
        result, failure = reply
        if failure:
            raise WorkerError(failure)
        return result

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.process.__exit__(None, None, None)

    @contextmanager
    def _unbroken(self) -> Iterator[None]:
        """Nothing can follow half a message, so the child is ended."""
        try:
            yield
        except BaseException as error:
            self.close()
            if isinstance(error, EOFError | OSError | ValueError | pickle.UnpicklingError):
                raise WorkerError(f"its process ended with status {self.process.returncode}") from error
            raise


class Parent:
    """The child's end."""

    def __init__(self) -> None:
        # A terminal or a service manager signals the whole family, and the parent may need us to finish.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        # What a library prints must not reach the replies, nor a program that it starts read the requests.
        incoming, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        self._requests: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=[incoming], daemon=True).start()

    def serve(self, function: Callable[..., object]) -> NoReturn:
        while True:
            try:
                reply = function(*self._requests.get()), ""
            except Exception as error:  # The parent decides what it means.
                reply = None, str(error) or type(error).__name__
            self._send(reply)

    def beat(self) -> None:
        """Show that the call in hand is getting on."""
        self._send(None)

    def _send(self, value: object) -> None:
        pickle.dump(value, self._replies)
        self._replies.flush()

    def _listen(self, incoming: BinaryIO) -> None:
        """Ends the process when the parent goes, even in the middle of a call."""
        try:
            while True:
                self._requests.put(pickle.load(incoming))
        finally:
            os._exit(0)
