"""Each limit of the docs at its real value, from both sides, under caps on memory and time."""

import io
import json
import random
import struct
import sys
import zipfile
import zlib

import pytest
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from fusion.encoders import photos
from fusion.ingest import limits
from fusion.ingest.limits import MAX_DEPTH, MAX_RECORD_CHARS, MB
from fusion.ingest.pdf import document, ocr
from fusion.reports.facts import MAX_FACT_LENGTH
from fusion.search import query
from tests.encoders.fake import paint
from tests.ingest.readers import samples

if sys.platform != "linux":
    pytest.skip("the caps are Linux's", allow_module_level=True)

from tests.ingest.readers.capped import capped

SHEET = "xl/worksheets/sheet1.xml"
TYPES = "[Content_Types].xml"
WRITERS = {
    "a.jsonl": samples.json_lines,
    "a.json": lambda records: json.dumps(records, indent=0),
    "a.xml": samples.xml,
    "a.csv": lambda records: samples.delimited([records[0], *map(dict.values, records)]),
    "a.parquet": samples.columnar,
}


@pytest.fixture
def read(tmp_path):
    """The number of reports in a file, and its problems as one text."""

    def run(name, content, megabytes=50, seconds=10):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        reports, reasons = capped("read", path, megabytes, seconds)
        path.unlink()
        return reports, "\n".join(reasons)

    return run


def with_text(text):
    return [{"id": "A", "text": "Words."}, {"id": "B", "text": text}]


def declaring(content, name, size):
    """A ZIP file whose directory gives this member another unpacked size."""
    at = content.rindex(name.encode()) - 22
    return content[:at] + struct.pack("<I", size) + content[at + 4 :]


def padded(members, size):
    return samples.zipped(members | {".padding": bytes(size)}, zipfile.ZIP_STORED)


def with_rows(rows):
    """A workbook of headers and these <row> elements."""
    parts = samples.unzipped(samples.workbook([["id", "text"]]))
    parts[SHEET] = parts[SHEET].replace(b"</sheetData>", f"{rows}</sheetData>".encode())
    return samples.zipped(parts, zipfile.ZIP_STORED)


def row(number, text):
    cells = "".join(f'<c t="inlineStr"><is><t>{one}</t></is></c>' for one in (f"R-{number}", text))
    return f'<row r="{number}">{cells}</row>'


def pdf(pages, drawing, side=1):
    """Pages that all share one drawing, which may use a font /F and a picture /I."""
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {pages}/MediaBox[0 0 612 792]"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
        f"/XObject<</I 4 0 R>>>>/Kids[{' '.join(f'{n + 5} 0 R' for n in range(pages))}]>>",
        f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
        f"<</Subtype/Image/Width {side}/Height {side}/ColorSpace/DeviceGray/BitsPerComponent 8"
        "/Length 1>>stream\nx\nendstream",
        *["<</Type/Page/Parent 2 0 R/Contents 3 0 R>>"] * pages,
    ]
    body = "".join(f"{number} 0 obj{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF"


def png(width, height, colour_type=0, depth=8, blank=True):
    """Black, and made without ever holding the picture."""

    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    line = bytes(1 + width * {0: 1, 6: 4}[colour_type] * depth // 8)
    packer = zlib.compressobj(1)
    pixels = b"".join(packer.compress(line) for _ in range(height * blank)) + packer.flush()
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        map(chunk, (b"IHDR" + header, b"IDAT" + pixels, b"IEND"))
    )


LINE = "BT /F 11 Tf 72 400 Td (The wing met the hedge on 25 January 2024.) Tj ET "


def test_files_past_their_sizes_are_refused_unread(tmp_path):
    sizes = {
        "a.csv": 1000, "a.json": 1000, "a.jsonl": 1000, "a.xml": 1000, "a.mdb": 2000,
        "a.parquet": 2000, "a.xlsx": 2000, "a.zip": 2000, "a.pdf": 500, "a.md": 20,
    }  # fmt: skip
    for name, size in sizes.items():
        with (tmp_path / name).open("wb") as file:
            file.truncate(size * MB + 1)
    reports, reasons = capped("read", tmp_path, 300, 5)
    stated = [reason.partition("limit of ")[2].partition(" MB")[0] for reason in reasons]
    assert (reports, sorted(stated)) == (0, sorted(f"{size:,}" for size in sizes.values()))


@pytest.mark.parametrize("name", WRITERS)
def test_a_record_is_read_up_to_its_limit(read, name):
    text = "word " * (MAX_RECORD_CHARS // 5 - 20)
    assert read(name, WRITERS[name](with_text(text)), megabytes=300) == (2, "")
    reports, problem = read(name, WRITERS[name](with_text(text + "x" * 200)), megabytes=300)
    assert reports == 1 and "limit of 20,000,000 characters" in problem


def test_an_endless_line_is_never_held_whole(tmp_path):
    with (path := tmp_path / "a.jsonl").open("wb") as file:
        file.write(b'{"id": "A", "facts": {}, "text": "It was followed by zeros for a while."}\n')
        file.seek(130 * MB)
        file.write(b'\n{"id": "B"}\n')
    reports, (reason,) = capped("read", path, 110, 30)
    assert reports == 2 and "over the limit" in reason


@pytest.mark.parametrize("name", [*WRITERS, "a.xlsx"])
def test_memory_does_not_grow_with_a_file(read, name):
    """The cap is below the size of the text. Arrow needs 45 MB for any file."""
    count, cap = (2000, 85) if name == "a.parquet" else (1000, 35)
    texts = [random.Random(number).randbytes(24_000).hex() for number in range(count)]
    if name == "a.xlsx":
        content = with_rows("".join(row(number, text) for number, text in enumerate(texts, 2)))
    else:
        options = {"write_batch_size": 16} if name == "a.parquet" else {}
        records = [{"id": f"R-{number}", "text": text} for number, text in enumerate(texts)]
        content = WRITERS[name](records, **options)
    assert read(name, content, megabytes=cap) == (count, "")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", lambda: "id,text,aliases\nA,Words.,a" + " " * 300_000 + "b\n"),
        ("a.csv", lambda: "id,text\nA,e" + "\u0301\u0316" * 150_000 + "\n"),
        ("a.csv", lambda: "id,text\nA,Words.\n" + 'x","y\n' * 30_000),
        ("a.csv", lambda: ("a," * 12_000 + "\n") * 10 + "id,text\nA,Words.\n"),
        ("a.xml", lambda: "<a>" + ('<r id="A" text="x"/>' + "<b/>" * 10) * 15_000 + "</a>"),
        ("a.pdf", lambda: pdf(1, LINE + "q 3 0 0 3 99 99 cm /I Do Q " * 8000)),
    ],
    ids=["spaces", "accents", "quotation marks", "wide rows", "one line", "map markers"],
)
def test_repetition_takes_no_quadratic_time(read, name, content):
    assert read(name, content(), megabytes=100)[0] == 1


def test_ids_facts_and_headers_have_their_lengths(read):
    def table(extra):
        cells = ["x" * (limits.MAX_ID_CHARS + extra), "Words.", "x" * (MAX_FACT_LENGTH + extra)]
        return samples.delimited([["id", "text", "model"], cells])

    assert read("a.csv", table(0)) == (1, "")
    assert read("a.csv", table(1))[1].splitlines() == [
        "the id is longer than 200 characters",
        "the model is longer than 300 characters",
    ]
    headers = "id,text,".ljust(limits.MAX_HEADER_CHARS - 1, "x")
    assert read("a.csv", f"{headers}\nA,Words.,\n") == (1, "")
    assert "limit of 50,000 characters" in read("a.csv", f"{headers}x\nA,Words.,\n")[1]


@pytest.mark.parametrize("extra", [0, 1])
def test_nesting_stops_at_its_limit(tmp_path, extra):
    depth = MAX_DEPTH + extra
    (deep := tmp_path.joinpath(*"d" * depth)).mkdir(parents=True)
    (deep / "a.txt").write_text("Words.")
    (tmp_path / "a.zip").write_bytes(samples.zipped({"d/" * depth + "a.txt": "Words."}))
    inner = "<b>" * (depth - 2) + "</b>" * (depth - 2)
    (tmp_path / "a.xml").write_text(f'<r id="A" text="Words." make="Bell"><a>{inner}</a></r>')
    reports, reasons = capped("read", tmp_path, 50, 5)
    assert (reports, sum("limit of 100 levels" in reason for reason in reasons)) == (
        (0, 3) if extra else (3, 0)
    )


def test_json_that_is_nested_without_end_is_named(read):
    reports, problem = read("a.json", '[{"id": "A"},' + "[" * MB)
    assert reports == 1 and "too deeply nested" in problem


def test_an_archive_is_judged_by_what_it_declares(read):
    members = {"a.txt": "Words."}
    large = padded(members, 21 * MB)
    assert read("a.zip", declaring(large, "a.txt", 3970 * MB)) == (1, "")
    assert "limit of 4,000 MB" in read("a.zip", declaring(large, "a.txt", 3980 * MB))[1]
    small = padded(members, MB)
    assert read("a.zip", declaring(small, "a.txt", 198 * MB)) == (1, "")
    assert "200 times its size" in read("a.zip", declaring(small, "a.txt", 200 * MB))[1]


def test_an_archive_holds_a_limited_number_of_files(read):
    folders = {f"{number}/": "" for number in range(limits.MAX_ARCHIVE_FILES - 1)}
    content = samples.zipped(folders | {"a.txt": "Words."}, zipfile.ZIP_STORED)
    assert read("a.zip", content, megabytes=200, seconds=20) == (1, "")
    with zipfile.ZipFile(file := io.BytesIO(content), "a") as archive:
        archive.writestr("b.txt", "Words.")
    assert "limit of 100,000 files" in read("a.zip", file.getvalue(), megabytes=200)[1]


def test_a_workbook_has_limited_strings_and_rows(read):
    parts = samples.unzipped(samples.good_files()["a.xlsx"])
    strings = declaring(padded(parts, 3 * MB), "xl/styles.xml", 500 * MB + 1)
    assert "limit of 500 MB" in read("a.xlsx", strings)[1]
    rows = row(limits.MAX_SHEET_ROWS, "Last.") + row(10**9, "Too far.")
    reports, problem = read("a.xlsx", with_rows(rows), seconds=20)
    assert reports == 1 and "limit of 1,048,576 rows" in problem


def test_a_workbooks_shared_strings_take_little_more_than_their_size(read):
    """Excel keeps every text in one part, which openpyxl holds. Here it has 24 MB."""
    cells = '<c t="s"><v>0</v></c><c t="s"><v>19999</v></c>'
    parts = samples.unzipped(with_rows(f'<row r="2">{cells}</row>'))
    texts = "".join(f"<si><t>R-{n}{' word' * 240 * bool(n)}</t></si>" for n in range(20_000))
    listed = f'<Override PartName="/xl/strings.xml" ContentType="{SHARED_STRINGS}"/>'
    parts["xl/strings.xml"] = f'<sst xmlns="{SHEET_MAIN_NS}">{texts}</sst>'
    parts[TYPES] = parts[TYPES].replace(b"</Types>", f"{listed}</Types>".encode())
    assert read("a.xlsx", samples.zipped(parts), megabytes=40) == (1, "")


def test_a_pdf_has_a_limited_number_of_pages(read):
    assert read("a.pdf", pdf(document.MAX_PAGES, LINE), megabytes=100, seconds=30) == (1, "")
    assert "the limit is 3000" in read("a.pdf", pdf(document.MAX_PAGES + 1, LINE))[1]


@pytest.mark.skipif(not ocr.installed(), reason="needs the ocr extra")
def test_too_many_scans_are_refused_before_any_is_read(read):
    scans = pdf(ocr.MAX_SCANNED_PAGES + 1, "612 0 0 792 0 0 cm /I Do")
    assert "401 scanned pages; the limit is 400" in read("a.pdf", scans)[1]


def test_a_page_keeps_its_text_when_its_pictures_are_past_a_limit(read):
    reports, problem = read("a.pdf", pdf(1, LINE + "300 0 0 300 99 99 cm /I Do", side=14_200))
    assert reports == 1 and "the limit for a page is 200" in problem


@pytest.mark.parametrize(
    ("size", "said"), [((14_492, 14_492), "210 megapixels"), ((20_001, 200), "too thin")]
)
def test_a_photo_past_a_limit_is_not_decoded(tmp_path, size, said):
    (path := tmp_path / "a.png").write_bytes(png(*size, blank=False))
    assert said in capped("photo", path, 20, 5)


@pytest.mark.parametrize(
    ("side", "colour_type", "depth", "megabytes"),
    [(14_491, 0, 8, 210), (5040, 6, 8, 102), (5040, 0, 16, 51)],
    ids=["the largest", "transparent", "deep"],
)
def test_a_large_photo_is_held_only_once(tmp_path, side, colour_type, depth, megabytes):
    assert side**2 <= photos.MAX_PIXELS
    (path := tmp_path / "a.png").write_bytes(png(side, side, colour_type, depth))
    assert capped("photo", path, megabytes * 3 // 2 + 60, 20) == [side // (side // 336)] * 2


def test_a_long_text_is_split_without_listing_its_words(tmp_path):
    (path := tmp_path / "a.txt").write_text("word " * 400_000)
    assert capped("passages", path, 10, 20) == 8000


def test_a_query_is_answered_at_its_limits_and_refused_past_them(library, jsonl, tmp_path):
    library.add(jsonl(*({"id": f"R-{n}", "text": f"first wing {n}"} for n in range(300))))
    pictures = [str(paint(tmp_path / f"{n}.png", "red")) for n in range(query.MAX_PHOTOS + 1)]
    text = " ".join(f"w{n}" for n in range(5000))[: query.MAX_TEXT_LENGTH]
    queries = [
        {"photos": pictures[1:], "text": text, "top": query.MAX_TOP},
        {"photos": pictures},
        {"text": text + "x"},
        {"text": "wing", "top": query.MAX_TOP + 1},
    ]
    (tmp_path / "queries.json").write_text(json.dumps(queries))
    matches, *refusals = capped("search", tmp_path, 300, 20)
    assert matches == 300
    for refusal, limit in zip(refusals, ("50 photos", "20,000", "10,000"), strict=True):
        assert limit in refusal
