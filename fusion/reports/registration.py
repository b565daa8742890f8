"""What an aircraft's registration looks like in running text."""

import re

_MARKS = (
    r"N[1-9]\d{0,4}[A-Z]{0,2}(?<!N\d)",  # N3 is a model
    r"[BCDFGIM]-[A-Z]{4}|(?:[A-Z][A-Z\d]|\d[A-Z])-[A-Z]{3}|A9C-[A-Z]{2}",
    r"V[HT] ?[-–] ?[A-Z]{3}",
    r"[BD]-\d{4}|(?:HB|OE)-\d{3,4}|RA-\d{5}|JA\d\w{3}|HL\d{4}",
)
REGISTRATION = re.compile(rf"(?<![\w/-])(?:{'|'.join(_MARKS)})(?![\w/-])")
