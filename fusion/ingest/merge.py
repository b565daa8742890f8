"""Two records of one occurrence as one report. What a record leaves out, it does not erase."""

from dataclasses import replace
from datetime import date

from fusion.ingest.ntsb import NTSB_NUMBER
from fusion.reports import Photo, Report

_DIGITS_OF_A_CASE_NUMBER = 5  # a shorter number counts the rows of some table


def same_occurrence(old: Report, new: Report) -> bool:
    """Whether they share an id or alias. Agencies' bare numbers collide, so those need dates."""
    if old.id.casefold() == new.id.casefold():
        return True
    shared = _names(old) & _names(new)
    if not all(name.isdecimal() for name in shared):
        return True
    return any(len(name) >= _DIGITS_OF_A_CASE_NUMBER for name in shared) and _dates_agree(old, new)


def merge(old: Report, new: Report, keep_photos: bool = False) -> Report:
    """`old`, updated by `new`.

    A source's new list of photos replaces its old one, unless `keep_photos` says that the new one
    may be incomplete.
    """
    if old.document and new.document not in (None, old.document) and not _text_prevails(new, old):
        new, keep_photos = _as_supplement(new, old), True
    lead, other = (new, old) if _text_prevails(new, old) else (old, new)
    if other.model_written and not lead.model_written:
        other = replace(other, title="", cause="")  # they must not pass for the agency's words
    elif lead.model_written and not other.model_written:
        lead = replace(lead, cause=other.cause or lead.cause)
    if new.source == old.source:
        title, cause = new.title or old.title, new.cause or old.cause
    else:
        title, cause = lead.title or other.title, lead.cause or other.cause
    id_ = new.id if NTSB_NUMBER.fullmatch(new.id) and not NTSB_NUMBER.fullmatch(old.id) else old.id
    names = {name.casefold(): name for name in (*old.aliases, old.id, *new.aliases, new.id)}
    facts, inferred = _facts(old, new)
    return replace(
        lead,
        id=id_,
        aliases=tuple(name for folded, name in names.items() if folded != id_.casefold()),
        title=title,
        cause=cause,
        url=new.url or old.url,
        source=lead.source or ("" if lead.text else other.source),
        photos=_photos(old, new, keep_photos),
        facts=facts,
        inferred=inferred,
        document=lead.document or other.document,
    )


def _as_supplement(lesser: Report, kept: Report) -> Report:
    """A second, shorter PDF only fills gaps. Its page numbers mean nothing in the one kept."""
    stated = kept.facts.keys() - kept.inferred
    return replace(
        lesser,
        title=kept.title or lesser.title,
        cause=kept.cause or lesser.cause,
        url=kept.url or lesser.url,
        photos=tuple(replace(photo, page=None) for photo in lesser.photos),
        facts={key: value for key, value in lesser.facts.items() if key not in stated},
        inferred=tuple(key for key in lesser.inferred if key not in stated),
    )


def _names(report: Report) -> set[str]:
    return {name.casefold() for name in (report.id, *report.aliases)}


def _dates_agree(old: Report, new: Report) -> bool:
    """A day apart is the same: some sources give local time, and others UTC."""
    first, second = old.facts.get("date", ""), new.facts.get("date", "")
    if len(first) == len(second) == len("YYYY-MM-DD"):
        return abs((date.fromisoformat(first) - date.fromisoformat(second)).days) <= 1
    return bool(first and second) and (first.startswith(second) or second.startswith(first))


def _text_prevails(new: Report, old: Report) -> bool:
    """The record beats a summary, and a source may correct itself. Otherwise length decides."""
    if not (new.text and old.text):
        return not old.text and bool(new.text or new.document)
    if new.model_written != old.model_written:
        return old.model_written
    if new.source == old.source and not old.page_starts:
        return True
    return (len(new.text), bool(new.document)) >= (len(old.text), bool(old.document))


def _facts(old: Report, new: Report) -> tuple[dict[str, str], tuple[str, ...]]:
    """The newer value holds, unless it is vaguer, inferred, or read from prose against a code."""
    recorded = {key: value for key, value in old.facts.items() if key not in old.inferred}
    # If the report knows more than its own source does, some of its facts came from another.
    says_it_all = new.facts.keys() >= recorded.keys() and _names(new) >= _names(old)
    is_correction = new.source == old.source and says_it_all
    only_fills = bool(new.document or new.model_written) and not is_correction
    for key, value in new.facts.items():
        known = recorded.get(key, "")
        yields = _is_sharper(key, known, value) or (
            only_fills and not _is_sharper(key, value, known)
        )
        if key not in new.inferred and not (known and yields):
            recorded[key] = value
    same_aircraft = all(old.facts.get(key) == recorded.get(key) for key in ("make", "model"))
    guessers = (old, new) if same_aircraft else (new,)
    inferred = {key: r.facts[key] for r in guessers for key in r.inferred if key not in recorded}
    return recorded | inferred, tuple(inferred)


def _is_sharper(key: str, value: str, than: str) -> bool:
    return key in ("date", "location") and value.startswith(than)


def _photos(old: Report, new: Report, keep_photos: bool) -> tuple[Photo, ...]:
    restated = set() if keep_photos else {photo.source for photo in new.photos}
    has_figures = bool(new.document and new.photos)
    kept = [
        photo
        for photo in old.photos
        if photo.source not in restated and (photo.file or not has_figures)
    ]
    photos: dict[str | bytes, Photo] = {}
    for photo in (*kept, *new.photos):
        known = photos.get(photo.content, photo)
        page, caption = photo.page or known.page, photo.caption or known.caption
        photos[photo.content] = replace(known, page=page, caption=caption)
    places = {photo.content: place for place, photo in enumerate(old.photos)}
    return tuple(sorted(photos.values(), key=lambda photo: places.get(photo.content, len(places))))
