import gzip
import time
from contextlib import closing
from dataclasses import replace
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.ingest.fetch import STAND_IN_VARIABLE, Hosts, web
from fusion.ingest.fetch.hosts import API, DATA, WWW, origin
from fusion.ingest.fetch.web import ATTEMPTS, Failed, Web
from fusion.reports import FusionError
from tests.ntsb_server import KEY, KEY_HEADER, NtsbServer, Reply

LINK = f"{DATA}/file"
GOOD = Reply(200, b"the file")


@pytest.fixture
def server():
    with NtsbServer() as server:
        yield server


@pytest.fixture
def sleeps(monkeypatch):
    asked = []
    monkeypatch.setattr(web, "sleep", asked.append)
    monkeypatch.setattr(web, "monotonic", lambda: sum(asked))
    return asked


@pytest.fixture
def client(server, sleeps):
    with closing(Web(replace(server.hosts, pause=2))) as client:
        yield client


def redirect(location):
    return Reply(302, headers={"Location": location})


def test_requests_after_the_first_are_paced(server, client, sleeps):
    server.fail("/file", GOOD, GOOD, GOOD)
    assert [client.get(LINK) for _ in range(3)] == [GOOD.body] * 3
    assert sleeps == [2, 2]


def test_retries_back_off(server, client, sleeps):
    server.fail("/file", Reply(500), Reply(429), Reply(504), GOOD)
    assert client.get(LINK) == GOOD.body
    assert sleeps == [4, 8, 16]


@pytest.mark.parametrize(
    ("header", "wait"),
    [("45", 45), (formatdate(1_000_060, usegmt=True), 60), ("soon", 4), ("-3", 4), ("0", 4)],
)
def test_retry_after_is_honoured(server, client, sleeps, monkeypatch, header, wait):
    monkeypatch.setattr(web, "time", lambda: 1_000_000)
    server.fail("/file", Reply(429, headers={"Retry-After": header}), GOOD)
    assert client.get(LINK) == GOOD.body
    assert sleeps == [wait]


def test_a_long_retry_after_ends_the_run(server, client, sleeps):
    server.fail("/file", Reply(503, headers={"Retry-After": formatdate(time.time() + 7200)}))
    with pytest.raises(FusionError, match="pause of 120 minutes"):
        client.get(LINK)
    assert not sleeps


@pytest.mark.parametrize(
    ("reply", "error", "words", "tries"),
    [
        (Reply(500), Failed, "HTTP 500", ATTEMPTS),
        (Reply(200), Failed, "empty", ATTEMPTS),
        (Reply(200, b"half", {"Content-Length": 8}), Failed, "broke off", ATTEMPTS),
        (Reply(200, b"plain", {"Content-Encoding": "gzip"}), Failed, "garbled", ATTEMPTS),
        (Reply(429), FusionError, "HTTP 429", ATTEMPTS),
        (Reply(404), Failed, "HTTP 404", 1),
        (Reply(206, b"part"), Failed, "HTTP 206", 1),
        (Reply(403), FusionError, "another network", 1),
        (redirect("/file"), Failed, "circle", 6),
    ],
)
def test_a_lasting_failure(server, client, reply, error, words, tries):
    server.fail("/file", *[reply] * 10)
    with pytest.raises(error, match=words):
        client.get(LINK)
    assert len(server.requests) == tries


def test_a_silent_server_is_given_up_on(server):
    server.fail("/file", *[Reply(stalls=True)] * ATTEMPTS)
    client = Web(replace(server.hosts, timeout=0.05))
    with closing(client), pytest.raises(Failed, match="silent"):
        client.get(LINK)


def test_offline_is_refused_at_once(server, client, sleeps):
    server.close()
    with pytest.raises(FusionError, match="check the internet connection"):
        client.get(LINK)
    assert not sleeps


def test_a_connection_lost_midway_is_waited_for(server, client, sleeps):
    server.fail("/file", GOOD)
    client.get(LINK)
    server.close()
    with pytest.raises(FusionError, match="cannot reach"):
        client.get(LINK)
    assert sleeps == [2, 4, 8, 16]


@pytest.mark.parametrize(
    "reply",
    [
        Reply(200, b"x", {"Content-Length": 1001}),
        Reply(200, bytes(1001), {"Content-Length": None}),
        Reply(200, gzip.compress(bytes(1001)), {"Content-Encoding": "gzip"}),
    ],
    ids=["declared", "undeclared", "compressed"],
)
def test_size_limit(server, client, monkeypatch, reply):
    monkeypatch.setattr(web, "MAX_BYTES", 1000)
    server.fail("/file", reply)
    with pytest.raises(Failed, match="over the limit"):
        client.get(LINK)


def test_a_redirect_away_from_the_ntsb_is_not_followed(server, client):
    server.fail("/file", redirect(f"{server.elsewhere}/other"))
    with pytest.raises(Failed, match="redirect does not lead"):
        client.get(LINK)
    assert [request.server for request in server.requests] == ["data"]


def test_the_key_stays_with_the_api_on_redirects(server, client):
    server.fail("/file", redirect("/file?2"), redirect(f"{server.hosts.www}/file"), GOOD)
    assert client.get(f"{API}/file", key=KEY) == GOOD.body
    sent = [(request.server, request.headers[KEY_HEADER]) for request in server.requests]
    assert sent == [("api", KEY), ("api", KEY), ("www", None)]


def test_a_stand_in_is_not_reached_through_a_proxy(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.elsewhere)
    monkeypatch.setenv("no_proxy", "")
    server.fail("/file", GOOD)
    with closing(Web(server.hosts)) as client:
        client.get(LINK)
    assert [request.server for request in server.requests] == ["data"]


@pytest.mark.parametrize(
    ("link", "located"),
    [
        ("http://WWW.NTSB.GOV/a b.pdf?x=1#page=2", f"{WWW}/a%20b.pdf?x=1"),
        ("https://name:word@ntsb.gov/a.pdf", f"{WWW}/a.pdf"),
        ("https://www.ntsb.gov.example/a.pdf", None),
        ("https://www.ntsb.gov@other.example/a.pdf", None),
        ("https://www.ntsb.gov:8443/a.pdf", None),
        ("ftp://www.ntsb.gov/a.pdf", None),
        ("a.pdf", None),
        ("", None),
    ],
)
def test_which_links_are_the_ntsbs(link, located):
    assert Hosts().locate(link) == located


@given(st.lists(st.sampled_from([WWW, DATA, "http://", *"/\\@:.#?[%"]) | st.text(max_size=4)))
def test_no_link_is_located_elsewhere(parts):
    for start in ("", WWW):
        url = Hosts().locate(start + "".join(parts))
        assert url is None or origin(url) in (API, DATA, WWW)


def test_the_environment_names_a_stand_in_on_loopback_only(monkeypatch):
    monkeypatch.delenv(STAND_IN_VARIABLE, raising=False)
    assert Hosts.from_environment() == Hosts()
    monkeypatch.setenv(STAND_IN_VARIABLE, "http://localhost:8000/")
    assert Hosts.from_environment() == Hosts(*["http://localhost:8000"] * 3, pause=0)
    monkeypatch.setenv(STAND_IN_VARIABLE, "http://localhost:8000@other.example")
    with pytest.raises(FusionError, match="on this computer"):
        Hosts.from_environment()
