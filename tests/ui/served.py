"""`fusion serve` in a process of its own, and what a visitor does to its page."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
from playwright.sync_api import expect

PATIENCE = 120


@dataclass
class Served:
    url: str
    folder: Path
    process: subprocess.Popen

    @property
    def outside(self):
        """The server's attempts so far to reach beyond loopback, which were stopped."""
        return (self.folder / "outside.log").read_text().splitlines()

    def uploads(self, name="*"):
        """The files of this name that the server holds outside its library."""
        return [
            found
            for root, _, files in os.walk(self.folder / "temporary")
            for found in (Path(root, file) for file in files)
            if "aerofusion-uploads" in root and found.match(name)
        ]


@contextmanager
def serving(folder, *options, **environment):
    """The default library at its first start. The server may try to reach no outside host."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "temporary").mkdir()
    own = {"FUSION_LIBRARY": folder / "library", "TMPDIR": folder / "temporary", **environment}
    sealed = [sys.executable, "-m", "tests.ui.sealed", folder / "outside.log"]
    command = [*sealed, "serve", "--port", str(port), *options]
    # Imports in this process switch reporting off, and a user's shell would not have.
    shell = {k: v for k, v in os.environ.items() if not re.search("TELEMETRY|ANALYTICS", k)}
    variables = shell | {"OMP_NUM_THREADS": "1"} | {k: str(v) for k, v in own.items()}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], env=variables) as process:
        served = Served(f"http://127.0.0.1:{port}", folder, process)

        def answers():
            assert process.poll() is None
            with suppress(httpx.TransportError):
                return httpx.get(f"{served.url}/config")

        try:
            eventually(answers)
            yield served
        finally:
            process.terminate()
    assert not served.outside


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def search_words(page, words):
    page.get_by_label("Words to search for").fill(words)
    page.get_by_label("Words to search for").press("Enter")


def choose_photos(page, *paths):
    page.locator("[data-drop=photos] input").set_input_files(paths)


def open_tab(page, label):
    page.get_by_role("tab", name=label).click()
    return page.get_by_role("tabpanel")


def settle(page):
    """Wait until no answer in sight is awaited or being replaced."""
    expect(page.get_by_role("tabpanel").locator(".pending, .blank progress")).to_have_count(0)


def expect_finished(job, outcome):
    """An import's outcome is shown while its reports are still being encoded."""
    expect(job).to_contain_text(outcome)
    expect(job).not_to_contain_text("goes on")


def expect_first(page, text):
    expect(page.locator(".card").first).to_contain_text(text, ignore_case=True)
