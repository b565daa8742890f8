"""The block of labelled particulars with which most agencies open or close a report."""

import re
from collections import defaultdict

_OCCURRENCE = r"(?:the )?(?:accident|(?:serious )?incident|occurrence)"
_CRAFT = r"(?:aircraft|helicopter|aeroplane|airplane)"
_AND = r" ?(?:and|&|/|,) ?"
_LABELS = {
    "other": r"engine (?:type|model|manufacturer)|year of manufacture|nationality|serial number"
    rf"|(?:accident|incident|ntsb) (?:number|no\.?)|owner(?:{_AND}operator)?|operator"
    r"|no & type of engines|type of (?:flight|operation)|persons on board|other damage"
    r"|type of occurrence|art des ereignisses|source of information|informationsquelle"
    r"|flight conducted under|latitude|commander\W?s licence|drittschaden|aircraft category",
    "date": rf"date(?:{_AND}time)?(?: of {_OCCURRENCE})?(?: \(\w+\))?|{_OCCURRENCE} date"
    r"|datum|date et heure",
    "location": rf"(?:location|place|site)(?: of {_OCCURRENCE})?|ort|lieu",
    "make and model": rf"aircraft type{_AND}registration|hersteller{_AND}muster"
    rf"|(?:aircraft )?(?:manufacturer|make){_AND}(?:model|type)",
    "make": rf"(?:{_CRAFT} )?(?:manufacturer|make)|hersteller",
    "registration": rf"(?:nationality{_AND}|{_CRAFT} )?registration(?: marks?)?|immatriculation",
    "damage": rf"(?:{_CRAFT} |nature of )?damage(?: to (?:the )?{_CRAFT})?|sachschaden",
    "injury": r"(?:extent of )?injur(?:y|ies)(?: to persons)?|personenschaden",
    "outcome": r"consequences(?: and damage)?|conséquences et dommages",
    "event": r"defining event",
    "type": rf"(?:{_CRAFT} )?type(?:{_AND}model)?|(?:{_CRAFT} )?model|type of {_CRAFT}"
    rf"|{_CRAFT}(?= ?:)|luftfahrzeug|muster|aéronef",
}
_KEYS = list(_LABELS)
_ANY = "|".join(f"({label})" for label in _LABELS.values())
_LABEL = re.compile(rf"\b(?=[A-Z])(?i:{_ANY})(?: ?:[- ]*|(?= [A-Z\d]))")
_ROW_START = re.compile(r"(?:^|\n|\d\.? |\b[a-z][.)] )$")
_REACH = 450
"""Labels further apart than this many characters are not one block."""
_OPENING = 8000

Form = dict[str, list[str]]
"""The values under each kind of label, in the order given."""


def read_form(text: str) -> Form:
    """The first block of the opening, or else the only one that gives a date."""
    blocks: list[list[re.Match[str]]] = []
    for label in _LABEL.finditer(text):
        # A table without colons is known by its labels starting the rows.
        if ":" in label[0] or _ROW_START.search(text[max(label.start() - 4, 0) : label.start()]):
            if not blocks or label.start() - blocks[-1][-1].end() > _REACH:
                blocks.append([])
            blocks[-1].append(label)
    forms = [(block[0].start(), _values(text, block)) for block in blocks]
    full = [(start, form) for start, form in forms if _describes_occurrence(form)]
    if full and (full[0][0] < _OPENING or len(full) == len(full[0][1].get("date", ())) == 1):
        return full[0][1]
    return {}


def is_entry(line: str) -> bool:
    """Whether the line starts with one of a form's labels."""
    label = _LABEL.match(line)
    return bool(label and ":" in label[0])


def _describes_occurrence(form: Form) -> bool:
    return ("date" in form and len(form) > 3) or ("outcome" in form and len(form) > 1)


def _values(text: str, block: list[re.Match[str]]) -> Form:
    form: defaultdict[str, list[str]] = defaultdict(list)
    ends = [label.start() for label in block[1:]] + [len(text)]
    for label, end in zip(block, ends, strict=True):
        value = text[label.end() : min(end, label.end() + 200)].strip().partition("\n")[0]
        if value := value.strip(" :;"):
            form[_KEYS[(label.lastindex or 1) - 1]].append(value)
    return dict(form)
