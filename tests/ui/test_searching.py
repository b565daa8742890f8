"""The query panel and the tabs that answer it, in Chromium."""

import re

from playwright.sync_api import expect

from tests.ui.served import choose_photos, eventually, expect_first, search_words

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


def test_words_replace_the_opening_example_and_may_find_nothing_close(served, visit):
    page = visit(served)
    search_words(page, "wire strike")
    expect(page.locator(".tray")).to_have_count(0)
    expect(page.locator(".card mark").first).to_have_text(re.compile("wire|strik", re.I))
    assert not page.locator(".methods, .hulls, .imagined, .listing").count()
    search_words(page, "a birthday cake with candles")
    expect(page.locator(".summary")).to_contain_text("Nothing close")


def test_no_flip_of_a_switch_is_lost_however_soon_it_follows_an_answer(served, visit):
    page = visit(served)
    search_words(page, "glider")
    expect_first(page, "glider")
    for _ in range(10):
        page.get_by_role("checkbox", name="Words").uncheck()
        expect(page.locator("#matches")).to_contain_text("Switch on photos, words or facts")
        page.get_by_role("checkbox", name="Words").check()
        expect_first(page, "glider")
