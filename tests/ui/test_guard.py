"""Who is let in, and what they are given, without a socket."""

import socket

import pytest
from fastapi import FastAPI
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from fusion.reports import FusionError
from fusion.ui import routes, serve
from fusion.ui.guard import Guard
from tests.encoders.fake import paint


def guarded(password="", private=True):
    guard = Guard(PlainTextResponse("in"), password, private, upload_limit=10**6)
    return TestClient(guard, base_url="http://localhost:7860")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"origin": "http://localhost:7860"}, 200),
        ({"host": "[::1]:7860"}, 200),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "other.test:7860", "origin": "http://other.test:7860"}, 403),
        ({"host": "localhost.other.test"}, 403),
        ({"host": "127.0.0.1.other.test"}, 403),
        ({"x-forwarded-for": "192.0.2.1"}, 403),
        ({"sec-fetch-site": "same-origin", "sec-fetch-dest": "empty"}, 200),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"}, 403),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"}, 403),
    ],
)
def test_only_the_pages_own_site_is_heard(headers, status):
    assert guarded().post("/gradio_api/queue/join", headers=headers).status_code == status


def test_a_password_is_asked_of_every_request():
    client = guarded("sesame", private=False)
    assert client.get("/", auth=("", "sesame"), headers={"host": "hangar.test"}).text == "in"
    assert client.get("/", auth=("sesame", "wrong")).status_code == 401
    assert client.get("/", headers={"authorization": "Basic ?"}).status_code == 401


def test_a_password_lets_a_proxy_in_but_no_other_site():
    client, proxied = guarded("sesame"), {"host": "hangar.test", "x-forwarded-for": "192.0.2.1"}

    def reply(origin):
        return client.post("/", auth=("", "sesame"), headers=proxied | {"origin": origin})

    assert reply("https://hangar.test").status_code == 200
    assert reply("https://other.test").status_code == 403


def test_an_upload_must_state_a_length_within_the_limit():
    def status(content):
        return guarded().post("/gradio_api/upload", content=content).status_code

    assert [status(bytes(10**6)), status(bytes(2 * 10**6)), status(iter([b"x"]))] == [200, 413, 411]


@pytest.mark.parametrize("host", ["0.0.0.0", "0", "::"])
def test_beyond_loopback_needs_a_password_or_read_only(library, monkeypatch, host):
    def unbindable(*_, **__):
        raise OSError("this test binds nothing")

    monkeypatch.setattr(socket, "create_server", unbindable)
    monkeypatch.setenv("FUSION_PASSWORD", "")
    with pytest.raises(FusionError, match="FUSION_PASSWORD"):
        serve(library, host)
    with pytest.raises(FusionError, match="binds nothing"):
        serve(library, host, read_only=True)
    monkeypatch.setenv("FUSION_PASSWORD", "sesame")
    with pytest.raises(FusionError, match="binds nothing"):
        serve(library, host)


def test_a_stored_files_suffix_does_not_decide_how_it_is_served(library, jsonl, tmp_path):
    paint(tmp_path / "red.png", "red").rename(tmp_path / "red.html")
    library.add(jsonl({"id": "A", "photos": ["red.html"]}))
    name = library.get("A").photos[0].file.name
    app = FastAPI()
    app.include_router(routes.router(library))
    assert TestClient(app).get(f"/pictures/{name}").headers["content-type"] == "image/jpeg"
    assert TestClient(app).get(f"/documents/{name}").status_code == 404
