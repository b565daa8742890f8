"""A `fusion serve` process, through `/search` and in Chromium."""

import re
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np
from gradio_client import Client, handle_file
from playwright.sync_api import Page, sync_playwright
from tenacity import retry, retry_if_not_result, stop_after_delay, wait_fixed

from benchmarks.speed.clock import seconds, spelled, typical
from benchmarks.speed.commands import command
from benchmarks.speed.inputs import TEXTS, Inputs
from fusion import Library

_QUERIES = 9
_PEOPLE, _QUERIES_EACH = 8, 10
_DRAWN = {
    "Missing modality": "#missing-modality .imagined",
    "Hypergraph": "#hypergraph .hulls",
    "Methods": "#methods .methods",
}


def measure(folder: Path, inputs: Inputs) -> Iterator[tuple[str, str]]:
    """The clients and the browser share the machine with the server."""
    photos, start = inputs.photos(), time.perf_counter()
    with _served(folder) as (url, process):
        connect = partial(retry(stop=stop_after_delay(120), wait=wait_fixed(0.1))(Client), url)
        client = connect(verbose=False)
        _search(client, next(photos))
        yield "Start to the first photo's answer", spelled(time.perf_counter() - start)
        client.predict(text="aircraft", api_name="/search")  # waits for the text tower
        yield "`/search`, photo", typical(partial(_search, client), islice(photos, _QUERIES))
        words = typical(lambda text: client.predict(text=text, api_name="/search"), TEXTS[:9])
        yield "`/search`, words", words
        yield from _crowd([connect(verbose=False) for _ in range(_PEOPLE)], photos, Library(folder))
        yield from _in_a_browser(url, photos)
        [peak] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
        yield "Peak resident memory after all this", f"{int(peak) * 1024 / 1e9:.2f} GB"


def _search(client: Client, photo: Path) -> list[str]:
    answer = client.predict(photos=[handle_file(photo)], api_name="/search")
    return [match["id"] for match in answer["results"]]


def _crowd(
    clients: list[Client], photos: Iterator[Path], alone: Library
) -> Iterator[tuple[str, str]]:
    """Each person sends photos without a pause. An error ends the measurement."""
    answers: dict[Path, list[str]] = {}

    def ask(client: Client, photo: Path) -> None:
        answers[photo] = _search(client, photo)

    def person(client: Client, own: list[Path]) -> list[float]:
        return [seconds(ask, client, photo) for photo in own]

    shares = [list(islice(photos, _QUERIES_EACH)) for _ in clients]
    start = time.perf_counter()
    with ThreadPoolExecutor(len(clients)) as people:
        waits = list(people.map(person, clients, shares))
    rate = len(answers) / (time.perf_counter() - start)
    right = sum(ids == [m.id for m in alone.search(p).results] for p, ids in answers.items())
    yield "Eight at once: searches a second", f"{rate:.1f}"
    yield "Eight at once: 95th percentile", spelled(float(np.percentile(waits, 95)))
    yield "Eight at once: answers as if alone", f"{right} of {len(answers)}"


def _in_a_browser(url: str, photos: Iterator[Path]) -> Iterator[tuple[str, str]]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, uploads = browser.new_page(viewport={"width": 1360, "height": 900}), []
        for photo in islice(photos, 3):
            page.goto(url)
            page.locator(".card").first.wait_for()
            uploads.append(seconds(_upload, page, photo))
        yield "Browser: upload to matches", spelled(median(uploads))
        for tab, drawn in _DRAWN.items():
            yield f"Browser: {tab} tab, first time", spelled(seconds(_open, page, tab, drawn))


def _upload(page: Page, photo: Path) -> None:
    before = page.locator(".card").all_inner_texts()
    page.locator("[data-drop=photos] input").set_input_files(photo)
    _until(lambda: page.locator(".card").all_inner_texts() not in (before, []))


def _open(page: Page, tab: str, drawn: str) -> None:
    page.get_by_role("tab", name=tab).click()
    _until(page.locator(drawn).count)


@retry(retry=retry_if_not_result(bool), stop=stop_after_delay(120), wait=wait_fixed(0.03))
def _until(condition: Callable[[], object]) -> object:
    """Playwright's own waits look only twice a second."""
    return condition()


@contextmanager
def _served(folder: Path) -> Iterator[tuple[str, int]]:
    """Its address and its process id."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(command(folder, "serve", "--port", port), stdout=subprocess.PIPE) as run:
        try:
            yield f"http://127.0.0.1:{port}", run.pid
        finally:
            run.terminate()
