"""Warm search over HTTP beside the stock retriever behind the same kind of server, and quoted answers.

Usage: python scripts/benchmarks/search.py WORK SEARCH_SET [ANSWER_SET ...] [--sizes 1000 10000 100000]

The sets are in `wellread eval`'s format. Each library holds SEARCH_SET's documents, with their sentences
shuffled once they run out. Both sides get the same passages and the same random vectors, since embedding
would take hours; queries are really embedded, and each is new. WORK keeps the libraries between runs.
"""

import argparse
import json
import random
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from unittest import mock

import numpy as np
from running import OFFLINE, STOCK, WELLREAD, fetch_models, row
from sqlalchemy import select

from wellread import Assistant
from wellread.core.models.embedder import Embedder
from wellread.core.schema.library import passages, vectors
from wellread.core.sentences import sentences
from wellread.core.vectors import unpack

QUERIES, CLIENTS, ANSWERS = 150, 8, 60
PASSAGES_A_PARAGRAPH = 2
MOST_FILES = 50_000


def random_vectors(_: Embedder, texts: list[str], gpu: object) -> np.ndarray:
    made = np.random.default_rng(len("".join(texts))).normal(size=(len(texts), 384)).astype(np.float32)
    return made / np.linalg.norm(made, axis=1, keepdims=True)


def build(place: Path, docs: Path, size: int) -> None:
    import stock
    from llama_index.core.schema import TextNode

    texts, chance = [path.read_text("utf-8") for path in sorted(docs.iterdir())], random.Random(size)
    pool = [one for text in texts for one in sentences(text)[1:]]
    (place / "docs").mkdir(parents=True, exist_ok=True)
    paragraphs = size // PASSAGES_A_PARAGRAPH
    for at in range(min(paragraphs, MOST_FILES)):
        own = range(at, paragraphs, MOST_FILES)
        parts = (texts[part] if part < len(texts) else " ".join(chance.sample(pool, 9)) for part in own)
        (place / "docs" / f"{at}.md").write_text("\n\n".join(parts), "utf-8")
    store = stock.vector_store(str(place / "stock"))
    with (
        mock.patch.object(Embedder, "embed_passages", random_vectors),
        Assistant(place / "home") as assistant,
    ):
        assistant.ingest(place / "docs")
        stored = select(passages.c.text, vectors.c.vector).join(vectors, vectors.c.hash == passages.c.hash)
        with assistant.catalog.read() as connection:
            for rows in connection.execute(stored).partitions(2000):
                store.add([TextNode(text=text, embedding=unpack([blob])[0].tolist()) for text, blob in rows])
    (place / "built").touch()


@contextmanager
def server(*command: object) -> Iterator[int]:
    """Runs the command with a free port as its last argument."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*map(str, command), str(port)], env=OFFLINE, **quiet) as process:
        try:
            for _ in range(600):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield port
        finally:
            process.terminate()


def latencies(port: int, route: str, key: str, texts: list[str]) -> list[float]:
    headers = {"Authorization": f"Bearer {OFFLINE['WELLREAD_API_KEY']}", "Content-Type": "application/json"}
    found = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for text in texts:
            began = time.perf_counter()
            connection.request("POST", route, json.dumps({key: text}).encode(), headers)
            reply = connection.getresponse()
            body = reply.read()
            found.append(1000 * (time.perf_counter() - began))
            if reply.status != 200:
                raise RuntimeError(body)
    return found


def measure(port: int, queries: list[str]) -> tuple[float, float]:
    """The median in milliseconds with one client, and searches a second with several."""
    latencies(port, "/v1/search", "query", queries[-50:])
    alone = median(latencies(port, "/v1/search", "query", queries[:QUERIES]))
    rest, began = queries[QUERIES : 3 * QUERIES], time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda at: latencies(port, "/v1/search", "query", rest[at::CLIENTS]), range(CLIENTS)))
    return alone, len(rest) / (time.perf_counter() - began)


def questions(folder: Path) -> list[str]:
    return [
        json.loads(line)["question"] for line in (folder / "questions.jsonl").read_text("utf-8").splitlines()
    ]


def main(given: argparse.Namespace) -> None:
    fetch_models()
    row("Passages", "Wellread", "Baseline", "Ratio", f"A second, {CLIENTS} clients", "Baseline", "Ratio")
    row(*["---"] * 7)
    for size in given.sizes:
        place = given.work / str(size)
        if not (place / "built").exists():
            build(place, given.search_set / "docs", size)
        with Assistant(place / "home") as assistant:
            real_size = assistant.status().passages
        with server(*WELLREAD, "serve", "--home", place / "home", "--port") as port:
            ours, our_rate = measure(port, questions(given.search_set))
        with server(*STOCK, "serve", place / "stock") as port:
            theirs, their_rate = measure(port, questions(given.search_set))
        times = f"{ours:.1f} ms", f"{theirs:.1f} ms", f"{theirs / ours:.1f}x"
        row(f"{real_size:,}", *times, f"{our_rate:.0f}", f"{their_rate:.0f}", f"{our_rate / their_rate:.1f}x")
    for folder in given.answer_sets:
        with Assistant(given.work / folder.name) as assistant:
            assistant.ingest(folder / "docs")
        with server(*WELLREAD, "serve", "--home", given.work / folder.name, "--port") as port:
            found = sorted(latencies(port, "/v1/ask", "question", questions(folder)[: ANSWERS + 10])[10:])
        print(f"Quoted answers on {folder.name}: median {median(found):.0f} ms, p95 {found[-4]:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("search_set", type=Path)
    parser.add_argument("answer_sets", type=Path, nargs="*")
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000, 100_000])
    main(parser.parse_args())
