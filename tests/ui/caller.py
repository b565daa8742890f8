"""The whole server without a socket, and a caller who sends it what the page never would."""

import json
import secrets
from contextlib import contextmanager

import pytest
from starlette.testclient import TestClient

from fusion.ui.jobs import Jobs
from fusion.ui.server import application


@contextmanager
def hosting(library, folder, password="", read_only=False):
    """A client of the server, whose temporary and working folder is `folder`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tempfile.tempdir", str(folder))
        patch.setenv("GRADIO_TEMP_DIR", "")  # to be put back
        patch.chdir(folder)
        app = application(Jobs(library), password, private=not password, read_only=read_only)
        with TestClient(app, "http://localhost", follow_redirects=False) as client:
            client.auth = ("", password)
            yield client


def events(client):
    """Each event's inputs as the page opens, by the event's number. Hidden ones are among them."""
    config = client.get("/config").json()
    values = {one["id"]: one["props"].get("value") for one in config["components"]}
    return {
        event["id"]: [values[number] for number in event["inputs"]]
        for event in config["dependencies"]
        if event["backend_fn"]
    }


def event_number(client, handler):
    """That of the first event with a handler of this name."""
    listed = client.get("/config").json()["dependencies"]
    return next(event["id"] for event in listed if event["api_name"] == handler)


class Caller:
    """One visit."""

    def __init__(self, client):
        self.client = client
        self.session = secrets.token_hex()

    def upload(self, name, content):
        reply = self.client.post("/gradio_api/upload", files={"files": (name, content)})
        [path] = reply.raise_for_status().json()
        return path

    def send(self, number, data, value=None, **more):
        body = {"fn_index": number, "data": data, "session_hash": self.session, **more}
        body["event_data"] = {"value": value}
        return self.client.post("/gradio_api/queue/join", json=body)

    def answers(self):
        """How each event that was sent has ended."""
        stream = self.client.get("/gradio_api/queue/data", params={"session_hash": self.session})
        messages = [json.loads(line[5:]) for line in stream.text.split("\n\n") if line]
        return [message for message in messages if message["msg"] == "process_completed"]

    def call(self, handler, value=None, data=None):
        """How one event ends."""
        number = event_number(self.client, handler)
        self.send(number, data or events(self.client)[number], value).raise_for_status()
        [answer] = self.answers()
        return answer

    def send_every_event(self, value):
        """How they all end. The page's opening comes last, which spares the tabs their work."""
        answers, sent = [], events(self.client)
        for number, data in reversed(sent.items()):
            self.send(number, data, value).raise_for_status()
            answers += self.answers()
        assert len(answers) == len(sent)
        return answers
