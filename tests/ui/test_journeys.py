"""What an investigator, an analyst and a researcher come to do, in Chromium on the real encoder.

The reports that the analyst imports are model-written.
"""

import csv
import re

import xgi
from gradio_client import Client, handle_file
from PIL import ImageOps
from playwright.sync_api import expect

from fusion import Library
from fusion.encoders.loader import EncoderLoader
from fusion.encoders.photos import load_photo
from fusion.ui import examples
from tests.ingest import pdf_pages
from tests.ui.served import (
    choose_photos,
    expect_finished,
    expect_first,
    open_tab,
    search_words,
    settle,
)

PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}
ASRS = """ ,Time,Aircraft 1,Report 1,Report 1
ACN,Date,Make Model Name,Narrative,Synopsis

700001,200501,B737-300,A green laser lit the cockpit on final and dazzled me.,Laser on final.
700002,200502,A320,Someone aimed a laser beam at the flight deck at night.,Laser in the descent.
700003,200503,MD-82,The catering truck rolled back into our cargo door.,Truck hit the door.
"""
PDFS = {
    "laser.pdf": "A laser pointer shone into the cockpit at night and dazzled both pilots.",
    "hangar.pdf": "The hangar roof gave way under wet snow and crushed two parked trainers.",
}


def shown(page):
    return page.locator(".card").evaluate_all("all => all.map(card => card.dataset.id)")


def test_an_investigator_on_a_phone_narrows_reads_and_exports(served, visit, tmp_path):
    site = load_photo(examples.FOLDER / "helicopter-snow.png")
    views = [ImageOps.mirror(site), ImageOps.crop(site, site.height // 10), site.rotate(6)]
    photos = [tmp_path / f"site-{number}.jpg" for number in range(3)]
    for view, path in zip(views, photos, strict=True):
        view.save(path)
    page = visit(served, **PHONE)
    choose_photos(page, *photos)
    expect(page.locator(".keywords")).to_contain_text("The photos suggest")

    filters = page.locator("#filters")
    filters.get_by_role("button", name="Filters").tap()
    filters.get_by_label("Category").tap()
    filters.get_by_role("option", name="Helicopter").click()
    filters.get_by_label("From").fill("the past")
    filters.get_by_label("From").press("Enter")
    expect(page.locator("#matches [role=alert]")).to_contain_text("the past")
    filters.get_by_label("From").fill("2010")
    filters.get_by_label("From").blur()
    expect(page.locator(".filtered")).to_contain_text("category Helicopter, date from 2010.")
    page.get_by_role("button", name="Search", exact=True).tap()
    card = page.locator(".card").first
    expect(card).to_be_in_viewport()
    expect(page.get_by_role("tab")).to_have_count(5)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(card.locator(".evidence").last).to_contain_text(re.compile("snow|ice|glacier"))

    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").tap()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [row["id"] for row in rows] == shown(page)
    assert len(rows) == 10
    assert all(row["category"] == "Helicopter" and row["date"] >= "2010" for row in rows)

    card.get_by_role("button", name="Summary").tap()
    expect(page.get_by_role("dialog")).to_contain_text(rows[0]["cause"])
    page.context.route(re.compile("^https:"), lambda route: route.fulfill(body="A stand-in."))
    with page.context.expect_page() as source:
        page.get_by_role("dialog").get_by_role("link", name="Official report").tap()
    expect(source.value).to_have_url(rows[0]["url"])
    source.value.close()
    page.get_by_role("button", name="Close").tap()
    page.get_by_role("button", name="Remove filters").tap()
    expect(page.locator(".filtered")).to_have_count(0)


def test_an_analyst_in_the_dark_imports_searches_and_walks(served, visit, tmp_path):
    (tmp_path / "asrs.csv").write_text(ASRS)
    (tmp_path / "reports").mkdir()
    for name, sentence in PDFS.items():
        content = pdf_pages.pdf([pdf_pages.text(sentence, *pdf_pages.PROSE)])
        (tmp_path / "reports" / name).write_bytes(content)
    page = visit(served, color_scheme="dark")
    expect(page.locator("body")).to_have_css("color-scheme", "dark")
    tab = open_tab(page, "Library")
    tab.locator("[data-drop=files] input").set_input_files(tmp_path / "asrs.csv")
    expect(tab.locator(".staged")).to_contain_text("asrs.csv")
    with page.expect_file_chooser() as chooser:
        tab.get_by_role("button", name="choose a folder").click()
    chooser.value.set_files(tmp_path / "reports")
    expect(tab.locator(".staged")).to_contain_text("reports/laser.pdf")
    tab.get_by_role("button", name="Add to the library").click()
    expect_finished(tab.locator(".job").first, "5 added")

    search_words(page, "pilots dazzled by a laser")  # which leaves the Library tab
    hit = page.locator(".card[data-id='700001']")
    expect(hit).to_contain_text("Laser on final.")
    expect(hit.locator("mark")).to_contain_text(["laser", "dazzled"], ignore_case=True)
    stored = page.locator(".card", has_text="laser pointer").get_by_role("link", name="Stored PDF")
    assert page.request.get(f"{served.url}/{stored.get_attribute('href')}").body()[:4] == b"%PDF"

    hit.get_by_role("button", name="Show in the hypergraph").click()
    tab, spots, centre = map(page.locator, ("#hypergraph", ".hulls button", "#centre"))
    expect(centre).to_have_text("Boeing B737-300")
    other = spots.filter(has_text="700002")
    other.hover()
    expect(other.locator(".tip")).to_have_css("opacity", "1")
    expect(other).to_contain_text("Laser in the descent.")
    other.click()
    expect(centre).to_contain_text("A320")

    def places():
        return set(spots.evaluate_all("all => all.map(s => s.dataset.value + s.style.cssText)"))

    before = places()
    tab.get_by_role("checkbox", name="Facts").uncheck()
    expect(spots).not_to_have_count(len(before))
    assert set() < places() < before
    with page.expect_download() as saving:
        tab.get_by_role("button", name="Save as HIF").click()
    saved = xgi.read_hif(saving.value.path())
    assert (saved["centre"], saved.num_nodes) == ("700002", spots.count() + 1)

    tab.get_by_role("button", name="Back").click()
    expect(centre).to_have_text("Boeing B737-300")
    expect(tab.locator(".library-map [data-value='700002']")).to_have_count(1)
    tab.locator(".library-map [id=points-1] use").first.click(force=True)
    expect(tab.locator(".centre .tags").first).to_contain_text("Helicopter")


def test_a_researcher_switches_compares_and_scripts(served, visit, balloon, real_encoder):
    photo, words, facts = balloon("site.png"), "drifted into power lines", {"category": "Balloon"}
    page = visit(served)
    choose_photos(page, photo)
    expect_first(page, "balloon")
    page.get_by_role("combobox", name="Category").select_option("Balloon")
    expect(page.locator(".summary .legend")).to_have_text("PhotosFacts")
    search_words(page, words)
    expect(page.locator(".summary .legend")).to_have_text("PhotosWordsFacts")
    on_the_page = {(): shown(page)}
    for modality, label in {"photo": "Photos", "text": "Words", "facts": "Facts"}.items():
        page.get_by_role("checkbox", name=label).uncheck()
        expect(page.locator(".summary .off")).to_have_text([f"{label} off"])
        expect(page.locator(f".card .legend .{modality}:not(.imputed)")).to_have_count(0)
        on_the_page[modality,] = shown(page)
        tab = open_tab(page, "Missing modality")
        cells = tab.locator(f"[data-modality={modality}] td:first-of-type")
        expect(cells).to_have_count(5)
        *guesses, average = map(float, cells.all_inner_texts())
        assert min(guesses) > average == 0
        open_tab(page, "Matches")
        page.get_by_role("checkbox", name=label).check()
        expect(page.locator(".summary .off")).to_have_count(0)
    assert len(set(map(tuple, on_the_page.values()))) > 2

    tab = open_tab(page, "Methods")
    expect(tab.locator(".methods li")).to_have_count(6 * 5)
    expect(tab.locator(".plot svg image").first).to_be_visible()
    expect(tab.locator(".seen li").first).to_be_visible()
    settle(page)
    last = tab.locator(".methods section", has_text="(CCA)").locator("button")
    by_cca = last.evaluate_all("all => all.map(button => button.dataset.report)")

    library, client = Library(served.folder / "library"), Client(served.url, verbose=False)
    library.model = EncoderLoader(library.model.identity, real_encoder)  # loaded once for all tests
    asked = [({"without": list(off)}, ids) for off, ids in on_the_page.items()]
    for options, ids in [*asked, ({"method": "cca", "top": 5}, by_cca)]:
        query = {"text": words, "facts": facts, **options}
        assert [match.id for match in library.search([photo], **query).results] == ids
        answer = client.predict(photos=[handle_file(photo)], **query, api_name="/search")
        assert [match["id"] for match in answer["results"]] == ids
    client.close()
