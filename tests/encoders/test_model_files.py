"""Where a model comes from: a folder, or a stand-in for the hub on loopback."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fusion import FusionError, Library
from fusion.encoders.identity import (
    CONFIG,
    MODEL_VARIABLE,
    WEIGHTS,
    EncoderIdentity,
    ModelUnavailable,
    identify,
)
from fusion.encoders.loader import EncoderLoader

COMMIT = "c0ffee" + "0" * 34
IDENTIFY = """
import json, sys
from fusion import FusionError
from fusion.encoders.identity import identify
steps = []
try:
    found = identify(sys.argv[1], lambda *step: steps.append(step[1:]))
    names = sorted(path.name for path in found.folder().iterdir())
    print(json.dumps({"revision": found.revision, "files": names, "steps": steps}))
except FusionError as error:
    print(json.dumps({"error": str(error)}))
"""


class Hub(ThreadingHTTPServer):
    """Serves `files` as any repository, unless `trouble` is "silent" or an HTTP status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubHandler)
        self.files = {
            CONFIG: b"{}",
            "vocab.txt": b"a",
            "other.bin": b"b",
            WEIGHTS: bytes(25 * 10**6),
        }
        self.trouble = None
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        if hub.trouble == "silent":
            hub.closing.wait()
            return
        listing = {"id": "a/b", "sha": COMMIT, "siblings": [{"rfilename": n} for n in hub.files]}
        body = hub.files.get(self.path.rpartition("/")[2]) or json.dumps(listing).encode()
        self.send_response(hub.trouble or 200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    hub = Hub()
    yield hub
    hub.close()


@pytest.fixture
def ask(hub, tmp_path):
    """Looks for a model in a new process, since the hub's client reads its settings only once."""
    settings = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", MODEL_VARIABLE))}
    settings["HF_ENDPOINT"] = f"http://127.0.0.1:{hub.server_port}"
    settings["HF_HOME"] = str(tmp_path / "cache")

    def ask(name, patience=30):
        command = [sys.executable, "-c", IDENTIFY, name]
        environment = settings | {"HF_HUB_ETAG_TIMEOUT": str(patience)}
        return json.loads(subprocess.check_output(command, env=environment, timeout=120))

    return ask


def test_a_download_reports_progress_and_is_needed_only_once(hub, ask):
    first = ask("someone/model")
    assert (first["revision"], first["files"]) == (COMMIT, sorted({*hub.files} - {"other.bin"}))
    assert first["steps"][0] == [0, None] and first["steps"][-1] == [25, 25]
    assert any(0 < done < 25 for done, _ in first["steps"])
    hub.close()
    assert ask("someone/model") == first | {"steps": []}


@pytest.mark.parametrize("trouble", ["unreachable", "silent", 404, 503])
def test_a_hub_that_cannot_give_the_model_leads_to_the_remedy(hub, ask, trouble):
    hub.trouble = trouble
    if trouble == "unreachable":
        hub.close()
    error = ask("timm/ViT-B-16-SigLIP2", patience=1)["error"]
    assert "could not be downloaded" in error and MODEL_VARIABLE in error


def test_a_search_does_not_wait_for_another_threads_download():
    started, finish = threading.Event(), threading.Event()

    class Slow(EncoderIdentity):
        def folder(self, progress):
            progress("Downloading", 300, 1500)
            started.set()
            finish.wait(60)
            raise ModelUnavailable("The line dropped.")

    loader = EncoderLoader(Slow("slow", "", ""))
    with ThreadPoolExecutor(1) as background:
        background.submit(loader.get)
        started.wait(60)
        with pytest.raises(ModelUnavailable, match="being downloaded: 300 of 1,500 MB"):
            loader.get()
        finish.set()
    assert loader.trouble == "The line dropped."


@pytest.fixture
def copied(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "model")


def test_a_moved_model_is_found_through_the_variable(copied, tiny_model, monkeypatch):
    identity = identify(str(copied))
    shutil.rmtree(copied)
    monkeypatch.setenv(MODEL_VARIABLE, str(tiny_model))
    assert identity.folder() == tiny_model


def test_the_variable_does_not_displace_a_librarys_own_folder(copied, monkeypatch, tmp_path):
    monkeypatch.setenv(MODEL_VARIABLE, str(tmp_path))
    assert identify(str(copied)).folder() == copied


def test_other_weights_in_the_same_folder_are_refused(copied):
    identity = identify(str(copied))
    weights = (copied / WEIGHTS).read_bytes()
    (copied / WEIGHTS).write_bytes(weights[:-100_000] + bytes(100_000))
    with pytest.raises(ModelUnavailable, match="not the one that made this library's vectors"):
        identity.folder()


@pytest.mark.parametrize(
    ("name", "message"), [("./absent", "no model folder"), ("ViT-Z-99", "knows no model")]
)
def test_an_unknown_encoder_makes_no_library(tmp_path, name, message):
    with pytest.raises(FusionError, match=message):
        Library(tmp_path / "library", encoder=name)
    assert not (tmp_path / "library").exists()


def cut_short(folder):
    os.truncate(folder / WEIGHTS, 100_000)


def lose_the_tokenizer(folder):
    config = json.loads((folder / CONFIG).read_text())
    config["model_cfg"]["text_cfg"]["hf_tokenizer_name"] = str(folder)
    (folder / CONFIG).write_text(json.dumps(config))


@pytest.mark.parametrize(
    ("spoil", "message"), [(cut_short, "cannot load the model"), (lose_the_tokenizer, "tokenizer")]
)
def test_a_badly_copied_model_is_one_problem(copied, jsonl, tmp_path, spoil, message):
    spoil(copied)
    library = Library(tmp_path / "library", encoder=str(copied))
    [problem] = library.add(jsonl({"id": "A", "text": "ditch"}, {"id": "B"})).problems
    assert message in problem.reason
    assert library.search(text="ditch").results[0].id == "A"
