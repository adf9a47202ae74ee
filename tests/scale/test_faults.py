"""Real replicas and workers under load, and with each part killed in turn."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import pytest

from tests.cluster import PASSWORD, query
from tests.folders import fill
from tests.processes import finish, run, serving, start, until
from tests.serving import sources, upload
from wellread.testing import ScriptedModel

USERS = 50


def ask(client, question, user, session="one"):
    reply = client.post("/v1/ask", json={"question": question, "user": user, "session": session})
    assert reply.status_code == 200, reply.text
    return reply.json()


def facts(client, user):
    return {fact["text"]: fact["id"] for fact in client.get(f"/v1/users/{user}/facts").json()["facts"]}


@pytest.mark.storage
def test_fifty_users_lose_and_cross_no_fact_during_an_ingest(set_up, tmp_path):
    folder = fill(tmp_path / "kb", 30, 10)
    homes = [tmp_path / "a", tmp_path / "b"][: 1 + (set_up == "cluster")]
    with ExitStack() as stack, ThreadPoolExecutor(USERS) as pool:
        clients = [stack.enter_context(serving(home))[0] for home in homes]
        upload(clients[0], {"boiler.md": b"The boiler is serviced every October."})
        worker = stack.enter_context(start(homes[0], "ingest", folder, "--json"))
        until(lambda: clients[0].get("/v1/status").json()["documents"] > 1)

        def converse(number):
            user, one, other = (
                f"user{number}",
                clients[number % len(clients)],
                clients[~number % len(clients)],
            )
            assert ask(one, f"My locker number is {7000 + number}.", user)["status"] == "noted"
            other.post(f"/v1/users/{user}/facts", json={"text": f"Desk {number}"}).raise_for_status()
            assert "boiler.md" in sources(one, "boiler")
            assert str(7000 + number) in ask(other, "What is my locker number?", user)["answer"]
            return sorted(facts(one, user))

        for number, (desk, locker) in enumerate(pool.map(converse, range(USERS))):
            assert desk == f"Desk {number}" and str(7000 + number) in locker
        assert finish(worker)["added"] == 30
        assert all("kb/029.md" in sources(client, "kb29x9") for client in clients)


def test_each_part_of_a_cluster_may_die(cluster, postgres, chroma, tmp_path):
    with (
        serving(tmp_path / "a") as (first, doomed),
        serving(tmp_path / "b", WELLREAD_LOG_FORMAT="json") as (second, survivor),
    ):
        log = []
        reader = threading.Thread(target=lambda: log.extend(survivor.stderr))
        reader.start()
        upload(first, {"boiler.md": b"The boiler is serviced every October."})
        (document,) = second.get("/v1/documents").json()["documents"]
        assert b"October" in second.get(f"/v1/documents/{document['id']}/file").content
        ask(first, "I am allergic to walnuts.", "wilhelmina")
        ask(first, "I live in Zanzibar.", "wilhelmina")
        assert "Zanzibar" in ask(second, "Where do I live?", "wilhelmina")["answer"]
        (home,) = (own for text, own in facts(first, "wilhelmina").items() if "Zanzibar" in text)
        first.delete(f"/v1/users/wilhelmina/facts/{home}").raise_for_status()
        assert "Zanzibar" not in ask(second, "Where do I live?", "wilhelmina")["answer"]

        def is_whole():
            answer = ask(second, "What am I allergic to?", "wilhelmina")["answer"]
            return "walnuts" in answer and sources(second, "heating maintenance") == {"boiler.md"}

        doomed.kill()
        assert is_whole() and len(facts(second, "wilhelmina")) == 1
        chroma.kill()
        assert is_whole()
        chroma.start()
        postgres.kill()
        for path, body in (
            ("search", {"query": "boiler"}),
            ("ask", {"question": "Hi", "user": "a", "session": "b"}),
        ):
            reply = second.post(f"/v1/{path}", json=body)
            assert (reply.status_code, reply.json()["error"]["code"]) == (503, "storage_unavailable")
            assert "Retry-After" in reply.headers and PASSWORD not in reply.text
        metrics = second.get("/metrics").text
        postgres.start()
        assert is_whole()
        assert upload(second, {"garden.md": b"The wisteria is pruned in February."})["state"] == "done"
        survivor.terminate()
        reader.join(120)

    assert 'status="503"} 1.0' in metrics
    assert [json.loads(line).get("status") for line in log].count(503) == 2
    for private in ("wilhelmina", "walnuts", "Zanzibar", "boiler", PASSWORD):
        assert private not in metrics + "".join(log)


def test_workers_share_a_folder_and_take_over_from_one_that_is_killed(cluster, chroma, tmp_path):
    folder = fill(tmp_path / "kb", 120, 4)
    claiming = (
        "SELECT 1 FROM pg_locks WHERE relation = to_regclass('claims') AND mode = 'RowShareLock' "
        "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    )
    others = (
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'wellread'"
    )
    with start(tmp_path / "a", "ingest", folder) as doomed:
        until(lambda: query(cluster, claiming))
        # Stopped, it keeps its claims until the others are at work.
        doomed.send_signal(signal.SIGSTOP)
        try:
            until(lambda: not query(cluster, f"{others} AND wait_event_type IS DISTINCT FROM 'Client'"))
            ((before, vectors, now),) = query(
                cluster, "SELECT count(*), (SELECT count(*) FROM vectors), now() FROM documents"
            )
            workers = [start(tmp_path / name, "ingest", folder, "--json") for name in "bc"]
            until(lambda: query(cluster, f"{others} AND backend_start > '{now}' AND xact_start IS NOT NULL"))
        finally:
            doomed.kill()
    reports = [finish(worker) for worker in workers]
    assert [report["added"] + report["unchanged"] for report in reports] == [120, 120]
    assert sum(report["added"] for report in reports) == 120 - before
    assert sum(report["embedded"] for report in reports) == 480 - vectors
    ((token,),) = query(cluster, "SELECT token FROM generations")
    assert chroma.ids(token) == [own for (own,) in query(cluster, "SELECT id FROM passages ORDER BY 1")]
    assert run(tmp_path / "d", "status")["embedded"] == 480


def test_sigterm_finishes_the_turns_in_flight(tmp_path):
    go_on = threading.Event()
    with (
        ScriptedModel(otherwise=lambda _: go_on.wait(120) and "Hello.") as model,
        ThreadPoolExecutor(3) as pool,
        serving(tmp_path, WELLREAD_MODEL="scripted", OPENAI_BASE_URL=model.url) as (client, process),
    ):
        turns = [pool.submit(ask, client, "Hello?", None, None) for _ in range(3)]
        until(lambda: len(model.requests) == 3)
        assert "wellread_turns_in_flight 3.0" in client.get("/metrics").text
        process.terminate()
        until(lambda: not is_listening(client))
        go_on.set()
        assert [turn.result()["answer"] for turn in turns] == ["Hello."] * 3
        assert process.wait(120) == 0


def is_listening(client):
    try:
        return client.get("/healthz").is_success
    except httpx2.TransportError:
        return False
