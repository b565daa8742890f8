"""Real exports, checked against a separate and plainer reading of each file."""

import csv
import json
import re

import pytest
from pyarrow import parquet

CODES = {
    "AIR": "Airplane", "HELI": "Helicopter", "GLI": "Glider", "BALL": "Balloon",
    "SUBS": "Substantial", "DEST": "Destroyed", "MINR": "Minor", "FATL": "Fatal", "SERS": "Serious",
    "NONE": "None", "WSFT": "Weight-shift", "ULTR": "Ultralight", "Gyrocraft": "Gyroplane",
    "GYRO": "Gyroplane", "UNK": "", "Unknown": "", "UNKNOWN": "",
}  # fmt: skip


@pytest.fixture
def exports(real_data):
    return real_data / "aviation" / "exports"


def rows(path, skip=0):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file.readlines()[skip:]))


def assert_agree(found, expected):
    """`expected` gives each id's facts as the file spells them."""
    assert sorted(report.id for report in found.reports) == sorted(expected)
    for report in found.reports:
        wanted = {k: CODES.get(v, v or "").lower() for k, v in expected[report.id].items()}
        assert {key: report.facts.get(key, "").lower() for key in wanted} == wanted, report.id


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("carol_summary_2023.csv", 1284),
        ("ntsb_query_2025_2026.csv", 2036),
        ("ntsb_query_saved_by_excel.csv", 53),
    ],
)
def test_carol_csv(imported, exports, name, count):
    found = imported(exports / name)
    expected = {
        row["NtsbNo"]: {
            "date": row["EventDate"][:10],
            "category": row["AirCraftCategory"].split(",")[0],
            "damage": row["AirCraftDamage"].split(",")[0],
            **({"injury": row["HighestInjuryLevel"]} if row["HighestInjuryLevel"] else {}),
        }
        for row in rows(exports / name)
    }
    assert_agree(found, expected)
    assert (len(found.reports), found.problems) == (count, [])
    assert "UNITED AIRLINES INC" not in repr(found.reports)


def test_carol_json(imported, exports):
    path = exports / "carol_legacy_2025_04.json"
    cases = json.loads(path.read_bytes())
    found = imported(path)
    expected = {}
    for case in cases:
        vehicle = min(case["cm_vehicles"], key=lambda one: one["cm_vehicleNum"])
        expected[case["cm_ntsbNum"]] = {
            "date": case["cm_eventDate"][:10],
            "category": vehicle.get("aircraftCategory"),
            "damage": vehicle.get("DamageLevel"),
            "weather": case.get("accidentSiteCondition"),
        }
        assert bool(found[case["cm_ntsbNum"]].cause) == bool(case.get("cm_probableCause"))
    assert_agree(found, expected)
    assert (len(cases), found.problems) == (107, [])
    assert "&#x" not in repr(found.reports) and "removed)" not in repr(found.reports)


def aviation_data(records, columns):
    """Each event's first aircraft, whose number has no letter or ends in A."""
    ordered = sorted(records, key=lambda row: row["Accident.Number"], reverse=True)
    return {
        re.sub(r"(?<=\d)[A-C]$", "", row["Accident.Number"].strip()): {
            key: row[column] for key, column in columns.items()
        }
        for row in ordered
    }


def test_kaggle_csv_cut_off_in_its_last_row(imported, exports):
    path = exports / "AviationData_cut_short.csv"
    found = imported(path)
    columns = {"date": "Event.Date", "damage": "Aircraft.damage", "category": "Aircraft.Category"}
    assert_agree(found, aviation_data(rows(path), columns))
    assert len(found.reports) == len({row["Event.Id"] for row in rows(path)}) == 4362
    assert ["line 4415" in problem for problem in found.problems] == [True]


def test_parquet_archive(imported, real_data):
    path = real_data / "aviation" / "ntsb_1982_2015.parquet"
    found = imported(path)
    columns = {"date": "Event.Date", "damage": "Aircraft.Damage", "phase": "Broad.Phase.of.Flight"}
    records = parquet.read_table(path, columns=["Accident.Number", *columns.values()]).to_pylist()
    assert_agree(found, aviation_data(records, columns))
    assert (len(found.reports), found.problems) == (70_597, [])
    assert sum(bool(report.url) for report in found.reports) == 11_899
    assert all(report.text for report in found.reports)


def test_old_xml(imported, exports):
    path = exports / "ntsb_legacy.xml"
    pattern = (
        r'AccidentNumber="(\w{10})\w?" EventDate="(\d\d)/(\d\d)/(\d+)".*?AircraftDamage="(\w*)"'
    )
    expected = {
        number: {"date": f"{year}-{month}-{day}", "damage": damage}
        for number, month, day, year, damage in re.findall(pattern, path.read_text("utf-8"))
    }
    found = imported(path)
    assert_agree(found, expected)
    assert (len(expected), found.problems) == (52, [])


def test_database_tables(imported, exports):
    folder = exports / "avall_tables"
    aircraft = {r["ev_id"]: r for r in rows(folder / "aircraft.csv") if r["aircraft_key"] == "1"}
    expected = {
        row["ntsb_no"]: {
            "date": row["ev_date"],
            "injury": row["ev_highest_injury"],
            "damage": aircraft[row["ev_id"]]["damage"],
            "category": aircraft[row["ev_id"]]["acft_category"],
        }
        for row in rows(folder / "events.csv")
    }
    found = imported(folder)
    assert_agree(found, expected)
    told = {r["ev_id"] for r in rows(folder / "narratives.csv") if r["narr_accp"] or r["narr_accf"]}
    assert sum(bool(report.text) for report in found.reports) == len(told)
    assert (len(expected), found.problems) == (253, [])
    assert "(removed)" not in repr(found.reports)


def test_asrs(imported, exports):
    path = exports / "asrs_2005_h1.csv"
    records = {row["ACN"]: row for row in rows(path, skip=1) if row["ACN"].strip()}
    found = imported(path)
    assert_agree(
        found, {n: {"date": f"{r['Date'][:4]}-{r['Date'][4:]}"} for n, r in records.items()}
    )
    assert all(r.text.startswith(records[r.id]["Synopsis"].strip()) for r in found.reports)
    assert (len(records), found.problems) == (1597, [])


def test_texts_of_which_two_share_an_id(imported, exports):
    path = exports / "faa_sdr_texts.csv"
    found = imported(path)
    assert sorted(r.text for r in found.reports) == sorted(r["Text"].strip() for r in rows(path))
    assert len({report.id for report in found.reports}) == 34
