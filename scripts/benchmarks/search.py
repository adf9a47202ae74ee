"""Search by the size of the library, beside the stock retriever: warm over HTTP, and from a cold process.

Usage: python scripts/benchmarks/search.py WORK SEARCH_SET [--sizes 1000 10000 100000]

The set is in `wellread eval`'s format. Each library holds SEARCH_SET's documents, with their sentences
shuffled once they run out. Both sides get the same passages and the same random vectors, since embedding
would take hours; queries are really embedded, and each is new. WORK keeps the libraries between runs.
"""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from unittest import mock

import numpy as np
from libraries import copy_to_stock, questions
from running import STOCK, WELLREAD, compare, fetch_models, milliseconds, posting, server, thrice

from wellread import Assistant
from wellread.core.models.embedder import Embedder
from wellread.core.sentences import sentences

QUERIES, CLIENTS = 150, 8
PASSAGES_A_PARAGRAPH = 2
MOST_FILES = 50_000


def random_vectors(_: Embedder, texts: list[str], gpu: object) -> np.ndarray:
    made = np.random.default_rng(len("".join(texts))).normal(size=(len(texts), 384)).astype(np.float32)
    return made / np.linalg.norm(made, axis=1, keepdims=True)


def build(place: Path, docs: Path, size: int) -> None:
    texts, chance = [path.read_text("utf-8") for path in sorted(docs.iterdir())], random.Random(size)
    pool = [one for text in texts for one in sentences(text)[1:]]
    (place / "docs").mkdir(parents=True, exist_ok=True)
    paragraphs = size // PASSAGES_A_PARAGRAPH
    for at in range(min(paragraphs, MOST_FILES)):
        own = range(at, paragraphs, MOST_FILES)
        parts = (texts[part] if part < len(texts) else " ".join(chance.sample(pool, 9)) for part in own)
        (place / "docs" / f"{at}.md").write_text("\n\n".join(parts), "utf-8")
    with (
        mock.patch.object(Embedder, "embed_passages", random_vectors),
        Assistant(place / "home") as assistant,
    ):
        assistant.ingest(place / "docs")
        copy_to_stock(assistant, place / "stock")
    (place / "built").touch()


def measure(port: int, queries: list[str]) -> tuple[float, float]:
    """The median in milliseconds with one client, and searches a second with several."""

    def latencies(texts: list[str]) -> list[float]:
        with posting(port) as post:
            return [milliseconds(post, "/v1/search", query=text) for text in texts]

    latencies(queries[-50:])
    alone = median(latencies(queries[:QUERIES]))
    rest, began = queries[QUERIES:-50], time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(latencies, (rest[at::CLIENTS] for at in range(CLIENTS))))
    return alone, len(rest) / (time.perf_counter() - began)


def main(given: argparse.Namespace) -> None:
    fetch_models()
    queries = questions(given.search_set)
    for size in given.sizes:
        place = given.work / str(size)
        if not (place / "built").exists():
            build(place, given.search_set / "docs", size)
        with Assistant(place / "home") as assistant:
            passages = f"{assistant.status().passages:,} passages"
        with server(*WELLREAD, "serve", "--home", place / "home", "--port") as port:
            ours, our_rate = measure(port, queries)
        with server(*STOCK, "serve", place / "stock") as port:
            theirs, their_rate = measure(port, queries)
        compare(f"Search {passages}", ours, theirs, "ms")
        compare(f"Searches a second, {passages}", our_rate, their_rate, "")
        ours = thrice(*WELLREAD, "search", queries[0], "--home", place / "home")
        compare(f"Cold search, {passages}", ours, thrice(*STOCK, "search", place / "stock", queries[0]), "s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("search_set", type=Path)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000, 100_000])
    main(parser.parse_args())
