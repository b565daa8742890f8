"""The facts that a report states. Its form is trusted first, then its title, then its prose."""

import re

from fusion.ingest.pdf import aircraft, outcome
from fusion.ingest.pdf.dates import DATE, dates_in, occurrence_date
from fusion.ingest.pdf.form import Form
from fusion.reports.dates import DateOrder
from fusion.reports.facts import MAX_FACT_LENGTH, normalise_fact
from fusion.reports.registration import REGISTRATION
from fusion.reports.vocabulary import fold

_NARRATIVE = 30_000
"""How many characters of prose are read. Further on, a report turns to other occurrences."""
_HEAD = 500
_NTSB_AIRCRAFT = re.compile(
    r"Aircraft (?:Make|Manufacturer): (?P<make>[^:\n]{1,60}?)\s+Registration:"
    r"(?:.{0,150}?Aircraft Category: (?P<category>\w+))?",
    re.DOTALL,
)
_TITLED_AIRCRAFT = re.compile(
    r"(?:, |\b(?:to the|involving an?|involving) )(?P<type>[A-Z][^,]{2,40}\d[^,]{0,20}?)"
    rf"(?:,|,? registered) {REGISTRATION.pattern}"
)
_PLACE = re.compile(
    r"\b(?:at|near) ([^\d]{3,70}?),? on \d|\d{4},? (?:at|near) ([^\d(]{3,70})"
    r"|, (?:near )?([^,\d]{3,40}, [^,\d]{3,25}), (?:[a-z]+ \d\d?,|\d\d? [a-z]+) ?\d{4}$",
    re.IGNORECASE,
)


def stated_facts(text: str, form: Form, title: str) -> dict[str, str]:
    """Only the facts that are clear, in the library's spelling."""
    narrative, head = text[:_NARRATIVE], f"{title}\n{text[:_HEAD]}"
    entries = " | ".join(value for key in ("make and model", "type") for value in form.get(key, ()))
    registration = aircraft.registration_in(f"{_first(form, 'registration')} | {entries} | {head}")
    date = _date(form, narrative, title, registration)
    make, model = _make_and_model(form, narrative, head, registration)
    # A safety study has neither, and tells of the damage and injuries of many accidents.
    story = narrative if date or registration else ""
    results = form.get("outcome", [])
    facts = {
        "date": date,
        "location": _location(form, title),
        "registration": registration,
        "make": make,
        "model": model,
        "category": _category(text, f"{entries} {REGISTRATION.split(title)[0][-25:]}"),
        "damage": outcome.damage_stated(_first(form, "damage") or _first(form, "outcome"))
        or outcome.damage_told(story),
        "injury": outcome.injury_stated(form.get("injury", results))
        or outcome.injury_tabled(story)
        or outcome.injury_told(story),
    }
    fitting = {key: value for key, value in facts.items() if len(value) <= MAX_FACT_LENGTH}
    spelt = {key: normalise_fact(key, value) for key, value in fitting.items()}
    return {key: value for key, value in spelt.items() if value}


def _first(form: Form, key: str) -> str:
    return form.get(key, [""])[0]


def _date(form: Form, narrative: str, title: str, registration: str) -> str:
    american = re.search(
        r"(?i)National Transportation Safety Board|Defining Event", narrative[:600]
    )
    order = DateOrder.MONTH_FIRST if american else DateOrder.DAY_FIRST
    for value in (title if registration else "", _first(form, "date")):
        for _, date in dates_in(value, order):
            return date
    return occurrence_date(narrative, order)


def _location(form: Form, title: str) -> str:
    written = re.split(r"[(;]|\bLat", _first(form, "location"))[0].strip(" ,.")
    if 2 < len(written) < 90 and not re.search(r"\d ?[°º]", written) and not DATE.search(written):
        return written
    named = _PLACE.search(title)
    return named[named.lastindex or 0] if named else ""


def _make_and_model(form: Form, narrative: str, head: str, registration: str) -> tuple[str, str]:
    if together := _first(form, "make and model"):
        return aircraft.split_type(together)
    types = [value for value in form.get("type", ()) if re.search(r"\d", value)]
    ntsb = _NTSB_AIRCRAFT.search(narrative)
    if make := ntsb["make"] if ntsb else _first(form, "make"):
        known = next(aircraft.makes_in(make), None)
        make = known.make if known and not known.start else make
        written = (types or form.get("type") or [""])[0]
        return make, re.sub(rf"(?i)^{re.escape(ntsb['make'] if ntsb else make)}\b\W*", "", written)
    description = " | ".join((*types[:1], head))
    for named in aircraft.makes_in(description):
        if named.model:
            return named.make, named.model
    make, model = _from_narrative(narrative, description, registration)
    if not make and (titled := _TITLED_AIRCRAFT.search(head.partition("\n")[0])):
        return aircraft.split_type(titled["type"])
    return make, model or (types or [""])[0]


def _from_narrative(narrative: str, description: str, registration: str) -> tuple[str, str]:
    """A make that the prose ties to this aircraft, and not to a pilot's other ratings."""
    for named in aircraft.makes_in(narrative):
        before, after = narrative[: named.start][-160:], narrative[named.start :][:80]
        if named.model and (
            fold(named.model) in fold(description)
            or (registration and aircraft.registration_in(after) == registration)
            or (DATE.search(before) and named.start < 5000)
        ):
            return named.make, named.model
        if re.search(rf"(?i)(?:{aircraft.CRAFT})[^.]* manufactured by (?:m/s\.? )?$", before):
            return named.make, ""
    return "", ""


def _category(text: str, naming: str) -> str:
    ntsb = _NTSB_AIRCRAFT.search(text)
    stated = f"{ntsb['category'] if ntsb else ''} {naming}"
    return aircraft.category_named(stated) or aircraft.category_told(text[:_NARRATIVE])
