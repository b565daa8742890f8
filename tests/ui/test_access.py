"""The page without a mouse, and without sight."""

from xml.etree import ElementTree

from playwright.sync_api import expect

from fusion.plots.palette import DARK, LIGHT
from tests.ui.served import expect_first, open_tab, search_words, settle

# A field shows the focus by its caret and border.
FOCUS = """() => {
  const it = document.activeElement, box = it.closest('.drop') ?? it;
  it.dataset.reached = '';
  const isField = it.matches('textarea, input:not([type=radio], [type=checkbox], [type=file])');
  const isMarked = isField || getComputedStyle(box).outlineStyle == 'solid';
  return { lost: it == document.body, isMarked, isTab: it.role == 'tab', html: it.outerHTML };
}"""
UNREACHED = (
    "#query :is(button, select, textarea, input:not([type=radio]), :checked):not(option):visible"
    ":not([data-reached])"
)
# Each plot's label, and how much its figure says in a table or a list of sentences.
PLOTS = """all => all.map(svg => [
  svg.closest('[role=img]')?.ariaLabel,
  svg.closest('figure').querySelector('table, details, .verdicts, figcaption').textContent.length,
])"""


def nameless(page):
    """The roles of the controls that a screen reader would have no name for."""
    nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    return [
        node["role"]["value"]
        for node in nodes
        if any(p["name"] == "focusable" and p["value"]["value"] for p in node.get("properties", ()))
        and not node["name"]["value"]
    ]


def test_the_keyboard_reaches_and_works_everything(served, visit):
    page = visit(served)
    press = page.keyboard.press
    for name in ("More facts", "Filters", "Number of matches"):
        page.get_by_role("button", name=name, expanded=False).press("Enter")
        expect(page.get_by_role("button", name=name, expanded=True)).to_be_visible()
    page.get_by_role("button", name="Skip to the matches").focus()
    while True:
        press("Tab")
        focus = page.evaluate(FOCUS)
        assert not focus["lost"]
        assert focus["isMarked"], focus["html"]
        if focus["isTab"]:
            break
    expect(page.locator(UNREACHED)).to_have_count(0)
    expect(page.get_by_role("listbox")).to_have_count(0)
    assert not nameless(page)

    page.get_by_role("radio", name="10", exact=True).press("ArrowLeft")
    expect(page.locator(".card")).to_have_count(5)
    page.get_by_role("button", name="Drawing: Glider").press("Space")
    expect_first(page, "glider")
    summary = page.locator(".card [data-report]").first
    summary.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("glider")
    press("Escape")
    expect(summary).to_be_focused()
    summary.press("Enter")
    page.get_by_role("dialog").get_by_role("button", name="More like this").press("Enter")
    expect(page.locator(".summary")).to_contain_text("Reports like")
    expect(page.get_by_role("tab", name="Matches")).to_be_focused()

    for key in ("ArrowRight", "ArrowRight", "Enter"):
        press(key)
    spot = page.locator(".hulls button").first
    title = spot.locator("b").inner_text()
    spot.focus()
    expect(spot.locator(".tip")).to_have_css("opacity", "1")
    press("Enter")
    expect(page.locator("#centre")).to_have_text(title)
    expect(page.locator("#centre")).to_be_focused()


def test_every_plot_is_given_in_words_and_every_control_has_a_name(served, visit):
    page = visit(served, color_scheme="dark")
    page.locator(".keywords button").first.click()
    expect(page.locator(".summary .legend")).to_have_text("PhotosWords")
    search_words(page, "glider")
    page.get_by_role("checkbox", name="Words").uncheck()
    expect(page.locator(".summary")).to_contain_text("Words off")
    for label, count in {
        "Library": 0,
        "Missing modality": 2,
        "Hypergraph": 5,
        "Methods": 3,
    }.items():
        tab = open_tab(page, label)
        expect(tab.locator("figure svg")).to_have_count(count)
        settle(page)
        for name, length in tab.locator("figure svg").evaluate_all(PLOTS):
            assert name
            assert length > 60, name
        assert not nameless(page)

    with page.expect_download() as saving:
        tab.get_by_role("button", name="Save for printing").first.press("Enter")
    saved = saving.value.path().read_text("utf-8")
    assert ElementTree.fromstring(saved).tag == "{http://www.w3.org/2000/svg}svg"
    assert LIGHT["photo"] in saved
    assert DARK["photo"] not in saved
    assert "var(" not in saved
