"""Ids, titles and facts from model-written reports in the agencies' layouts."""

import pytest

from tests.ingest.pdf_pages import PROSE, pdf, read, records, text


def test_an_ntsb_short_report():
    page = text(
        "National Transportation Safety Board",
        "Location: Fernhollow, ID Accident Number: WPR09LA901",
        "Date & Time: 03/04/2009, 0915 MST Registration: N901ZZ",
        "Aircraft: MOSS Skylark 2 Aircraft Damage: Substantial",
        "Defining Event: Nose over Injuries: 1 Serious, 1 None",
        "The National Transportation Safety Board determines the probable cause(s) of this",
        "accident to be: A late flare on soft ground.",
        "Aircraft Make: MOSS Registration: N901ZZ",
        "Model/Series: Skylark 2 Aircraft Category: Glider",
    )
    report = read([page])
    assert (report.id, report.aliases, report.source) == ("WPR09LA901", (), "Report PDF")
    assert report.title == "Nose over, Moss Skylark 2 N901ZZ, Fernhollow, ID, 2009-03-04"
    assert report.cause == "A late flare on soft ground."
    assert report.document.name == "report.pdf"
    assert report.facts == {
        "date": "2009-03-04",
        "location": "Fernhollow, ID",
        "registration": "N901ZZ",
        "make": "Moss",
        "model": "Skylark 2",
        "category": "Glider",
        "damage": "Substantial",
        "injury": "Serious",
    }


BOARD_COVER = [
    text("Descent Into Marsh", "Bell 407, N902ZZ", "Reedby, Maine", "November 2, 2015", size=22),
    text("Aircraft Accident Report", "NTSB/AAR-17/91", "Adopted May 9, 2017", top=400, size=14),
]


@pytest.mark.parametrize(
    ("note", "ids"),
    [
        ("The public docket for this accident (case ERA16MA902) is online.", ("ERA16MA902",)),
        ("The docket for this accident, ERA08FA903, has more on that earlier case.", ()),
        ("A like event that winter (ERA16LA904) is described in NTSB/AAR-16/90.", ()),
    ],
)
def test_a_board_report_takes_its_own_numbers_only(note, ids):
    report = read(BOARD_COVER, [text(*PROSE, note)])
    assert (report.id, *report.aliases) == (*ids, "AAR1791")
    assert report.title == "Descent Into Marsh, Bell 407, N902ZZ, Reedby, Maine, November 2, 2015"
    assert (report.facts["date"], report.facts["location"]) == ("2015-11-02", "Reedby, Maine")


AGENCIES = {
    "EW-G2011-05-91": (
        [text("AAIB Bulletin: 9/2011 G-ZZZA EW/G2011/05/91", top=760), text("ACCIDENT", top=720)],
        [
            "Aircraft Type and Registration: Jodel D117, G-ZZZA",
            "Date & Time (UTC): 7 May 2011 at 1410 hrs",
            "Location: Near Thornby, Devon",
            "Injuries: Crew - 1 (Minor) Passengers - None",
            "Nature of Damage: Damaged beyond economic repair",
        ],
        "Jodel D117 G-ZZZA, Near Thornby, Devon, 2011-05-07",
        ("2011-05-07", "Jodel", "D117", "Destroyed", "Minor"),
    ),
    "BFU19-0991-3X": (
        [text("Untersuchungsbericht", "Identifikation", size=20, top=740)],
        [
            "Art des Ereignisses: Unfall",
            "Datum: 3. März 2019",
            "Ort: Kleinwiese",
            "Hersteller / Muster: Stemme / S10",
            "Personenschaden: Pilot schwer verletzt",
            "Sachschaden: Luftfahrzeug schwer beschädigt",
            "Aktenzeichen: BFU19-0991-3X",
        ],
        "Stemme S10, Kleinwiese, 2019-03-03",
        ("2019-03-03", "Stemme", "S10", "Substantial", "Serious"),
    ),
    "BEA2020-0991": (
        [
            text("Accident to the Robin DR400", "registered F-ZZZB", size=18, top=720),
            text("on 8 August 2020", "at Valclair", size=14, top=678),
            text("BEA2020-0991 / Published June 2021", top=30),
        ],
        ["Operator Private", "Consequences and damage Pilot fatally injured, aeroplane destroyed"],
        "Accident to the Robin DR400 registered F-ZZZB on 8 August 2020 at Valclair",
        ("2020-08-08", "Robin", "DR400", "Destroyed", "Fatal"),
    ),
    "A18W0991": (
        [
            text("Air Transportation Safety Investigation Report A18W0991", size=20, top=760),
            text("Collision with water", size=18, top=730),
            text("Cessna 185F, C-ZZZC", "Grey Lake, Yukon", "09 July 2018", top=705),
        ],
        [
            "The Transportation Safety Board of Canada looked into the flight. The aircraft",
            "was substantially damaged. There were no injuries.",
        ],
        "Collision with water, Cessna 185F, C-ZZZC, Grey Lake, Yukon, 09 July 2018",
        ("2018-07-09", "Cessna", "185F", "Substantial", "None"),
    ),
}


@pytest.mark.parametrize("number", AGENCIES)
def test_other_agencies_layouts(number):
    heading, body, title, facts = AGENCIES[number]
    report = read([*heading, text(*body, *PROSE, top=600)])
    assert (report.id, report.title) == (number, title)
    assert tuple(map(report.facts.get, ("date", "make", "model", "damage", "injury"))) == facts


def test_a_report_without_a_number_is_known_by_its_content():
    def content(day):
        heading = f"REPORT ON ACCIDENT TO BELL 206 HELICOPTER VT-ZZD ON {day}/02/2012"
        return pdf([text(heading), text(*PROSE, "The NTSB filed it as WPR12WA905.", top=600)])

    one = content("01")
    (first,), (renamed,), (other,) = records(one), records(one, "b.pdf"), records(content("09"))
    assert first.id == renamed.id != other.id
    assert first.id.startswith("VT-ZZD-") and not first.aliases
    assert first.title == "Accident to Bell 206 Helicopter VT-ZZD on 01/02/2012"
    assert first.facts["date"] == "2012-02-01"
