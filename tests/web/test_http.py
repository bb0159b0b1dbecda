import gzip
import select
import socket
from contextlib import ExitStack

import pytest

from driftmon.errors import DriftmonError
from driftmon.web import Server
from tests.project import FRUIT, get
from tests.servers import free_port
from tests.web.site import application, read

GUARDED = ["/", "/monitor?monitor=fruit", "/metrics", "/api/v1/results?monitor=fruit", "/api/v1/alerts"]


@pytest.mark.parametrize("token", ["sesame", "a=b,c==", "open: sesame"])
def test_the_token_opens_everything_as_a_bearer_token_or_a_password(project, visit, token):
    project.configure(FRUIT, auth={"token": token})
    client = visit(project)
    for address in GUARDED:
        assert client.get(address, headers={"Authorization": f"Bearer {token}"}).status_code == 200
        assert client.get(address, auth=("anyone", token)).status_code == 200


@pytest.mark.parametrize(
    "header", ["", "Bearer", "Bearer sesam", "Bearer é", "Basic !", "Basic c2VzYW1lOg==", "sesame"]
)
def test_without_the_token_only_the_probes_answer(project, visit, header):
    project.configure(FRUIT, auth={"token": "sesame"})
    client = visit(project)
    for address in [*GUARDED, "/nowhere"]:
        refusal = client.get(address, headers={"Authorization": header, "Accept": "text/html"})
        assert refusal.status_code == 401
        assert refusal.headers["WWW-Authenticate"].startswith("Basic ")
        assert "fruit" not in refusal.text and "sesame" not in refusal.text
    assert [client.get(f"/-/{probe}").status_code for probe in ("healthy", "ready")] == [200, 200]


def test_a_daemon_is_healthy_before_it_is_ready(project, visit):
    project.configure(FRUIT)
    client = visit(project, ready=lambda: False)
    assert [client.get(f"/-/{probe}").status_code for probe in ("healthy", "ready")] == [200, 503]


@pytest.mark.parametrize(
    ("host", "settings", "status"),
    [
        ("site.example.com:11951", {}, 403),
        ("site.example.com:11951", {"listen": "[::1]:11951"}, 403),
        ("site.example.com:11951", {"external_url": "http://site.example.com:11951"}, 200),
        ("site.example.com:11951", {"listen": "0.0.0.0:11951"}, 200),
        ("proxy.example.com", {}, 200),
        ("proxy.example.com:8443", {}, 200),
        ("localhost:11951", {}, 200),
        ("127.0.0.1:11951", {}, 200),
        ("[::1]:11951", {}, 200),
        ("driftmon:11951", {}, 200),
        ("host.docker.internal:11951", {}, 200),
    ],
)
def test_loopback_refuses_only_a_public_name_with_its_own_port(project, visit, host, settings, status):
    project.configure(FRUIT, **{"listen": "127.0.0.1:11951", **settings})
    assert visit(project).get("/metrics", headers={"Host": host}).status_code == status


def test_nothing_but_reading_is_allowed(project, visit):
    project.configure(FRUIT)
    refusal = visit(project).post("/api/v1/results?monitor=fruit")
    assert refusal.status_code == 405 and "GET" in refusal.headers["Allow"] and refusal.json["error"]


def test_a_missing_page_leads_back_to_the_overview(project, visit):
    project.configure(FRUIT)
    assert "../../" in read(visit(project), "/a/b/c", 404).values("href", "a")


def test_large_answers_are_compressed_for_those_who_ask(project, visit):
    project.configure(FRUIT)
    client = visit(project)
    packed = client.get("/", headers={"Accept-Encoding": "gzip"})
    assert packed.content_encoding == "gzip"
    assert gzip.decompress(packed.data) == client.get("/").data


def test_a_taken_port_is_told_in_a_sentence_and_is_free_after_its_server_ends(project):
    project.configure(FRUIT)
    address = ("127.0.0.1", free_port())
    with application(project) as app:
        for _ in range(2):
            with Server(app, address):
                assert get(f"http://127.0.0.1:{address[1]}/metrics").text == "driftmon_leader 1\n"
                with pytest.raises(DriftmonError, match=rf"127.0.0.1:{address[1]}: .*`listen`"), Server(app, address):
                    pass


@pytest.mark.parametrize("sent", [b"", b"GET /metrics HTTP/1.1\r\nHost: 12"], ids=["nothing", "half a request"])
def test_clients_that_fall_silent_hold_up_no_other(project, sent):
    project.configure(FRUIT)
    address = ("127.0.0.1", free_port())
    with application(project) as app, Server(app, address), ExitStack() as idle:
        clients = [idle.enter_context(socket.create_connection(address)) for _ in range(60)]
        for client in clients:
            client.sendall(sent)
        assert get(f"http://127.0.0.1:{address[1]}/-/healthy").text == "Healthy.\n"
        # A socket becomes readable when the server gives up on it, so the answer did not wait for that.
        assert select.select(clients, [], [], 0)[0] == []
