"""What the docs point to exists."""

import re
from urllib.parse import unquote, urlsplit

from tests.docs.pages import PAGES, ROOT, anchors, each_page, links, spans


def local_links(page):
    """Each file that the page links to, with the anchor if there is one."""
    addresses = (address for address in map(urlsplit, links(page)) if not address.scheme)
    return [
        ((page.parent / unquote(a.path)).resolve() if a.path else page, unquote(a.fragment))
        for a in addresses
    ]


@each_page
def test_links_lead_to_files_and_headings(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in local_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


@each_page
def test_the_sources_that_are_named_exist(page):
    source = re.compile(r"(fusion|recipes|tests|docs)/[\w./-]*|benchmarks/[\w/]+\.py")
    assert not [s for s in spans(page) if source.fullmatch(s) and not (ROOT / s).exists()]


def test_every_page_is_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        reached += {file for file, _ in local_links(page) if file in PAGES} - set(reached)
    assert sorted(reached) == PAGES


def test_the_pages_that_the_code_names_exist():
    sources = [*ROOT.glob("fusion/**/*.py"), *ROOT.glob("benchmarks/**/*.py")]
    text = "".join(source.read_text(encoding="utf-8") for source in sources)
    assert {ROOT / name for name in re.findall(r"docs/[\w/-]+\.md", text)} <= set(PAGES)
