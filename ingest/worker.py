"""The process in which files are parsed. Requests and replies are pickles on standard input and output."""

import os
import pickle
import queue
import signal
import threading
from typing import Any, BinaryIO

from wellread.core.errors import UnreadableError
from wellread.ingest import readers
from wellread.ingest.content import Content
from wellread.ingest.readers import heartbeat


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What a library prints must not reach the replies, nor a program that it starts read the requests.
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)

    def reply(value: object) -> None:
        pickle.dump(value, replies)
        replies.flush()

    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    heartbeat.set_callback(lambda: reply(None))
    while True:
        try:
            data, name, passwords, ocr = requests.get()
            reply(Content.of(readers.read(data, name, passwords, ocr=ocr)))
        except UnreadableError as error:
            reply(type(error)(str(error)))
        except MemoryError:
            reply(UnreadableError("ran out of memory while it was read"))


def _listen(incoming: BinaryIO, requests: "queue.SimpleQueue[Any]") -> None:
    """Ends the process when the parent goes, even in the middle of a file."""
    try:
        while True:
            requests.put(pickle.load(incoming))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
