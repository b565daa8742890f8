"""Text that a browser, SQLite, matplotlib, a spreadsheet, a terminal or HTTP would each obey."""

MARKUP = "\"'><img src=x onerror=window.ran=1><b id=bold>--> ${window.ran=1} {{7*7}}"
FORMULAS = "=1+1;=2+2 $\\frac{$ NEAR(a b) *"
CODES = "\x1b]0;owned\x07\x1b[2J\x9b2J\x85\u2028\u202e"
NEW_LINE = "\r\nForged: yes"
HOSTILE = f"{FORMULAS} {MARKUP} {CODES}{NEW_LINE}"
FILE_NAME = f"{HOSTILE}.png".replace("\\", "")


def hostile_record(name):
    """Hostile wherever a record may hold free text. Its photo is the file FILE_NAME."""
    facts = dict.fromkeys(("make", "model", "location", "country", "registration"), HOSTILE)
    return dict.fromkeys(("title", "cause", "source"), HOSTILE) | {
        "id": name,
        "aliases": [f"{name} too"],
        "text": f"The numbat {HOSTILE}",
        "url": f"javascript:window.ran=1//{HOSTILE}",
        "photos": [{"file": FILE_NAME, "page": 2, "caption": HOSTILE}],
        "facts": facts,
    }
