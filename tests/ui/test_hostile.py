"""Hostile text on every tab, and a hostile page on another site, in Chromium."""

import csv
import re
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import StringIO
from xml.etree import ElementTree

import httpx
import pytest
from playwright.sync_api import expect

from fusion import Library
from tests.hostile import FILE_NAME, FORMULAS, MARKUP, hostile_record
from tests.ui import sealed
from tests.ui.served import PATIENCE, choose_photos, expect_finished, open_tab, search_words

NAME = f"=$x^$ {MARKUP}"
OBEYED = """[
  window.ran,
  ...document.querySelectorAll("#bold, [onerror], [href^='javascript' i], .error-container"),
].filter(Boolean).map(String)"""
FORM = """url => {
  document.body.innerHTML = `<form method=post action=${url} enctype=multipart/form-data>
    <input type=file name=files></form>`;
  const chosen = new DataTransfer();
  chosen.items.add(new File(["x"], "foreign.txt"));
  document.forms[0].files.files = chosen.files;
  document.forms[0].submit();
}"""
FETCH = """url => {
  const body = new FormData();
  body.append("files", new File(["x"], "foreign.txt"));
  return fetch(url, { method: "POST", mode: "no-cors", body }).catch(() => {});
}"""
EMBED = """([tag, src]) => new Promise(done => document.body.append(Object.assign(
  document.createElement(tag), { src, onload: () => done(true), onerror: () => done(false) })))"""


@pytest.fixture
def with_a_hostile_report(served, visit, jsonl, balloon, tmp_path):
    """The page on which it has just been added, with a file that is refused."""
    page, broken = visit(served), tmp_path / f"{MARKUP}.pdf"
    broken.write_text("not a PDF")
    files = [jsonl(hostile_record(NAME)), balloon(FILE_NAME), broken]
    tab = open_tab(page, "Library")
    tab.locator("[data-drop=files] input").set_input_files(files)
    assert_shown_as_text(tab.locator(".staged"))
    tab.get_by_role("button", name="Add to the library").click()
    expect_finished(tab.locator(".job", has_text="Adding 3 files").first, "1 added")
    yield page
    Library(served.folder / "library").remove(NAME)


@pytest.fixture
def other_site(browser, tmp_path):
    """An empty page from another port of this machine, the nearest that another site can be."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, browser.new_context() as context:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = context.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"http://127.0.0.1:{server.server_port}")
        yield page
        server.shutdown()


def assert_shown_as_text(place, text=MARKUP):
    expect(place).to_contain_text(text)
    assert place.page.evaluate(OBEYED) == []


def saved(page, control):
    with page.expect_download() as download:
        control.click()
    assert re.fullmatch(r"[\w-]+\.(csv|svg)", download.value.suggested_filename)
    return download.value.path().read_text("utf-8-sig")


def test_no_tab_obeys_a_report_a_file_name_or_a_query(served, with_a_hostile_report, tmp_path):
    page = with_a_hostile_report
    assert_shown_as_text(page.locator(".job", has_text="Adding 3 files").first)
    assert_shown_as_text(page.locator(".listing li").first)

    tab = open_tab(page, "Matches")
    search_words(page, f'"numbat" {FORMULAS} {MARKUP}')
    assert_shown_as_text(tab.locator(".card").first)
    row = next(csv.DictReader(StringIO(saved(page, tab.get_by_role("link", name="Export CSV")))))
    assert row["id"] == f"'{NAME}" and row["title"].startswith("'=1+1;'=2+2")
    tab.locator(".card [data-report]").first.click()
    assert_shown_as_text(page.get_by_role("dialog").locator(".album"))
    page.keyboard.press("Escape")

    facts = page.locator(".modality.facts")
    facts.get_by_role("button", name="More facts").click()
    facts.get_by_label("Model").fill(MARKUP)
    facts.get_by_role("checkbox", name="Facts").uncheck()
    assert_shown_as_text(open_tab(page, "Missing modality").locator(".chances"))
    choose_photos(page, tmp_path / FILE_NAME)
    assert_shown_as_text(open_tab(page, "Methods").locator(".methods"))

    tab = open_tab(page, "Hypergraph")
    tab.get_by_label("Centre on a report").fill(NAME)
    tab.get_by_label("Centre on a report").press("Enter")
    assert_shown_as_text(tab.locator("#centre"))
    assert_shown_as_text(tab.locator(".scores tr").nth(1))
    drawing = ElementTree.fromstring(saved(page, tab.get_by_role("button", name="Save as SVG")))
    assert drawing.findall(".//{*}path") and not drawing.findall(".//{*}img")
    assert not served.outside


def test_another_sites_page_cannot_embed_steer_or_post_to_it(served, other_site):
    picture = f"{served.url}/examples/helicopter-snow.png"
    assert httpx.get(picture).is_success and not other_site.evaluate(EMBED, ["img", picture])
    other_site.evaluate(EMBED, ["iframe", served.url])
    assert other_site.frames[1].url.startswith("chrome-error:")

    with other_site.expect_popup() as popup:
        other_site.evaluate("url => { window.handle = open(url) }", picture)
    popup.value.wait_for_url(picture)
    other_site.wait_for_function("handle.closed", polling=100)

    upload = f"{served.url}/gradio_api/upload"
    other_site.evaluate(FETCH, upload)
    other_site.evaluate(FORM, upload)
    expect(other_site.locator("body")).to_have_text("Requests from other sites are refused.")
    assert not served.uploads("foreign.txt")


def test_the_seal_round_each_server_does_stop_and_record_a_call(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"""import pathlib, runpy, socket, sys
watcher = runpy.run_path({sealed.__file__!r})["watcher"]
sys.addaudithook(watcher(pathlib.Path("log"), allowed=()))
socket.socket().connect({listener.getsockname()})"""
        run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert b"PermissionError" in run.stderr
    assert (tmp_path / "log").read_text() == "socket.connect 127.0.0.1\n"
