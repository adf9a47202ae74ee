"""Real PostgreSQL and Chroma servers, on loopback and in folders of their own."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil
import psycopg
import pytest

from tests.processes import until

PASSWORD = "hunter2-of-the-tests"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def postgres_programs():
    """The folder with `initdb`, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Service:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None

    def start(self):
        if self.process is None:
            with (self.folder / "log").open("a") as log:
                self.process = self.launch(stdout=log, stderr=log, cwd=self.folder)
            until(self._is_up, 120)

    def kill(self):
        """As a power cut would. PostgreSQL's children are each in a process group of their own."""
        if self.process:
            self.process.send_signal(signal.SIGSTOP)
            family = psutil.Process(self.process.pid).children(recursive=True)
            for child in family:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            self.process.kill()
            self.process.wait()
            until(lambda: not any(map(_is_alive, family)))
            self.process = None

    stop = kill

    def _is_up(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(psycopg.OperationalError, httpx2.TransportError):
            return self.answers()
        return False


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Postgres(Service):
    def __init__(self, folder):
        super().__init__(folder)
        self._programs, self._numbers = postgres_programs(), itertools.count()
        if self._programs is None:
            pytest.skip("PostgreSQL is not installed")
        # PostgreSQL refuses to run as root.
        self._user = {"user": "nobody", "extra_groups": []} if os.getuid() == 0 else {}
        if self._user:
            shutil.chown(folder, "nobody")
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        options = "-D data -U wellread --pwfile password -A scram-sha-256 -E UTF8 --locale C --no-sync"
        command = [self._programs / "initdb", *options.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, **self._user)

    def launch(self, **options):
        # A killed process loses nothing that it has handed to the system, so the tests can spare the disk.
        given = f"-D data -h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c fsync=off"
        return subprocess.Popen([self._programs / "postgres", *given.split()], **self._user, **options)

    def stop(self):
        if self.process:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()

    def url(self, database="postgres"):
        return f"postgres://wellread:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        return bool(query(self.url(), "SELECT 1"))

    def new_database(self):
        name = f"test{next(self._numbers)}"
        query(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)


def query(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


class Chroma(Service):
    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def launch(self, **options):
        given = f"run --path data --host 127.0.0.1 --port {self.port}"
        return subprocess.Popen([Path(sys.executable).with_name("chroma"), *given.split()], **options)

    def answers(self):
        return httpx2.get(f"{self.url}/api/v2/heartbeat", trust_env=False, verify=False).is_success

    def wipe(self):
        self.kill()
        shutil.rmtree(self.folder / "data")
        self.start()

    def ids(self, token):
        """What a generation's collection holds, as Chroma's own client sees it. None if there is none."""
        import chromadb

        with chromadb.HttpClient("127.0.0.1", self.port) as client, suppress(chromadb.errors.NotFoundError):
            keys = client.get_collection(f"wellread-{token}").get(include=[])["ids"]
            return sorted(int(key.partition(":")[0]) for key in keys)
        return None


@contextmanager
def running(kind):
    # Not under pytest's own folder, which another user cannot enter.
    with tempfile.TemporaryDirectory(prefix="wellread-test-") as folder:
        service = kind(Path(folder))
        try:
            service.start()
            yield service
        finally:
            service.stop()
