"""The query panel and the tabs that answer it, in Chromium."""

import csv
import re

from playwright.sync_api import expect

from tests.ui.served import choose_photos, eventually, expect_first, open_tab, search_words

PASTE = """bytes => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([new Uint8Array(bytes)], "pasted.jpg"));
  document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


def test_uploaded_photos_find_reports_and_are_deleted_afterwards(served, visit, balloon, tmp_path):
    page = visit(served)
    expect_first(page, "helicopter")
    expect(page.locator(".tray")).to_contain_text("Example drawing")

    (tmp_path / "broken.jpg").write_text("not a photo")
    choose_photos(page, balloon("site.heic"), balloon("site.tiff"), tmp_path / "broken.jpg")
    expect_first(page, "balloon")
    expect(page.locator("#query")).to_contain_text("broken.jpg: this is not a JPEG")
    previews = page.locator(".tray img").evaluate_all("all => all.map(i => i.naturalWidth > 0)")
    assert previews == [True, True]
    assert {path.name for path in served.uploads()} == {"site.heic", "site.tiff"}

    stranger = visit(served)
    expect_first(stranger, "helicopter")
    assert "site.heic" not in stranger.content()

    page.get_by_label("Remove site.tiff").click()
    page.evaluate(PASTE, list(balloon("clip.jpg").read_bytes()))
    expect(page.get_by_alt_text("pasted.jpg")).to_be_visible()
    eventually(lambda: not served.uploads("site.tiff"))
    page.close()
    eventually(lambda: not served.uploads())


def test_keywords_switches_and_more_like_this(served, visit):
    page = visit(served)
    chip = page.locator(".keywords button").first
    keyword = chip.get_attribute("data-value")
    chip.click()
    expect(page.get_by_label("Words to search for")).to_have_value(keyword)
    search_words(page, "glider")
    expect(page.locator(".summary .legend")).to_have_text("PhotosWords")

    page.get_by_role("checkbox", name="Photos").press("Space")
    expect(page.locator(".summary")).to_contain_text("Photos off")
    expect_first(page, "glider")
    page.get_by_role("checkbox", name="Words").uncheck()
    expect(page.locator("#matches")).to_contain_text("Switch on photos, words or facts")
    page.get_by_role("checkbox", name="Words").check()

    first = page.locator(".card").first.get_attribute("data-id")
    page.get_by_role("button", name="More like this").first.click()
    expect(page.locator(".summary")).to_contain_text("Reports like")
    expect(page.locator(f".card[data-id={first}]")).to_have_count(0)
    page.get_by_role("button", name="Back to your search").click()
    expect(page.locator(".card").first).to_have_attribute("data-id", first)


def test_an_investigator_narrows_reads_and_exports(served, visit):
    page = visit(served, viewport={"width": 390, "height": 800}, color_scheme="dark")
    search_words(page, "wire strike")
    expect(page.locator(".tray")).to_have_count(0)
    expect(page.locator(".card mark").first).to_have_text(re.compile("wire|strik", re.I))

    filters = page.locator("#filters")
    filters.get_by_role("button", name="Filters").click()
    filters.get_by_label("Category").click()
    page.get_by_role("option", name="Helicopter").click()
    page.keyboard.press("Escape")
    filters.get_by_label("From").fill("the past")
    filters.get_by_label("From").press("Enter")
    expect(page.locator("#matches [role=alert]")).to_contain_text("the past")
    filters.get_by_label("From").fill("2010")
    filters.get_by_label("From").press("Enter")
    expect(page.locator(".filtered")).to_contain_text("category Helicopter, date from 2010.")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    shown = page.locator(".card").evaluate_all("all => all.map(card => card.dataset.id)")
    assert [row["id"] for row in rows] == shown
    assert all(row["category"] == "Helicopter" and row["date"] >= "2010" for row in rows)

    page.locator(".card [data-report]").first.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(rows[0]["cause"])
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Remove filters").click()
    expect(page.locator(".filtered")).to_have_count(0)

    search_words(page, "a birthday cake with candles")
    expect(page.locator(".summary")).to_contain_text("Nothing close")


def test_methods_answer_the_same_query_once_shown(served, visit):
    page = visit(served)
    page.get_by_alt_text("Drawing: Hot-air balloon").click()
    expect_first(page, "balloon")
    assert not page.locator(".methods").count()

    tab = open_tab(page, "Methods")
    expect(tab.locator(".methods section").first.locator("li").first).to_contain_text("alloon")
    expect(tab.locator(".methods li")).to_have_count(6 * 5)
    expect(tab.locator(".agreements svg")).to_have_count(2)
    expect(tab.locator(".plot svg image").first).to_be_visible()
    expect(tab.locator("figure details").last).to_contain_text("led to")
    search_words(page, "power line")
    expect(tab.locator(".seen li").first).to_be_visible()


def test_no_flip_of_a_switch_is_lost_however_soon_it_follows_an_answer(served, visit):
    page = visit(served)
    search_words(page, "glider")
    expect_first(page, "glider")
    for _ in range(10):
        page.get_by_role("checkbox", name="Words").uncheck()
        expect(page.locator("#matches")).to_contain_text("Switch on photos, words or facts")
        page.get_by_role("checkbox", name="Words").check()
        expect_first(page, "glider")
