"""Search by the size of the library, beside the stock retriever: warm over HTTP, and from a cold process.

Usage: python scripts/benchmarks/search.py WORK SEARCH_SET [--sizes 1000 10000 100000]

The set is in `wellread eval`'s format, and is grown to each size. Both sides get the same passages and the
same random vectors. Queries are really embedded, and each is new. WORK keeps the libraries between runs.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from libraries import library
from running import STOCK, WELLREAD, Served, compare, fetch_models, milliseconds, server, thrice

QUERIES, CLIENTS, WARM_UP = 150, 8, 50


def measure(served: Served, queries: list[str]) -> tuple[float, float]:
    """The median in milliseconds with one client, and searches a second with several."""

    def latencies(texts: list[str]) -> list[float]:
        with served.connected() as send:
            return [milliseconds(send, "POST /v1/search", query=text) for text in texts]

    latencies(queries[-WARM_UP:])
    alone = median(latencies(queries[:QUERIES]))
    rest, began = queries[QUERIES:-WARM_UP], time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(latencies, (rest[at::CLIENTS] for at in range(CLIENTS))))
    return alone, len(rest) / (time.perf_counter() - began)


def main(given: argparse.Namespace) -> None:
    fetch_models()
    for size in given.sizes:
        own = library(given.work, given.search_set, size)
        passages, embedder = f"{own.passages:,} passages", {"STOCK_EMBEDDER": own.embedder}
        with server(*WELLREAD, "serve", "--home", own.home, "--port") as served:
            ours, our_rate = measure(served, own.questions)
        with server(*STOCK, "serve", own.stock, **embedder) as served:
            theirs, their_rate = measure(served, own.questions)
        compare(f"Search {passages}", ours, theirs, "ms")
        compare(f"Searches a second, {passages}", our_rate, their_rate, "")
        ours = thrice(*WELLREAD, "search", own.questions[0], "--home", own.home)
        theirs = thrice(*STOCK, "search", own.stock, own.questions[0], **embedder)
        compare(f"Cold search, {passages}", ours, theirs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("search_set", type=Path)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000, 100_000])
    main(parser.parse_args())
