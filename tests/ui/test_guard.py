"""Who is let in, and what they are given, without a socket."""

import socket

import pytest
from fastapi import FastAPI
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from fusion.reports import FusionError
from fusion.ui import layout, routes, serve
from fusion.ui.guard import Guard
from fusion.ui.jobs import Jobs
from fusion.ui.uploads import Uploads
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
    ],
)
def test_only_the_pages_own_site_is_heard(headers, status):
    assert guarded().post("/gradio_api/queue/join", headers=headers).status_code == status


def test_a_password_is_asked_of_every_request():
    client = guarded("sesame", private=False)
    assert client.get("/", auth=("", "sesame"), headers={"host": "hangar.test"}).text == "in"
    assert client.get("/", auth=("sesame", "wrong")).status_code == 401
    assert client.get("/", headers={"authorization": "Basic ?"}).status_code == 401


def test_an_upload_must_state_a_length_within_the_limit():
    def status(content):
        return guarded().post("/gradio_api/upload", content=content).status_code

    assert [status(bytes(10**6)), status(bytes(2 * 10**6)), status(iter([b"x"]))] == [200, 413, 411]


def test_beyond_loopback_needs_a_password_or_read_only(library, monkeypatch):
    def unbindable(*_, **__):
        raise OSError("this test binds nothing")

    monkeypatch.setattr(socket, "create_server", unbindable)
    monkeypatch.delenv("FUSION_PASSWORD", raising=False)
    with pytest.raises(FusionError, match="FUSION_PASSWORD"):
        serve(library, "0.0.0.0")
    with pytest.raises(FusionError, match="binds nothing"):
        serve(library, "0.0.0.0", read_only=True)
    monkeypatch.setenv("FUSION_PASSWORD", "sesame")
    with pytest.raises(FusionError, match="binds nothing"):
        serve(library, "0.0.0.0")


def test_read_only_has_no_event_that_changes_the_library(library, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def changing(read_only):
        blocks = layout.build(library, Uploads(1), Jobs(library), read_only)
        return {event.name for event in blocks.fns.values()} & {"start", "stage", "remove"}

    assert changing(read_only=False) == {"start", "stage", "remove"}
    assert not changing(read_only=True)


def test_a_stored_files_suffix_does_not_decide_how_it_is_served(library, jsonl, tmp_path):
    paint(tmp_path / "red.png", "red").rename(tmp_path / "red.html")
    library.add(jsonl({"id": "A", "photos": ["red.html"]}))
    name = library.get("A").photos[0].file.name
    app = FastAPI()
    app.include_router(routes.router(library))
    assert TestClient(app).get(f"/pictures/{name}").headers["content-type"] == "image/jpeg"
    assert TestClient(app).get(f"/documents/{name}").status_code == 404
