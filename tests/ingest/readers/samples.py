"""One good file of each kind, and ways to damage it. All the text is model-written."""

import csv
import io
import json
import zipfile
from functools import cache

import openpyxl
import pyarrow
from pyarrow import parquet

from tests.ingest.pdf_pages import PROSE, pdf, photo, picture, text

HEADERS = ["id", "date", "make", "damage", "fatalities", "narrative"]
ROWS = [
    [f"R-{n}", f"2024-01-{n + 13}", "Cessna", "Minor", "0", f"Hit fence {n}, near Montréal."]
    for n in range(6)
]
RECORDS = [dict(zip(HEADERS, row, strict=True)) for row in ROWS]
OWN = [
    {"id": one["id"], "text": one["narrative"], "facts": {"date": one["date"]}} for one in RECORDS
]
CASES = [
    {
        "cm_ntsbNum": f"CEN24LA00{n}",
        "cm_mkey": 190_000 + n,
        "cm_eventDate": "2024-01-25T10:00:00Z",
        "analysisNarrative": "It ran &amp; stopped.",
        "cm_vehicles": [
            {"cm_vehicleNum": 1, "make": "Piper", "cm_events": [{"Tier1Name": "Taxi"}]}
        ],
    }
    for n in range(3)
]
_SPLINTERS = [
    *(bytes([byte]) for byte in b"\0\xff\"',;\t\n\r\\<>&[]{}:-.e9 "),
    *(b"null", b"NaN", b"1e999", b"\\ud800", b"9" * 30, b"\xef\xbb\xbf", b"]]>", b"&#0;", b"../"),
]


def delimited(rows, separator=","):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(rows)
    return file.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def xml(records):
    fields = ("".join(f"<{key}>{value}</{key}>" for key, value in one.items()) for one in records)
    return "<all>\n" + "".join(f"<row>{one}</row>\n" for one in fields) + "</all>"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def columnar(records, **options):
    file = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(records), file, **options)
    return file.getvalue()


@cache
def good_files():
    table, jpeg = delimited([HEADERS, *ROWS]), io.BytesIO()
    photo(1, (64, 48)).save(jpeg, "JPEG")
    page = [
        text("Accident to Cessna 172 N123AB on 25 January 2024", top=740, size=16),
        text("Date: 25 January 2024", "Location: Reno", "Damage: Minor", "Injuries: None", *PROSE),
        picture(photo(1, (100, 100))),
    ]
    return {
        "a.csv": table.encode(),
        "a.tsv": delimited([HEADERS, *ROWS], "\t").encode("utf-16"),
        "a.jsonl": json_lines(OWN).encode(),
        "a.json": json.dumps({"results": OWN}, indent=1).encode(),
        "cases.json": json.dumps(CASES).encode(),
        "a.xml": xml(RECORDS).encode(),
        "a.xlsx": workbook([HEADERS, *ROWS]),
        "a.parquet": columnar(RECORDS, row_group_size=3, compression="none"),
        "a.zip": zipped({"in/t.csv": table, "in/note.txt": PROSE[0]}),
        "a.txt": "\n".join(PROSE).encode(),
        "a.pdf": pdf(page, pageCompression=0, invariant=True),
        "a.jpg": jpeg.getvalue(),
    }


def damaged(content, random):
    """Cut short, or with a few stretches dropped, doubled or overwritten."""
    if random.random() < 0.15:
        return content[: random.randrange(len(content))]
    for _ in range(random.randint(1, 3)):
        # Both ends hold a binary format's structure.
        near = random.randrange(min(len(content), 2000))
        start = random.choice([near, len(content) - near])
        end = start + random.choice([0, 1, 1, 1, 4, 40])
        new = random.choice([random.choice(_SPLINTERS), random.randbytes(end - start), b""])
        new = content[start:end] * 2 if random.random() < 0.3 else new
        content = content[:start] + new + content[end:]
    return content
