"""Ingest with a GPU and without, beside the stock stack on the same GPU, as whole processes.

Usage: python scripts/benchmarks/gpu.py FOLDER

`taskset` in front of it shows a machine with fewer cores.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from running import STOCK, WELLREAD, row, timed


def main(work: Path, folder: Path) -> None:
    if (device := torch.accelerator.current_accelerator(check_available=True)) is None:
        sys.exit("torch sees no GPU.")
    (work / "note.md").write_text("Ingesting this prepares the embedder.")
    for command in ((*STOCK, "fetch"), (*WELLREAD, "ingest", work / "note.md", "--home", work / "warm")):
        subprocess.run(command, check=True, capture_output=True)
    print(f"{device}, {len(os.sched_getaffinity(0))} cores")
    for gpu in ("auto", "off"):
        run = timed(*WELLREAD, "ingest", folder, "--home", work / gpu, WELLREAD_GPU=gpu)
        row(f"Wellread, gpu = {gpu}", f"{run.seconds:.1f} s")
    row("Baseline on the GPU", f"{timed(*STOCK, 'ingest', work / 'stock', folder, 256).seconds:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), Path(sys.argv[1]))
