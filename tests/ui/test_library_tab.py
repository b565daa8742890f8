"""Adding, downloading, browsing and removing, in Chromium."""

import httpx
from playwright.sync_api import expect

from tests.ntsb_server import KEY, KEY_HEADER
from tests.ui.served import choose_photos, expect_finished, expect_first, open_tab, search_words

MARKUP = "<img src=x onerror=window.ran=1> ${window.ran=1} {{7*7}} $x^$"


def add(tab, *paths):
    tab.locator("[data-drop=files] input").set_input_files(paths)
    expect(tab.locator(".staged")).to_contain_text(paths[0].name)


def browse(tab, words):
    tab.get_by_label("Exact words").fill(words)
    tab.get_by_label("Exact words").press("Enter")


def test_a_table_with_photos_is_imported_found_and_removed(served, visit, balloon, tmp_path):
    table = tmp_path / "hangar log.csv"
    table.write_text(
        "id,title,What we saw,Snaps\n"
        "LOG-A,Zeppelin basket,The quokka envelope tore on a fence.,basket.jpg\n"
        "LOG-B,Second entry,A quokka chewed the static line.,absent.jpg\n"
    )
    page = visit(served)
    tab = open_tab(page, "Library")
    add(tab, table, balloon("basket.jpg"))
    tab.get_by_role("button", name="Column mapping").click()
    tab.get_by_label("FIELD=HEADER").fill("text")
    tab.get_by_role("button", name="Add to the library").click()
    expect(tab.get_by_role("alert")).to_contain_text("'text' is not FIELD=HEADER")
    tab.get_by_label("FIELD=HEADER").fill("text=What we saw\nphotos=Snaps")
    tab.get_by_role("button", name="Add to the library").click()
    expect(tab.locator(".job").first).to_contain_text("Adding 2 files")
    page.close()

    page = visit(served)
    tab = open_tab(page, "Library")
    expect_finished(tab.locator(".job").first, "2 added")
    expect(tab.locator(".job").first.locator("li")).to_contain_text("absent.jpg")
    assert "aerofusion-uploads" not in tab.inner_text()
    assert not served.uploads("basket.jpg")

    open_tab(page, "Matches")
    choose_photos(page, tmp_path / "basket.jpg")
    first = page.locator(".card").first
    expect(first).to_have_attribute("data-id", "LOG-A")
    picture = f"{served.url}/{first.locator('img').get_attribute('src')}"
    assert httpx.get(picture).headers["content-type"] == "image/jpeg"

    tab = open_tab(page, "Library")
    tab.get_by_role("button", name="Next").click()
    expect(tab.locator(".pager")).to_contain_text("21–40")
    browse(tab, "quokka")
    expect(tab.locator(".listing li")).to_have_count(2)
    page.once("dialog", lambda question: question.dismiss())
    tab.get_by_label("Remove LOG-B").click()
    page.once("dialog", lambda question: question.accept())
    tab.get_by_label("Remove LOG-A").click()
    expect(tab.locator(".listing li")).to_have_count(1)
    expect(tab.locator(".listing")).to_contain_text("LOG-B")
    assert httpx.get(picture).status_code == 404


def test_markup_stays_text(served, visit, jsonl, balloon):
    name = '"><b id=bold>'
    record = {"id": name, "title": MARKUP, "cause": MARKUP, "text": f"Wombat {MARKUP}"}
    page = visit(served)
    tab = open_tab(page, "Library")
    add(tab, jsonl(record | {"url": "javascript:window.ran=1", "facts": {"model": MARKUP}}))
    tab.get_by_role("button", name="Add to the library").click()
    expect(tab.locator(".listing li").first).to_contain_text(MARKUP)
    expect_finished(tab.locator(".job").first, "1 added")

    open_tab(page, "Matches")
    search_words(page, f"wombat {MARKUP}")
    expect_first(page, MARKUP)
    card = page.locator(".card").first
    expect(card.locator("a")).to_have_count(0)
    card.get_by_role("button", name="Full text").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"Wombat {MARKUP}")
    page.keyboard.press("Escape")
    card.get_by_role("button", name="More like this").click()
    expect(page.locator(".summary")).to_contain_text(f"Reports like {MARKUP}")
    choose_photos(page, balloon(f"{MARKUP}.png"))
    expect(page.get_by_alt_text(MARKUP)).to_be_visible()
    assert page.evaluate("[window.ran, window.bold]") == [None, None]


def test_a_case_is_downloaded_and_opens_at_its_page(served, visit, ntsb):
    page = visit(served)
    tab = open_tab(page, "Library")
    tab.get_by_role("button", name="Download from the NTSB").click()
    tab.get_by_role("button", name="Download days").click()
    expect(tab.get_by_role("alert")).to_contain_text("YYYY-MM-DD")
    tab.get_by_label("Case numbers").fill("CEN24LA001")
    tab.get_by_label("NTSB API key").fill(KEY)
    tab.get_by_role("button", name="Download cases").click()
    expect(tab.locator(".job").first).to_contain_text("CEN24LA001: 1 added")
    assert KEY in [request.headers[KEY_HEADER] for request in ntsb.requests]

    open_tab(page, "Matches")
    search_words(page, "N4821K")
    expect_first(page, "CEN24LA001")
    link = page.locator(".card").first.locator(".evidence a").first.get_attribute("href")
    assert "#page=" in link
    assert httpx.get(f"{served.url}/{link}").headers["content-type"] == "application/pdf"
