"""Every route and event of the whole server, hidden ones included."""

import json
import re
from pathlib import Path
from unittest.mock import Mock
from urllib.parse import quote

import pytest
from fastapi.openapi.utils import get_openapi

from fusion.ui.jobs import Job, Jobs
from tests.encoders.fake import fake_library, paint
from tests.graphs import records
from tests.hostile import NEW_LINE
from tests.ui.caller import Caller, event_number, hosting
from tests.ui.served import eventually

pytestmark = pytest.mark.filterwarnings("ignore:Duplicate Operation ID", "ignore:::gradio.queueing")

CANARY = b"%PDF-1.4 a canary"
CHANGES = ("add", "remove", "fetch", "train")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("endpoints").resolve()


@pytest.fixture(scope="module")
def library(folder):
    (folder / "r.jsonl").write_text("\n".join(map(json.dumps, records(2))))
    library = fake_library(folder / "library")
    library.add(folder / "r.jsonl")
    library.add, library.remove = Mock(wraps=library.add), Mock(wraps=library.remove)
    library.fetch, library.train = Mock(), Mock()
    return library


@pytest.fixture(scope="module")
def client(library, folder):
    with hosting(library, folder) as client:
        yield client


@pytest.fixture(scope="module")
def restricted(library, folder):
    with hosting(library, folder, "sesame", read_only=True) as client:
        yield client


def routes(client):
    """The method and an address of each of our routes and of Gradio's."""
    ours = client.app.app
    both = [*ours.routes, *ours.routes[-1].app.routes]
    return {
        (method.upper(), re.sub(r"\{.*?\}", "1", path))
        for path, methods in get_openapi(title="All", version="1", routes=both)["paths"].items()
        for method in methods
    }


def file(path):
    return {"path": str(path), "meta": {"_type": "gradio.FileData"}}


def test_the_password_covers_every_route(restricted):
    every = routes(restricted)
    assert {("GET", "/report"), ("GET", "/gradio_api/file=1"), ("GET", "/assets/1")} < every
    for method, path in every:
        assert restricted.request(method, path, auth=("", "wrong")).status_code == 401


def test_the_routes_that_the_page_has_no_use_for_are_shut(client):
    unused = re.compile("file|proxy|stream|deep_link|vibe|monitoring|log|run|/api/|component|dev")
    shut = [(verb, path) for verb, path in routes(client) if unused.search(path) and verb != "HEAD"]
    assert len(shut) > 30
    assert {client.request(method, path).text for method, path in shut} == {"Not found."}


def test_no_address_leads_to_a_file_beyond_the_librarys_own(client, library, folder):
    name = f"{'a' * 32}.pdf"
    canaries = [folder / name, library.folder / name, Path(Caller(client).upload(name, CANARY))]
    for canary in canaries:
        canary.write_bytes(CANARY)
    places = [*canaries, library.folder / "library.sqlite"]
    paths = [name, f"../{name}", f"..\\{name}", *places, *(f"{'../' * 20}{p}" for p in places)]
    doors = ["", "documents/", "pictures/", "examples/", "assets/", "static/", "svelte/", "file="]
    for door in (*doors, "gradio_api/file=", "gradio_api/file/", "/gradio_api/file="):
        for path in map(str, paths):
            for spelling in (quote(path, safe=""), path.replace("..", "%2e%2e")):
                reply = client.get(f"http://localhost/{door}{spelling}")
                assert reply.status_code in (403, 404), reply.url


@pytest.mark.parametrize("where", ["beside", "around"])
def test_an_upload_of_ones_own_is_no_decoy_for_another_file(client, folder, where):
    caller, other = Caller(client), file(paint(folder / "canary.png", "red"))
    decoy, search = caller.upload("decoy.png", b"x"), event_number(client, "search")
    if where == "beside":
        reply = caller.send(search, [[other], *[None] * 8], path=decoy)
    else:
        reply = caller.send(search, [[{"path": decoy, "inside": other}], *[None] * 8])
    assert (reply.status_code, "Only uploaded files" in reply.text) == (403, True)


def test_a_request_too_deep_to_check_is_refused(client):
    assert client.post("/gradio_api/queue/join", content="[" * 10**5).status_code == 400


def test_a_dropped_record_cannot_bring_in_a_file_of_the_servers(client, library, folder):
    (folder / "private.pdf").write_bytes(CANARY)
    photos = [str(paint(folder / "private.png", "blue")), "../../private.png"]
    record = {"id": "X", "text": "mine", "photos": photos, "document": str(folder / "private.pdf")}
    caller = Caller(client)
    caller.call("stage", [caller.upload("r.jsonl", json.dumps(record))])
    caller.call("start")
    eventually(lambda: "1 added" in str(caller.call("_log")))
    assert library.get("X").files == []


def test_a_files_name_reaches_no_header(client, library, jsonl, tmp_path):
    name = f'"; filename=a.html{NEW_LINE}.pdf'
    (tmp_path / name).write_bytes(CANARY)
    library.add(jsonl({"id": "D", "text": "filed", "document": name}))
    document = client.get(f"/documents/{library.get('D').document.name}")
    absent = client.get("/report", params={"name": f"<b>{NEW_LINE}"})
    assert (document.content, absent.status_code) == (CANARY, 404)
    assert "<b>" not in absent.text
    assert not re.search("forged|filename", f"{document.headers}{absent.headers}", re.I)


def test_no_event_gives_one_visitor_anothers_query_or_photo(restricted, library, folder):
    owner, stranger = Caller(restricted), Caller(restricted)
    photo = owner.upload("quokka.png", paint(folder / "green.png", "green").read_bytes())
    assert "quokka.png" in str(owner.call("_add_photos", [photo]))
    assert "quokka" in str(owner.call("_add_keyword", "quokka"))

    seen = [stranger.send_every_event([photo])]
    seen += [stranger.call("search", data=[[{"path": photo}], *[None] * 8])]
    seen += [restricted.get(path).text for path in ("/", "/config", "/gradio_api/info")]
    assert "Only uploaded files" in str(seen[1])
    assert "quokka" not in str(seen).replace(photo, "")
    assert Path(photo).exists()
    assert not [p for p in library.folder.rglob("*") if p.is_file() and b"quokka" in p.read_bytes()]


@pytest.mark.parametrize(
    ("server", "changes"), [("client", {"remove", "fetch", "train"}), ("restricted", set())]
)
def test_read_only_has_no_event_that_changes_the_library(
    request, library, monkeypatch, server, changes
):
    caller, spies = Caller(request.getfixturevalue(server)), [getattr(library, n) for n in CHANGES]
    for spy in spies:
        spy.reset_mock()
    monkeypatch.setattr(Jobs, "start", lambda jobs, title, work: work(Job(title)))
    caller.send_every_event("H0")
    assert {name for name, spy in zip(CHANGES, spies, strict=True) if spy.called} == changes
    listed = caller.client.get("/config").json()["dependencies"]
    assert ("stage" in [event["api_name"] for event in listed]) == bool(changes)
