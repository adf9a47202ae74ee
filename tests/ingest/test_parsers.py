import os
import sys

import psutil
import pytest

from tests.folders import reasons, sources, write
from wellread import Assistant
from wellread.ingest import parsers
from wellread.ingest.readers import limits

# The real worker, with a reader that misbehaves on request.
WORKER = """
import os, time
from wellread.ingest import readers, worker
from wellread.ingest.readers import heartbeat
read = readers.read
def misbehave(data, *rest, **options):
    if data == b"hang": time.sleep(600)
    if data == b"crash": os.abort()
    if data == b"balloon": kept = [b"x" * (100 << 20) for _ in range(6)]; time.sleep(600)
    if data == b"slow": [(time.sleep(0.5), heartbeat.beat()) for _ in range(12)]
    print("noise")
    return read(data, *rest, **options)
readers.read = misbehave
worker.main()
"""


@pytest.fixture
def misbehaving(monkeypatch):
    monkeypatch.setattr(parsers, "WORKER_COMMAND", (sys.executable, "-c", WORKER))


def test_a_parser_that_hangs_crashes_or_balloons_costs_only_its_file(misbehaving, kb, tmp_path):
    for name in ("hang", "crash", "balloon", "slow"):
        write(kb / f"{name}.txt", name)
    with Assistant(tmp_path / "home", parse_timeout=5, parse_memory_mb=300, threads=4) as assistant:
        failed = reasons(assistant.ingest(kb).failed)
        assert sources(assistant) == ["kb/boiler.md", "kb/garden.txt", "kb/slow.txt"]
    assert "no progress in 5 s" in failed["kb/hang.txt"]
    assert "crashed" in failed["kb/crash.txt"]
    assert "over 300 MB" in failed["kb/balloon.txt"]


def parser_processes():
    return {one for one in psutil.Process().children() if "wellread.ingest.worker" in one.cmdline()}


def test_one_parser_serves_run_after_run_is_replaced_if_it_dies_and_ends_with_its_assistant(kb, tmp_path):
    others = parser_processes()
    with Assistant(tmp_path / "home") as assistant:
        assistant.ingest(kb)
        (kept,) = parser_processes() - others
        assert assistant.upload({"a.txt": b"Apples keep until March."}).added == 1
        assert parser_processes() - others == {kept}
        kept.kill()
        os.waitid(os.P_PID, kept.pid, os.WEXITED | os.WNOWAIT)
        assert assistant.upload({"b.txt": b"Pears keep until January."}).added == 1
    assert parser_processes() <= others


def test_a_file_over_the_limit_is_refused_unread(assistant, kb):
    with (kb / "huge.txt").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    assert "limit of 512 MiB" in reasons(assistant.ingest(kb).failed)["kb/huge.txt"]
