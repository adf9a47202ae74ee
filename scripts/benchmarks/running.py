"""Running and timing whole processes, for the benchmarks beside this file."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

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


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
