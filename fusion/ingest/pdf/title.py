"""A title that says what happened. A PDF's own Title entry is too often a file name to be used."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise, takewhile

from fusion.ingest.pdf.aircraft import makes_in
from fusion.ingest.pdf.dates import DATE
from fusion.ingest.pdf.form import Form, is_entry
from fusion.ingest.pdf.layout import Line, Page
from fusion.reports.registration import REGISTRATION

_OFFICIAL_WORDS = frozenset(
    """a accident accidents air aircraft and aviation australian board branch brief bulletin bureau
    bundesstelle canada civil committee d.c department directorate factual final
    flugunfalluntersuchung for für general government incident india inquiry interim investigation
    investigations ministry national no notation ntsb atsb aaib bea bfu number occurrence of on
    preliminary rapport report safety serious states summary the transport transportation united
    untersuchungsbericht washington identification identifikation""".split()  # noqa: SIM905
)
_PAPERWORK = re.compile(
    r"(?i)(?:adopted|published|released|issued|abstract|synopsis|introduction)\b|www\.|©"
)
_OPEN_END = re.compile(r"(?i)(?:\b(?:to|of|on|at|in|and|near|during|the|with|by|after)|[,:–-])$")
_PREAMBLE = re.compile(
    r"(?i)^(?:(?:final|investigation|aircraft) )*report (?:on|of) (?:the )?"
    r"(?=.*(?:accident|incident))"
)
_SMALL_WORDS = frozenset("a an and at by for from in into near of on the to with".split())  # noqa: SIM905
_LONGEST = 220


def printed_title(pages: Sequence[Page], text: str) -> str:
    """The title block of the first page that has one, if it comes before any form."""
    for page in [page for page in pages if page.lines][:3]:
        top = page.lines[:30]
        lines = list(takewhile(lambda line: not is_entry(line.text), top))
        if block := _title_block(lines, _body_size(pages)):
            title = _PREAMBLE.sub("", _joined(block, page.box.width)).rstrip(" ,.")
            return _recased(title[:1].upper() + title[1:], text)
        if sum(is_entry(line.text) for line in top) > 2:
            break
    return ""


def composed_title(form: Form, facts: Mapping[str, str]) -> str:
    """A title for a report that opens with a form in the place of one."""
    aircraft = " ".join(facts[key] for key in ("make", "model", "registration") if key in facts)
    event = form.get("event", [""])[0]
    parts = (event, aircraft, facts.get("location"), facts.get("date"))
    return ", ".join(filter(None, parts)) if aircraft else ""


def _body_size(pages: Sequence[Page]) -> float:
    sizes = sorted(line.size for page in pages for line in page.lines if len(line.text) > 50)
    return sizes[len(sizes) // 2] if sizes else 0


def _is_official(line: Line) -> bool:
    """Whether the line names only the agency, the kind of document or its number."""
    words = [word.strip(".,:()") for word in line.text.lower().split()]
    names = {word for word in words if re.fullmatch(r"[^\W\d][^\d]+", word)}
    official = names <= _OFFICIAL_WORDS or "safety board" in line.text.lower()
    return official and not _is_particular(line.text)


def _is_particular(text: str) -> bool:
    return bool(REGISTRATION.search(text) or DATE.search(text))


def _title_block(lines: Sequence[Line], body_size: float) -> list[Line]:
    """The lines from the most prominent one that says something, down to the date."""
    telling = [
        line
        for line in lines
        if not (_is_official(line) or _PAPERWORK.search(line.text) or DATE.fullmatch(line.text))
    ]
    largest = max((line.size for line in telling), default=0)
    first = next((line for line in telling if line.size > 0.8 * largest), None)
    if first is None:
        return []
    start = lines.index(first)
    while start and re.search(r"(?i)report (?:on|of)\b|accident to", lines[start - 1].text):
        start -= 1
    block = list(lines[start : lines.index(first) + 1])
    for line in lines[start + len(block) :]:
        if not _extends(block, line):
            break
        block.append(line)
    joined = _text(block)
    prominent = first.size > 1.15 * body_size and len(joined.split()) > 2
    occurrence = REGISTRATION.search(joined) and re.search(r"(?i)accident|incident", joined)
    return block if prominent or occurrence or _names_type(joined) else []


def _names_type(text: str) -> bool:
    return any(named.model for named in makes_in(text))


def _extends(block: Sequence[Line], line: Line) -> bool:
    last, so_far = block[-1], _text(block)
    if len(so_far) + len(line.text) > _LONGEST or _PAPERWORK.match(line.text):
        return False
    if _OPEN_END.search(last.text) or re.match(r"(?i)(?:at|on|near) ", line.text):
        return True
    complete = DATE.search(so_far) and _names_type(so_far)
    near = -last.size < line.box.top - last.box.bottom < 2.5 * last.size
    smaller = line.size < 0.75 * last.size and len(line.text) > 60
    return near and not (complete or smaller or _is_official(line) or ":" in line.text)


def _text(block: Sequence[Line]) -> str:
    return " ".join(line.text for line in block)


def _joined(block: Sequence[Line], page_width: float) -> str:
    """Lines that are items get commas between them, and lines that wrap do not."""
    title = block[0].text
    sentence = re.match(r"(?i).{0,40}(?:(?:accident|incident) to|report o[nf])\b", _text(block))
    for before, line in pairwise(block):
        wide = before.box.width > 0.7 * page_width and abs(before.size - line.size) < 1
        full = wide and not re.search(r"\d", before.text)
        wraps = sentence or full or _OPEN_END.search(title) or line.text.split()[0].islower()
        title += f" {line.text}" if wraps else f", {line.text}"
    return title


def _recased(title: str, text: str) -> str:
    """A title in capitals keeps them only for the words that the report never writes otherwise."""
    if sum(map(str.islower, title)) > len(title) / 10:
        return title
    ordinary = {word.upper(): word for word in re.findall(r"\w+", text) if not word.isupper()}
    ordinary |= {named.make.upper(): named.make for named in makes_in(title)}

    def recase(match: re.Match[str]) -> str:
        word = match[0]
        if word.lower() in _SMALL_WORDS and match.start():
            return word.lower()
        if len(word) < 4 and re.match(r" \d", title[match.end() :]):  # a model, as in AS 350
            return word
        known: str = ordinary.get(word, word if len(word) < 5 else word.lower())
        return known[0].upper() + known[1:]

    return re.sub(r"(?<![\w/])(?<!\b\w\w-)(?<!\b\w-)[A-Z]{2,}(?![\w/]|-\d)", recase, title)
