import re
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from fusion.encoders.identity import DEFAULT_ENCODER, ModelUnavailable
from fusion.encoders.photos import load_photo
from fusion.ingest.fetch import STAND_IN_VARIABLE
from fusion.ui import examples
from tests.ntsb_server import Case, NtsbServer
from tests.ui.served import PATIENCE, serving

QUIET = ["--disable-background-networking", "--disable-component-update", "--no-pings"]
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="session")
def ntsb():
    with NtsbServer([Case("CEN24LA001", 190001)]) as server:
        yield server


@pytest.fixture(scope="session")
def served(tmp_path_factory, ntsb):
    """A server with the starter and the real encoder."""
    try:
        DEFAULT_ENCODER.folder()
    except ModelUnavailable as error:
        pytest.skip(str(error))
    with serving(tmp_path_factory.mktemp("served"), **{STAND_IN_VARIABLE: ntsb.address}) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session, since Playwright keeps an event loop running in this thread."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a server's page as a new visitor. No script may fail, and no other host be asked."""
    contexts, faults = [], []

    def open_page(server, **options):
        def note(request):
            if not request.url.startswith((server.url, "data:", "blob:")):
                faults.append(request.url)

        contexts.append(
            browser.new_context(**{"viewport": {"width": 1360, "height": 900}} | options)
        )
        contexts[-1].route(re.compile(f"^(?!{server.url}/)"), lambda route: route.abort())
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("request", note)
        page.on("pageerror", faults.append)
        page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        page.goto(server.url)
        page.locator(".card").first.wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def balloon(tmp_path):
    """Saves the balloon's drawing with other bytes, so that it has to be encoded."""

    def save(name):
        drawing = load_photo(examples.FOLDER / "balloon-power-lines.png")
        drawing.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / name)
        return tmp_path / name

    return save
