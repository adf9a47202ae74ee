import re
import subprocess
import sys

import pytest

from tests.serving import upload
from wellread.api.keys import SignIns
from wellread.api.private_uploads import PrivateUploads
from wellread.testing import Call, prompt_of

BONUS = "How much is the director's bonus?"
LEAVE = "How much annual leave do full-time employees get?"
PUBLIC = {"/healthz", "/v1/sign-in/link"}
# What a user's key may call, besides the routes under its own /v1/users/{user}. The rest are the owner's.
OPEN_TO_USERS = re.compile(
    r"/v1/(search|ask|chat/completions|models.*|me|sign-in|status|unread|jobs/.*|documents.*"
    r"|traces.*|brief|workflows.*|runs.*|approvals.*|handoffs(/{handoff})?)$"
)


def routes(server):
    paths = server.client().get("/openapi.json").json()["paths"]
    return [(method, path) for path, methods in paths.items() for method in methods if path not in PUBLIC]


def sources(client, query=BONUS, **body):
    reply = client.post("/v1/search", json={"query": query, "k": 50, **body})
    assert reply.status_code == 200, reply.text
    return {hit["source"] for hit in reply.json()["hits"]}


def test_every_route_needs_a_key(server):
    for key in (None, "wr-wrong", "wrs-wrong"):
        client = server.client(key)
        for method, path in [*routes(server), ("post", "/mcp")]:
            reply = client.request(method, re.sub(r"{\w+}", "1", path))
            assert (reply.status_code, reply.json()["error"]["code"]) == (401, "unauthorized"), path


def test_no_route_lets_a_key_name_another_user(server, kim):
    client = server.user(kim)
    for method, path in routes(server):
        url = re.sub(r"{\w+}", "1", path.replace("{user}", "ann"))
        namings = [{}] if "{user}" in path else [{"params": {"user": "ann"}}]
        for naming in (*namings, {"headers": {"X-Wellread-User": "ann"}}):
            assert client.request(method, url, json={}, **naming).status_code == 403, (method, path)


def test_routes_are_the_owners_unless_opened_to_users(server, kim):
    client = server.user(kim)
    for method, path in routes(server):
        if (method, path) != ("delete", "/v1/users/{user}"):
            reply = client.request(method, re.sub(r"{\w+}", "1", path.replace("{user}", kim)), json={})
            is_open = "{user}" in path or bool(OPEN_TO_USERS.match(path))
            assert (reply.status_code != 403) == is_open, (method, path, reply.text)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/ask", {"question": LEAVE}),
        ("/v1/search", {"query": LEAVE}),
        ("/v1/chat/completions", {"messages": [{"role": "user", "content": LEAVE}]}),
    ],
)
def test_a_body_cannot_name_another_user(server, kim, path, body):
    client = server.user(kim)
    assert client.post(path, json=body | {"user": kim}).status_code == 200
    assert client.post(path, json=body | {"user": kim.upper()}).status_code == 403


def test_what_is_found_by_id_is_only_its_users(agent_server, model, kim, outbox):
    own = agent_server.user(kim)
    model.script.append(Call("send_email", {"to": f"{kim}@example.com", "body": "Hello"}))
    paused = own.post("/v1/ask", json={"question": "Email my manager."}).json()
    handoff = own.post("/v1/ask", json={"question": "I want to talk to a human."}).json()["handoff"]
    trace, approval = paused["trace"], paused["approval"]["id"]
    calls = [
        ("get", f"/v1/traces/{trace}", None),
        ("post", f"/v1/traces/{trace}/feedback", {"rating": "up"}),
        ("get", f"/v1/handoffs/{handoff}", None),
        ("post", f"/v1/runs/{trace}/resume", {}),
        ("post", f"/v1/approvals/{approval}", {"decision": "approve"}),
    ]
    service = agent_server.key(None)
    for stranger in (
        agent_server.user("ann"),
        agent_server.client(service),
        agent_server.client(service, **{"X-Wellread-User": "ann"}),
    ):
        assert {stranger.request(method, url, json=body).status_code for method, url, body in calls} == {404}
        assert not any(
            kim in stranger.get(f"/v1/{name}").text for name in ("traces", "runs", "approvals", "handoffs")
        )
    assert f"{kim}@example.com" not in outbox
    assert {own.request(method, url, json=body).status_code for method, url, body in calls} == {200}
    assert f"{kim}@example.com" in outbox


def test_tools_and_traces_keep_to_the_grant(agent_server, model, kim):
    secret = agent_server.assistant.documents.get("bonus.md").id
    model.script.append(
        [
            Call("search_documents", {"query": BONUS}),
            Call("read_document", {"source": "bonus.md"}),
            Call("read_document", {"source": secret}),
            Call("read_document"),
        ]
    )
    reply = agent_server.user(kim).post("/v1/ask", json={"question": BONUS}).json()
    assert (len(reply["tools"]), "docs/it-help.txt" in prompt_of(model.requests[1])) == (4, True)
    assert not any("91,500" in prompt_of(request) for request in model.requests)
    trace = agent_server.user(kim, ["hr"]).post("/v1/ask", json={"question": BONUS}).json()["trace"]
    assert "91,500" in agent_server.user(kim, ["hr"]).get(f"/v1/traces/{trace}").text
    assert "91,500" not in agent_server.user(kim).get(f"/v1/traces/{trace}").text


def test_a_key_implies_its_user(server, kim):
    server.user(kim).post("/v1/ask", json={"question": "I am allergic to peanuts."})
    assert "peanuts" in server.owner.get(f"/v1/users/{kim}/facts").text


def test_a_key_reaches_only_its_collections(server, kim):
    client = server.user(kim)
    secret = server.assistant.documents.get("bonus.md").id
    assert "bonus.md" in sources(server.owner) & sources(server.user(kim, ["*"]))
    assert "bonus.md" not in sources(client)
    assert "91,500" not in client.post("/v1/ask", json={"question": BONUS}).text
    assert "bonus" not in client.get("/v1/documents").text
    assert list(client.get("/v1/status").json()["collections"]) == ["default"]
    for method, view in (
        ("get", ""),
        ("get", "/file"),
        ("post", "/excerpt"),
        ("post", "/pages/1"),
        ("delete", ""),
    ):
        assert client.request(method, f"/v1/documents/{secret}{view}", json={}).status_code == 404
    for named in (["hr"], ["*"]):
        assert client.post("/v1/search", json={"query": BONUS, "collections": named}).status_code == 403
    assert client.get("/v1/documents", params={"collection": "hr"}).status_code == 403


def test_grants_filter_before_ranking(server, kim):
    reply = server.user(kim, ["hr"]).post("/v1/search", json={"query": LEAVE, "k": 1})
    assert [hit["source"] for hit in reply.json()["hits"]] == ["bonus.md"]


def test_a_revoked_grant_reaches_stored_answers(server, kim):
    made = server.owner.post("/v1/keys", json={"user": kim, "collections": ["default", "hr"]}).json()
    client = server.client(made["key"])

    def all_stored():
        return (
            client.get(f"/v1/users/{kim}/sessions/s").text,
            client.get(f"/v1/users/{kim}/export").text,
            client.post(f"/v1/users/{kim}/recall", json={"query": "bonus"}).text,
            client.post(
                "/v1/ask", json={"question": BONUS, "session": "s"}, headers={"Idempotency-Key": "1"}
            ).text,
        )

    all_stored()
    assert all("91,500" in text for text in all_stored())
    server.owner.patch(f"/v1/keys/{made['id']}", json={"collections": ["default"]})
    assert not any("91,500" in text for text in all_stored())
    assert (
        "91,500"
        not in client.post("/v1/ask", json={"question": "What did you just say?", "session": "s"}).text
    )


def test_a_service_names_user_and_collections_on_each_request(server, kim):
    key = server.key(None, ["default", "hr"])
    service = server.client(key)
    assert "bonus.md" not in sources(service)
    assert sources(service, collections=["hr"]) == {"bonus.md"}
    assert sources(server.client(key, **{"X-Wellread-Collections": "hr"})) == {"bonus.md"}
    assert service.post("/v1/search", json={"query": BONUS, "collections": ["legal"]}).status_code == 403
    service.post("/v1/ask", json={"question": "I live in Leeds.", "user": kim})
    assert "Leeds" in service.get(f"/v1/users/{kim}/facts").text


def test_only_the_owner_changes_the_shared_library_or_keys(server, kim, tmp_path):
    shared = server.assistant.documents.get("docs/leave.md").id
    for client in (server.user(kim), server.client(server.key(None), **{"X-Wellread-User": kim})):
        refused = (
            client.post("/v1/ingest", json={"paths": [str(tmp_path)]}),
            client.post("/v1/documents?collection=default", files={"files": ("a.txt", b"Text.")}),
            client.delete(f"/v1/documents/{shared}"),
            client.post("/v1/keys", json={"user": kim}),
        )
        assert [reply.status_code for reply in refused] == [403] * 4


def test_private_uploads_are_their_users_alone(server, kim):
    client, other = server.user(kim), server.user("ann", ["*"])
    job = upload(client, {"../../notes/locker.txt": b"My locker is on the mezzanine, number 717."})
    assert "notes/locker.txt" in sources(client, "locker")
    assert "717" in client.post("/v1/ask", json={"question": "What number is the mezzanine locker?"}).text
    [document] = client.get("/v1/documents", params={"collection": job["collection"]}).json()["documents"]
    for stranger in (other, server.owner, server.client(server.key(None, ["*"]))):
        assert "notes/locker.txt" not in sources(stranger, "locker")
        assert "locker" not in stranger.get("/v1/documents").text
        assert stranger.get(f"/v1/documents/{document['id']}/file").status_code == 404
        assert stranger.get(f"/v1/jobs/{job['id']}").status_code == 404
        named = stranger.post("/v1/search", json={"query": "locker", "collections": [job["collection"]]})
        assert named.status_code == 403
    assert not any("locker" in hit.source for hit in server.assistant.search("locker", 50))
    assert (
        server.owner.post("/v1/keys", json={"user": "ann", "collections": [job["collection"]]}).status_code
        == 422
    )
    assert client.delete(f"/v1/documents/{document['id']}").json() == {"removed": 1}


def test_erasing_a_user_leaves_no_byte_of_their_uploads(server):
    user = "quentinzed"
    client = server.user(user)
    upload(
        client, {"xylarium.txt": b"The zyxwombat is kept in the shed.", "qwarbroken.pdf": b"%PDF-1.4 torn"}
    )
    upload(client, {"gone.txt": b"The vorpalix was removed earlier."})
    client.delete("/v1/documents/gone.txt")
    client.post("/v1/ask", json={"question": "Where is the zyxwombat?"}, headers={"Idempotency-Key": "1"})

    def on_disk():
        # Another process reads the catalog, as closing it here would drop this one's SQLite locks.
        return files_holding(server.assistant.settings.home, "zyxwombat|vorpalix|xylarium|qwarbroken|" + user)

    assert on_disk()
    assert client.delete(f"/v1/users/{user}").status_code == 200
    assert on_disk() == []
    assert client.get("/v1/me").status_code == 401
    assert "docs/leave.md" in sources(server.owner, LEAVE)


def test_an_upload_in_flight_does_not_outlive_its_user(server, kim):
    own = PrivateUploads(server.assistant, kim)
    with own.storing(own.accept()):
        server.assistant.erase(kim)
        server.assistant.upload({"late.txt": b"This came too late."}, collection=own.collection)
    assert server.assistant.documents.totals([own.collection]).documents == 0


def files_holding(folder, pattern):
    program = (
        "import pathlib, re, sys\n"
        "for path in pathlib.Path(sys.argv[1]).rglob('*'):\n"
        "    try: re.search(sys.argv[2].encode(), path.read_bytes()) and print(path.name)\n"
        "    except OSError: pass"
    )
    return subprocess.check_output([sys.executable, "-c", program, folder, pattern], text=True).split()


def test_keys_are_stored_hashed(server, kim):
    key = server.key(kim)
    token = server.client(key).post("/v1/sign-in").json()["token"]
    assert files_holding(server.assistant.settings.home, f"{key[8:]}|{token[8:]}") == []
    assert key not in server.owner.get("/v1/keys").text


def test_revoking_a_key_ends_its_sign_ins(server, kim):
    secret, key = server.assistant.keys.create(kim)
    page = server.client(server.client(secret).post("/v1/sign-in").json()["token"])
    assert page.get("/v1/me").json()["user"] == kim
    assert page.post("/v1/sign-in").status_code == 403
    server.owner.delete(f"/v1/keys/{key.id}")
    assert {client.get("/v1/me").status_code for client in (page, server.client(secret))} == {401}


def test_a_link_signs_in_once_and_is_no_key(server):
    code = server.app.state.sign_ins.link()
    assert server.client(code).get("/v1/me").status_code == 401
    first, second = (server.client().post("/v1/sign-in/link", json={"code": code}) for _ in range(2))
    assert second.status_code == 401
    page = server.client(first.json()["token"])
    assert page.get("/v1/me").json()["role"] == "owner"
    page.delete("/v1/sign-in")
    assert page.get("/v1/me").status_code == 401


def test_a_new_owners_key_ends_the_sign_ins(server):
    token = server.app.state.sign_ins.start(None)
    assert SignIns(server.assistant.catalog, server.owner_key).find(token)
    assert SignIns(server.assistant.catalog, "another key").find(token) is None


def test_other_origins_are_refused_unless_configured(server):
    def from_origin(origin):
        return server.owner.get("/v1/me", headers={"Origin": origin})

    assert {from_origin(origin).status_code for origin in ("https://elsewhere.example", "null")} == {403}
    assert from_origin(server.url).status_code == 200
    allowed = "https://intranet.example"
    assert from_origin(allowed).headers["access-control-allow-origin"] == allowed
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    assert server.client().options("/v1/ask", headers={"Origin": allowed, **asking}).status_code == 200
