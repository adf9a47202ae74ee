"""Each feature through Python, HTTP, MCP and the command line, beside the stock retriever through the same.

Usage: python scripts/benchmarks/interfaces.py WORK SET...

The sets are in `wellread eval`'s format. The baseline gets the same passages and vectors, and only searches.
WORK keeps the libraries between runs. Times are medians in milliseconds, and each command is a new process.
"""

import argparse
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from anyio.from_thread import start_blocking_portal
from libraries import copy_to_stock, questions
from mcp import Client, StdioServerParameters
from running import OFFLINE, STOCK, WELLREAD, fetch_models, milliseconds, posting, rounded, row, server

from wellread import Assistant

CALLS, COMMANDS, WARM_UP = 40, 3, 5
FEATURES = ("Search", "Baseline's search", "Quoted answer", "Store a fact", "Recall", "Brief")

# For each of FEATURES, a function of one text, or None where the interface lacks it.
Calls = list[Callable[[str], object] | None]


@contextmanager
def python(home: Path, store: Path, user: str) -> Iterator[Calls]:
    import stock

    with Assistant(home) as assistant:
        yield [
            assistant.search,
            stock.retriever(str(store)).retrieve,
            partial(assistant.ask, user=user),
            partial(assistant.memory.add_fact, user),
            partial(assistant.memory.recall, user),
            assistant.brief,
        ]


@contextmanager
def http(home: Path, store: Path, user: str) -> Iterator[Calls]:
    def call(port: int, route: str, name: str, text: str, **more: str) -> None:
        with posting(port) as post:
            post(f"/v1/{route}", **{name: text}, **more)

    with (
        server(*WELLREAD, "serve", "--home", home, "--port") as ours,
        server(*STOCK, "serve", store) as theirs,
    ):
        yield [
            partial(call, ours, "search", "query"),
            partial(call, theirs, "search", "query"),
            partial(call, ours, "ask", "question", user=user),
            partial(call, ours, f"users/{user}/facts", "text"),
            partial(call, ours, f"users/{user}/recall", "query"),
            partial(call, ours, "brief", "topic"),
        ]


@contextmanager
def mcp(home: Path, store: Path, user: str) -> Iterator[Calls]:
    def client(program: str, *arguments: object) -> Client:
        return Client(StdioServerParameters(command=program, args=list(map(str, arguments)), env=OFFLINE))

    def call(session: Client, tool: str, name: str, text: str) -> None:
        if (result := portal.call(session.call_tool, tool, {name: text})).is_error:
            raise RuntimeError(result.content)

    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(client(*WELLREAD, "mcp", "--home", home, "--user", user)) as ours,
        portal.wrap_async_context_manager(client(*STOCK, "mcp", store)) as theirs,
    ):
        yield [
            partial(call, ours, "search", "query"),
            partial(call, theirs, "search", "query"),
            partial(call, ours, "ask", "question"),
            partial(call, ours, "remember", "text"),
            partial(call, ours, "recall", "query"),
            None,
        ]


@contextmanager
def command_line(home: Path, store: Path, user: str) -> Iterator[Calls]:
    def run(*command: object) -> None:
        subprocess.run(list(map(str, command)), env=OFFLINE, check=True, capture_output=True)

    ours = partial(run, *WELLREAD, "--home", home)
    yield [
        partial(ours, "search"),
        partial(run, *STOCK, "search", store),
        partial(ours, "ask", "--user", user),
        partial(ours, "memory", "add", "--user", user),
        partial(ours, "memory", "recall", "--user", user),
        partial(ours, "brief"),
    ]


def typical(call: Callable[[str], object] | None, texts: list[str], warm_up: int) -> str:
    return rounded(median([milliseconds(call, text) for text in texts][warm_up:])) if call else ""


def measure(place: Path, folder: Path) -> None:
    if not (place / "built").exists():
        with Assistant(place / "home") as assistant:
            assistant.ingest(folder / "docs")
            copy_to_stock(assistant, place / "stock")
        (place / "built").touch()
    columns = []
    for interface in (python, http, mcp, command_line):
        shutil.rmtree(home := place / "used", ignore_errors=True)
        shutil.copytree(place / "home", home)
        warm_up, count = (0, COMMANDS) if interface is command_line else (WARM_UP, CALLS)
        with interface(home, place / "stock", "kim") as calls:
            columns.append([typical(call, questions(folder)[: warm_up + count], warm_up) for call in calls])
    for feature, *figures in zip(FEATURES, *columns, strict=True):
        row(folder.name, feature, *figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    given = parser.parse_args()
    fetch_models()
    row("Library", "", "Python", "HTTP", "MCP", "Command line")
    for one in given.sets:
        measure(given.work / one.name, one)
