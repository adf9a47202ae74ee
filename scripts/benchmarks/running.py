"""Running and timing processes and servers, for the benchmarks beside this file."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any

import psutil

WELLREAD = (sys.executable, "-m", "wellread")
STOCK = (sys.executable, str(Path(__file__).with_name("stock.py")))
# Both sides run with their models on disk, so that neither waits for a network.
OFFLINE = os.environ | {
    "HF_HUB_OFFLINE": "1",
    "ANONYMIZED_TELEMETRY": "False",
    "WELLREAD_API_KEY": "benchmark",
}


@dataclass
class Run:
    """`megabytes` is the peak over the process and its children. `reached` is when a condition first held."""

    seconds: float = 0.0
    megabytes: float = 0.0
    reached: float | None = None


def fetch_models() -> None:
    for command in (STOCK, (*WELLREAD, "models")):
        subprocess.run(command, check=True, capture_output=True)


def timed(*command: object, condition: Callable[[], bool] | None = None) -> Run:
    run, began = Run(), time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, env=OFFLINE)
        looked = 0.0
        while process.poll() is None:
            time.sleep(0.005)
            if (now := time.perf_counter() - began) - looked > 0.2:
                looked = now
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    run.megabytes = max(run.megabytes, sum(one.memory_info().rss for one in family) / 2**20)
                if condition and run.reached is None and condition():
                    run.reached = now
        run.seconds = time.perf_counter() - began
        if process.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(log.read().decode(errors="replace")[-2000:])
    return run


def thrice(*command: object) -> float:
    return median(timed(*command).seconds for _ in range(3))


def milliseconds(work: Callable[..., object], *arguments: object, **named: object) -> float:
    began = time.perf_counter()
    work(*arguments, **named)
    return 1000 * (time.perf_counter() - began)


@contextmanager
def server(*command: object) -> Iterator[int]:
    """Runs the command with a free port as its last argument."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*map(str, command), str(port)], env=OFFLINE, **quiet) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield port
        finally:
            process.terminate()


@contextmanager
def posting(port: int) -> Iterator[Callable[..., Any]]:
    """A function that posts its keyword arguments to a route, over one connection."""
    headers = {"Authorization": f"Bearer {OFFLINE['WELLREAD_API_KEY']}", "Content-Type": "application/json"}

    def post(route: str, **body: object) -> bytes:
        connection.request("POST", route, json.dumps(body).encode(), headers)
        reply = connection.getresponse()
        content = reply.read()
        if reply.status != 200:
            raise RuntimeError(content)
        return content

    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        yield post


def compare(name: str, ours: float, theirs: float, unit: str = "s") -> None:
    """Less is better, except for a rate, which has no unit."""
    ratio = theirs / ours if unit else ours / theirs
    row(name, f"{rounded(ours)} {unit}".strip(), f"{rounded(theirs)} {unit}".strip(), f"{ratio:.1f}x")


def rounded(figure: float) -> str:
    return f"{figure:,.{2 if figure < 1 else 1 if figure < 100 else 0}f}"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
