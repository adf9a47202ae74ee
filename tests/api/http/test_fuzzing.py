import json
import os
import re
import subprocess
import sys

import pytest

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
            # The first request to need a model waits for it to load.
            "--request-timeout": "120",
            # It would make up paths and addresses, and the server would read them.
            "--exclude-path-regex": "^/v1/(ingest|connectors)$",
        }
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        command += [part for option in options.items() for part in option]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
    assert "Tested:" in done.stdout


@pytest.mark.parametrize("odd", ["\ud800", "\x00", "a" * 70_000], ids=["surrogate", "nul", "long"])
def test_text_that_cannot_be_stored_is_never_a_server_error(server, kim, odd):
    """schemathesis sends only what its client can encode, and seldom one bad field among good ones."""
    user, document = (
        f"/v1/users/{kim}",
        f"/v1/documents/{server.assistant.documents.get('docs/travel.pdf').id}",
    )
    filters = {"collections": ["default"], "paths": ["docs"], "types": ["md"], "after": "2020", "user": kim}
    chat = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello"}]
    good = {
        "/v1/search": {"query": "leave", **filters},
        "/v1/ask": {"question": "What is leave?", "session": "s", "user": kim, "paths": ["docs"]},
        "/v1/chat/completions": {"model": "wellread", "messages": [*chat, chat[0]], "user": kim},
        "/v1/keys": {"user": kim, "name": "laptop", "collections": ["default"]},
        "/v1/sign-in/link": {"code": "x"},
        f"{document}/excerpt": {"quote": "train"},
        f"{document}/pages/1": {"quote": "train"},
        f"{user}/facts": {"text": "I like tea"},
        f"{user}/recall": {"query": "tea"},
        f"{user}/tasks": {"text": "Call Ann", "due": "tomorrow"},
    }
    client, faults = server.client(server.owner_key, **{"Content-Type": "application/json"}), []
    for path, body in good.items():
        text = json.dumps(body)
        for value in re.finditer(r'"[\w ?]+(?="[],}])', text):
            spoilt = text[: value.end()] + json.dumps(odd)[1:-1] + text[value.end() :]
            if client.post(path, content=spoilt, headers={"Connection": "close"}).status_code >= 500:
                faults.append((path, value[0]))
    assert faults == []
