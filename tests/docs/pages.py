"""The README, the changelog and docs/, taken apart as a Markdown reader would."""

import re
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    """The line, language and text of each block of code. An indented one has no language."""
    code = (token for token in _tokens(page) if token.type in ("fence", "code_block"))
    return [(token.map[0] + 1, token.info, token.content) for token in code]


def spans(page):
    """The code within sentences and tables."""
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    """Where its links and pictures lead."""
    targets = (token.attrGet("href") or token.attrGet("src") for token in _inline(page))
    return list(filter(None, targets))


def anchors(page):
    """Of its headings, as GitHub spells and numbers them."""
    tokens = _tokens(page)
    headings = (tokens[n + 1] for n, token in enumerate(tokens) if token.type == "heading_open")
    titles = ("".join(part.content for part in heading.children) for heading in headings)
    slugs = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]
