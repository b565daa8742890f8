"""/search through gradio_client, and what else the server answers."""

import httpx
import pytest
from gradio_client import Client, handle_file

from tests.ui.served import eventually


@pytest.fixture(scope="module")
def client(served):
    client = Client(served.url, verbose=False)
    yield client
    client.close()


def test_search_is_the_only_endpoint_and_all_its_arguments_are_optional(client):
    endpoints = client.view_api(return_format="dict")
    assert list(endpoints["named_endpoints"]) == ["/search"]
    assert not endpoints["unnamed_endpoints"]
    assert all(
        p["parameter_has_default"] for p in endpoints["named_endpoints"]["/search"]["parameters"]
    )


def test_calls_with_the_same_photo_all_answer_and_leave_nothing(served, client, balloon):
    photos = [handle_file(balloon("call.jpg"))]
    calls = [
        client.submit(photos=photos, where={"date": "2000.."}, top=top, api_name="/search")
        for top in (1, 2, 3)
    ]
    answers = [call.result() for call in calls]
    assert [len(answer["results"]) for answer in answers] == [1, 2, 3]
    assert answers[0]["results"][0]["facts"]["category"] == "Balloon"
    assert not served.uploads("call.jpg")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give a photo"),
        ({"text": "fire", "without": ["text"]}, "switched on"),
        ({"text": "fire", "top": "many"}, "top: Input should be a valid integer"),
        ({"facts": {"colour": "red"}}, "'colour' is not a fact"),
    ],
)
def test_a_refusal_names_its_cause(client, arguments, message):
    with pytest.raises(Exception, match=message):
        client.predict(**arguments, api_name="/search")


def test_only_uploaded_files_are_read(served, client, balloon, ntsb):
    path = str(balloon("on-the-server.png"))
    with pytest.raises(Exception, match="Only uploaded files"):
        client.predict(photos=[path], api_name="/search")
    for named in (path, f"{ntsb.elsewhere}/linked.png"):
        file = {"path": named, "meta": {"_type": "gradio.FileData"}}
        reply = httpx.post(f"{served.url}/gradio_api/call/search", json={"data": [[file]]})
        assert (reply.status_code, "Only uploaded files" in reply.text) == (403, True)
    assert not [request for request in ntsb.requests if request.server == "elsewhere"]


def test_neither_uploads_nor_the_database_are_served(served, client, balloon):
    files = {"files": ("../../held.png", balloon("held.png").read_bytes())}
    [upload] = httpx.post(f"{served.url}/gradio_api/upload", files=files).json()
    assert list(map(str, served.uploads("held.png"))) == [upload]
    database = served.folder / "library" / "library.sqlite"
    for address in (
        f"gradio_api/file={upload}",
        f"gradio_api/file={database}",
        "documents/..%2Flibrary.sqlite",
        "gradio_api/deep_link?session_hash=x",
    ):
        assert httpx.get(f"{served.url}/{address}").status_code == 404
    client.predict(photos=[{"path": upload}], api_name="/search")
    eventually(lambda: not served.uploads("held.png"))
