"""Imports on a Ray cluster of two workers, beside the same imports on this machine."""

import json
import socket
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from tenacity import retry, stop_after_delay, wait_fixed

from fusion import Library
from fusion.cli import main
from fusion.ingest import batches, files
from fusion.ingest.cluster.workers import Reader, Site, Vectoriser
from fusion.ingest.jobs import Job
from fusion.ingest.jsonl import to_record
from fusion.reports import FusionError, Report
from tests.encoders.fake import FAKE, paint
from tests.ingest import pdf_pages
from tests.ingest.loopback_ray import NODE, StuckBatch, loopback_cluster, read_or_die

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:ray")


@pytest.fixture(scope="module")
def running():
    with loopback_cluster() as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    while len(running.worker_nodes) < 2:
        running.add_node(**NODE)
    return running


@pytest.fixture
def add(cluster, library, capfd):
    """Runs `fusion add --ray --json`, and gives its answer and its standard error."""

    def run(*paths):
        capfd.readouterr()
        options = "--ray", cluster.address, "--library", library.folder, "--json"
        main(list(map(str, ("add", *paths, *options))))
        said = capfd.readouterr()
        return json.loads(said.out), said.err

    return run


@pytest.fixture
def pile(tmp_path, monkeypatch):
    """Every kind of job, under a relative path. Some files tell of the same reports."""
    monkeypatch.chdir(tmp_path)
    folder = Path("pile")
    paint(folder / "named.png", "red"), paint(folder / "loose.png", "blue")
    rows = (f"R-{n},The {n}th glider landed in a field. {'It was hot. ' * n}" for n in range(40))
    records = [
        {
            "id": "R-1",
            "source": "Log",
            "facts": {"make": "Piper"},
            "photos": ["named.png", "x.jpg"],
        },
        {"id": "STUCK", "url": str(tmp_path / "stuck")},
    ]
    texts = {
        "a.csv": "\n".join(["id,narrative", *rows]),
        "b.jsonl": "\n".join([*map(json.dumps, records), "{broken"]),
        "events.csv": "ev_id,ntsb_no,ev_city\n20240304190001,WPR24LA900,Elk Creek\n",
        "narratives.csv": "ev_id,narr_cause\n20240304190001,Wind.\n",
        "notes.txt": "A loose note.",
        "x.jpg": "not pixels",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    page = [pdf_pages.text(*pdf_pages.PROSE), pdf_pages.picture(pdf_pages.photo(1))]
    (folder / "report.pdf").write_bytes(pdf_pages.pdf(page))
    with zipfile.ZipFile(folder / "z.zip", "w") as archive:
        archive.write(paint(tmp_path / "green.png", "green"), "green.png")
        archive.writestr("c.csv", "id,narrative,make,photo\nR-1,Corrected.,Beech,green.png\n")
    return folder


def reports(library):
    """In the order in which they were stored."""
    table = library.store.reports
    return [to_record(table[number], library.folder) for number in sorted(table.numbers())]


def stored_files(library):
    return {path.name: path.read_bytes() for path in (library.folder / "files").iterdir()}


def test_the_library_is_the_same_though_a_worker_is_killed(
    cluster, pile, tiny_model, tmp_path, monkeypatch
):
    @retry(stop=stop_after_delay(300), wait=wait_fixed(0.1))
    def stuck_node():
        return (tmp_path / "stuck").read_text()

    def kill():
        stuck = stuck_node()
        [node] = (node for node in cluster.worker_nodes if node.node_id == stuck)
        cluster.remove_node(node, allow_graceful=False)

    monkeypatch.setattr(batches, "_CHARACTERS_TO_ENCODE_AT_ONCE", 3000)
    here, there = (Library(tmp_path / name, encoder=str(tiny_model)) for name in ("a", "b"))
    expected = here.add(pile)
    monkeypatch.setattr(batches, "Batch", StuckBatch)
    threading.Thread(target=kill, daemon=True).start()
    outcome = there.add(pile, ray=cluster.address)

    assert len(cluster.worker_nodes) == 1 and not there.model.loaded
    assert outcome == expected and (outcome.encoded, len(outcome.problems)) == (44, 3)
    assert reports(there) == reports(here)
    assert stored_files(there) == stored_files(here) and len(stored_files(here)) == 5
    assert there.get("WPR24LA900").cause == "Wind." and not list(there.folder.glob(".*.draft"))
    for record in reports(here):
        ours, theirs = (one.store.encodings.latest(record["id"]) for one in (here, there))
        assert np.array_equal(ours.pieces, theirs.pieces)
        assert np.allclose(ours.vectors, theirs.vectors, atol=1e-3)


def test_a_reader_killed_midway_loses_and_repeats_nothing(add, library, jsonl, monkeypatch):
    """Each file is a round of its own. No worker has the fake model, so the vectors wait."""
    from fusion.ingest.cluster import driver

    records = [{"id": f"R-{n}"} for n in range(1600)]
    paths = jsonl(*records[:1500]), jsonl(*records[1500:])
    monkeypatch.setattr(files, "_read_file", read_or_die)
    monkeypatch.setattr(driver, "_BYTES_TO_A_ROUND", 1)
    outcome, _ = add(*paths)
    assert paths[0].with_name(f".{paths[0].name}.died").exists()
    assert [outcome[key] for key in ("added", "unchanged", "encoded")] == [1600, 0, 0]
    assert [{"id": record["id"]} for record in reports(library)] == records
    assert library.add().encoded == 1600


def test_a_gpu_node_gets_the_encoding_and_uses_its_own_model(cluster, add, jsonl, monkeypatch):
    """The GPU is only declared. Its node is known by the model folder that it fails to find."""
    with monkeypatch.context() as patch:
        patch.setenv("FUSION_MODEL", "/on/the/gpu/node")
        node = cluster.add_node(num_cpus=0, num_gpus=1, **NODE)
    outcome, said = add(jsonl({"id": "A"}))
    cluster.remove_node(node, allow_graceful=False)
    [problem] = outcome["problems"]
    assert problem["reason"].startswith("On the worker ") and "Traceback" not in said
    assert "/on/the/gpu/node is not an open_clip model folder" in problem["reason"]


def test_a_worker_says_what_it_cannot_see(tmp_path):
    site, batch = Site(tmp_path, tmp_path, tmp_path), batches.Batch({1: Report("A")})
    with pytest.raises(FusionError, match=r"unshared\.csv cannot be seen"):
        next(Reader(site)(Job(Path("unshared.csv"), list)))
    with pytest.raises(FusionError, match="unshared cannot be seen"):
        next(Vectoriser(Site(tmp_path, tmp_path / "unshared", tmp_path), FAKE)(batch))


def test_a_file_that_keeps_killing_its_reader_is_named(tmp_path):
    reader = Reader(Site(tmp_path, tmp_path, tmp_path))
    for _ in range(10):
        list(reader(Job(tmp_path, list)))
    for _ in range(4):
        with pytest.raises(SystemExit):
            list(reader(Job(tmp_path, sys.exit)))
    with pytest.raises(FusionError, match=f"4 workers have died on {tmp_path}"):
        list(reader(Job(tmp_path, list)))


@pytest.mark.parametrize("address", ["", "auto", "local", "ray://127.0.0.1:1", "127.0.0.1:99999"])
def test_an_address_is_a_host_and_a_port(library, address):
    with pytest.raises(FusionError, match="is not the HOST:PORT"):
        library.add(ray=address)


def test_a_port_without_a_cluster_is_refused_before_anything_is_added(library, jsonl):
    def answer_in_http():
        with server.accept()[0] as link:
            link.recv(100), link.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(FusionError, match=rf"No Ray cluster answers at {address}"):
            library.add(jsonl({"id": "A"}), ray=address)
        server.listen()
        threading.Thread(target=answer_in_http, daemon=True).start()
        with pytest.raises(FusionError, match="something else does"):
            library.add(jsonl({"id": "A"}), ray=address)
    assert library.info().reports == 0


def test_without_the_extra_the_error_names_it(library, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(FusionError, match=r"pip install .*\[ray\]"):
        library.add(ray="nowhere")
