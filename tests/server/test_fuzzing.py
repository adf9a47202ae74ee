import os
import subprocess
import sys

from tests.serving import serving
from wellread import Assistant

# For a longer search, set FUZZ_EXAMPLES and FUZZ_SEED.
EXAMPLES = os.environ.get("FUZZ_EXAMPLES", "5")
SEED = os.environ.get("FUZZ_SEED", "1")


def test_schemathesis_finds_no_server_error(tmp_path):
    with Assistant(tmp_path / "home", language="english") as assistant, serving(assistant) as server:
        assistant.upload({"leave.txt": b"Employees get 25 days of leave."})
        options = {
            "--header": f"Authorization: Bearer {server.owner_key}",
            "--checks": "not_a_server_error",
            "--phases": "coverage,fuzzing",
            "--max-examples": EXAMPLES,
            "--seed": SEED,
            "--suppress-health-check": "all",
            # It would make up paths, and the server would read this machine's files.
            "--exclude-path": "/v1/ingest",
        }
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        command += [part for option in options.items() for part in option]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
    assert "Tested:" in done.stdout
