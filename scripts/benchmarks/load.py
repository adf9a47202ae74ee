"""Search latency under load, and the server's memory over many turns.

Usage: python scripts/benchmarks/load.py [--users N] [--think S] [--seconds S] [--slow N] [--turns N]

The server, the ingest and the load are separate processes on loopback. The documents are made up and the chat
model is scripted. It uses a scratch home, and never a configured cluster.
"""

import argparse
import asyncio
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import chat
import running
from running import OFFLINE, WELLREAD, Served, row

from wellread.core.settings import Settings
from wellread.testing import ScriptedModel, Step

WORDS = (
    "pump valve filter sensor cable bracket gasket motor panel switch inspect replace tighten clean measure "
    "weekly yearly northern coastal spare worn sealed copper steel plant depot crew log report pressure"
).split()
PATIENCE = 60
rng = random.Random(0)


def words(count: int) -> str:
    return " ".join(rng.choices(WORDS, k=count))


def fill(folder: Path, files: int) -> Path:
    """Ten passages a file, of about 100 words each."""
    folder.mkdir()
    for number in range(files):
        steps = (" ".join(f"{words(10).capitalize()}." for _ in range(10)) for _ in range(10))
        text = "\n\n".join(f"## Step {at}\n\n{step}" for at, step in enumerate(steps))
        (folder / f"{number}.md").write_text(text)
    return folder


class Server:
    """Speaks HTTP itself, since a client library would take as much of the processor as the server."""

    def __init__(self, served: Served) -> None:
        self.served = served
        self.lockers: dict[str, int] = {}
        self.statuses: Counter[int] = Counter()

    async def call(self, path: str, body: object = None) -> float:
        """The request's milliseconds."""
        data, began = b"" if body is None else json.dumps(body).encode(), time.perf_counter()
        head = (
            f"{'POST' if data else 'GET'} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n"
            "Authorization: Bearer benchmark\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(data)}"
        )
        async with asyncio.timeout(PATIENCE):
            reader, writer = await asyncio.open_connection("127.0.0.1", self.served.port)
            writer.write(f"{head}\r\n\r\n".encode() + data)
            self.statuses[int((await reader.read()).split(maxsplit=2)[1])] += 1
            writer.close()
        return 1000 * (time.perf_counter() - began)

    def search(self) -> Awaitable[float]:
        return self.call("/v1/search", {"query": words(5)})

    def turn(self, user: int, session: int = 0) -> Awaitable[float]:
        """One message in five states a fact."""
        text = f"When do we {words(4)}?"
        if rng.random() < 0.2:
            number = self.lockers[f"user{user}"] = 1000 * rng.randrange(1, 9999) + user
            text = f"My locker number is {number}."
        return self.call("/v1/ask", {"question": text, "user": f"user{user}", "session": str(session)})

    def wrong_facts(self) -> int:
        """How many users hold anything but the one number that they last stated, which ends in their own."""
        return sum(
            [fact["text"] for fact in self.served.send(f"GET /v1/users/{user}/facts")["facts"]]
            != [f"My locker number is {number}."]
            for user, number in self.lockers.items()
        )

    async def report(self, name: str, call: Callable[[], Awaitable[float]], seconds: float) -> None:
        times, deadline = [await call(), await call()], time.monotonic() + seconds
        while time.monotonic() < deadline:
            await asyncio.sleep(0.05)
            times.append(await call())
        p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
        errors = sum(count for status, count in self.statuses.items() if status >= 400)
        row(name, f"{statistics.median(times):.1f}", f"{p95:.1f}", self.statuses.total(), errors)
        self.statuses.clear()


@asynccontextmanager
async def serving(home: Path, **settings: str) -> AsyncIterator[Server]:
    with running.server(*WELLREAD, "serve", "--home", home, "--port", **settings) as served:
        server = Server(served)
        for _ in range(10):
            await asyncio.gather(server.search(), server.turn(0))
        server.statuses.clear()
        yield server


async def with_users(server: Server, name: str, given: argparse.Namespace) -> None:
    done = asyncio.Event()

    async def user(number: int) -> None:
        pause = rng.uniform(0, given.think)
        while not done.is_set():
            try:
                await asyncio.wait_for(done.wait(), pause)
            except TimeoutError:
                await server.turn(number)
            pause = rng.uniform(0.5, 1.5) * given.think

    users = asyncio.gather(*map(user, range(given.users)))
    await server.report(name, server.search, given.seconds)
    done.set()
    await users


async def beside_an_ingest(home: Path, large: Path, other: Path, given: argparse.Namespace) -> None:
    async with serving(home) as server:
        await server.report("search, idle", server.search, given.seconds / 3)
        await with_users(server, f"search, {given.users} users", given)
        command = [*WELLREAD, "ingest", large, "--home", home]
        with subprocess.Popen(command, env=OFFLINE, stdout=subprocess.DEVNULL) as ingest:
            try:
                await with_users(server, f"search, {given.users} users and an ingest process", given)
                if ingest.poll() is not None:
                    print("The ingest ended early: raise --files.", file=sys.stderr)
            finally:
                ingest.terminate()
        await server.call("/v1/ingest", {"paths": [str(other)]})
        await with_users(server, f"search, {given.users} users and an ingest in the server", given)
        row(f"users with a lost or crossed fact, of {len(server.lockers)}", "", "", "", server.wrong_facts())


async def with_a_chat_model(home: Path, given: argparse.Namespace) -> None:
    replying = threading.Event()
    replying.set()

    def reply(request: dict) -> Step:
        replying.wait(PATIENCE)
        return chat.reply(request)

    with ScriptedModel(otherwise=reply) as model:
        async with serving(home, **chat.settings(model.url)) as server:
            replying.clear()
            model.requests.clear()
            asked = (
                server.call("/v1/ask", {"question": f"When do we {words(4)}?"}) for _ in range(given.slow)
            )
            waiting = asyncio.gather(*asked)
            async with asyncio.timeout(PATIENCE):
                while sum(request["model"] == "scripted" for request in model.requests) < given.slow:
                    await asyncio.sleep(0.1)
            await server.report(f"search, {given.slow} slow turns", server.search, given.seconds / 3)
            await server.report(f"/healthz, {given.slow} slow turns", lambda: server.call("/healthz"), 1)
            replying.set()
            await waiting
            await many_turns(server, model, given)


async def many_turns(server: Server, model: ScriptedModel, given: argparse.Namespace) -> None:
    print()
    row("Turns", "Seconds", "Server's RSS, MB", "Errors")
    row(*["---"] * 4)
    began, step = time.monotonic(), max(given.turns // 10, 1)

    async def take(numbers: range) -> None:
        for number in numbers:
            if time.monotonic() - began < given.turn_seconds:
                await server.turn(number % given.users, number // (20 * given.users))

    server.statuses.clear()
    for first in range(0, given.turns, step):
        await asyncio.gather(*(take(range(first + lane, first + step, 4)) for lane in range(4)))
        model.requests.clear()
        taken, seconds = server.statuses.total(), time.monotonic() - began
        row(
            taken,
            f"{seconds:.0f}",
            server.served.process.memory_info().rss >> 20,
            taken - server.statuses[200],
        )
        if seconds >= given.turn_seconds:
            print("Stopped at --turn-seconds.", file=sys.stderr)
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--users", type=int, default=50)
    parser.add_argument("--think", type=float, default=10, help="a user's mean pause between messages")
    parser.add_argument("--seconds", type=float, default=40, help="of each measurement with users")
    parser.add_argument(
        "--files", type=int, default=2000, help="to ingest meanwhile; a 20th are there before"
    )
    parser.add_argument("--slow", type=int, default=100, help="turns that wait for the chat model")
    parser.add_argument("--turns", type=int, default=10_000)
    parser.add_argument("--turn-seconds", type=float, default=130, help="the most time for those turns")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="wellread-") as name:
        scratch = Path(name)
        small = fill(scratch / "kb", max(given.files // 20, 1))
        large, other = (fill(scratch / name, given.files) for name in ("large", "other"))
        command = [*WELLREAD, "ingest", small, "--home", scratch / "home"]
        subprocess.run(command, env=OFFLINE, check=True, capture_output=True)
        print(f"{Settings().threads} cores; each user pauses for about {given.think:g} s.\n")
        row("Call", "p50, ms", "p95, ms", "All requests", "Errors")
        row(*["---"] * 5)
        asyncio.run(
            beside_an_ingest(shutil.copytree(scratch / "home", scratch / "growing"), large, other, given)
        )
        asyncio.run(with_a_chat_model(scratch / "home", given))


if __name__ == "__main__":
    main()
