"""One PDF to one report."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from fusion.ingest.pdf import ocr
from fusion.ingest.pdf.cause import probable_cause
from fusion.ingest.pdf.document import Document, Sheet
from fusion.ingest.pdf.facts import stated_facts
from fusion.ingest.pdf.form import read_form
from fusion.ingest.pdf.identity import content_id, stated_ids
from fusion.ingest.pdf.layout import Box, Page, Picture
from fusion.ingest.pdf.photos import Figure, captioned, save_photographs
from fusion.ingest.pdf.text import running_text, tidy, without_furniture
from fusion.ingest.pdf.title import composed_title, printed_title
from fusion.ingest.reading import Reading, Records
from fusion.ingest.text import encodable
from fusion.reports import FusionError, Photo, Problem, Report
from fusion.reports.wording import cause_of, why_unread

SOURCE = "Report PDF"
_STAMP = 100
"""A scan may carry this many characters of real text, such as a page number or a stamp."""


@dataclass
class _Contents:
    pages: list[Page] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    scans: list[int] = field(default_factory=list)
    skipped: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """The pages that were not read in full, by reason."""


def read_pdf(path: Path, reading: Reading) -> Records:
    """The report in a PDF, after a problem for whatever part of it could not be read."""
    try:
        with closing(Document(path)) as document:
            folder = Path(tempfile.mkdtemp(prefix="pdf-", dir=reading.scratch))
            contents = _read_pages(document, folder)
            _read_scans(document, contents)
    except (FusionError, OSError) as error:
        yield Problem(path.name, cause_of(error))
        return
    for reason, numbers in contents.skipped.items():
        yield Problem(f"{path.name}, {_page_list(numbers)}", reason)
    report = _report(path, contents)
    # Without its scanned text, a report would come in under another id than it does with it.
    unread = contents.skipped and len(report.text) < _STAMP * len(contents.scans)
    if (report.text or report.photos) and not unread:
        yield report
    elif not contents.skipped:
        yield Problem(path.name, "the PDF holds no text and no photos")


def _read_pages(document: Document, folder: Path) -> _Contents:
    contents = _Contents()
    for number in range(1, document.page_count + 1):
        page = Page(number, Box(0, 0, 0, 0), [])
        try:
            with document.sheet(number) as sheet:
                page = sheet.page
                pictures = sheet.pictures()
                figures = save_photographs(pictures, page, folder)
                contents.figures += figures
                if not figures and _is_scan(sheet, pictures):
                    contents.scans.append(number)
        except Exception as error:  # absurd coordinates, say, cost only their page
            contents.skipped[why_unread(error)].append(number)
        contents.pages.append(page)
    return contents


def _is_scan(sheet: Sheet, pictures: Sequence[Picture]) -> bool:
    """Whether the page's text is there only as a picture, or as the outlines of its letters."""
    covered = sum(picture.box.area for picture in pictures) > sheet.page.box.area / 2
    outlined = not sheet.page.lines and sheet.object_count > 300
    return (covered and len(sheet.page.text) < _STAMP) or outlined


def _read_scans(document: Document, contents: _Contents) -> None:
    if not ocr.installed():
        # A report with text often has a picture for a cover, and nothing is lost with it.
        has_text = sum(len(page.text) for page in contents.pages) > _STAMP * len(contents.scans)
        if lost := [number for number in contents.scans if number > 1 or not has_text]:
            reason = 'scanned, so the text needs OCR: pip install ".[ocr]" and add the file again'
            contents.skipped[reason] += lost
    elif len(contents.scans) > ocr.MAX_SCANNED_PAGES:
        raise FusionError(
            f"the PDF has {len(contents.scans)} scanned pages; the limit is {ocr.MAX_SCANNED_PAGES}"
        )
    else:
        for number in contents.scans:
            with document.sheet(number) as sheet:
                scan = sheet.render(ocr.PIXELS)
            contents.pages[number - 1] = ocr.recognise(contents.pages[number - 1], scan)


def _report(path: Path, contents: _Contents) -> Report:
    printed = tidy(contents.pages)
    pages = without_furniture(printed)
    text, page_starts = running_text(pages)
    form = read_form(text)
    title = printed_title(pages, text)
    facts = stated_facts(text, form, title)
    ids = stated_ids(printed, text, facts.get("date", ""))
    return Report(
        id=ids[0] if ids else content_id(path, facts.get("registration", "")),
        aliases=tuple(ids[1:]),
        title=title or composed_title(form, facts) or encodable(path.stem),
        text=text,
        cause=probable_cause(text),
        source=SOURCE,
        photos=tuple(
            Photo(figure.file, figure.page, caption, SOURCE)
            for figure, caption in captioned(contents.figures, pages)
        ),
        facts=facts,
        document=path,
        page_starts=page_starts,
    )


def _page_list(numbers: Sequence[int]) -> str:
    if len(numbers) == 1:
        return f"page {numbers[0]}"
    if numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"pages {numbers[0]} to {numbers[-1]}"
    return f"pages {', '.join(map(str, numbers[:8]))}{' and others' * (len(numbers) > 8)}"
