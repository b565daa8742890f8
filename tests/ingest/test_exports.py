"""The agencies' shapes, on made-up cases."""

import json
import os
import sys

import pytest

from fusion.ingest.ntsb import report_url

FACTS = {
    "date": "2024-03-04",
    "location": "Elk Creek, ID",
    "country": "United States",
    "registration": "N1",
    "make": "Bell",
    "model": "206B",
    "category": "Helicopter",
    "damage": "Substantial",
    "injury": "Minor",
    "phase": "Go-around",
}
AIRCRAFT = {
    "make": "BELL",
    "model": "206B",
    "registrationNumber": "N1",
    "DamageLevel": "Substantial",
}
GO_AROUND = "Approach-VFR go-around"
LEGACY = {
    "cm_mkey": 190001, "cm_ntsbNum": "WPR24LA900", "cm_eventDate": "2024-03-04T23:00:00Z",
    "cm_city": "Elk Creek", "cm_state": "ID", "cm_country": "USA", "cm_highestInjury": "Minor",
    "cm_probableCause": "Wind.", "analysisNarrative": "Analysis.&#x0D;",
    "factualNarrative": "Facts.",
    "cm_vehicles": [
        {"cm_vehicleNum": 2, "make": "PIPER"},
        {
            "cm_vehicleNum": 1, **AIRCRAFT, "aircraftCategory": "HELI", "operatorName": "Private",
            "cm_events": [
                {"cm_tier1Name": "Landing", "cm_isDefiningEvent": False},
                {"cm_tier1Name": GO_AROUND, "cm_isDefiningEvent": True},
            ],
            "cm_findings": [{"cm_findingText": "Gusts"}],
        },
    ],
}  # fmt: skip
NEW = {
    "MKey": 190001, "NTSBNumber": "WPR24LA900", "EventDateTimeUTC": "2024-03-04 23:00:00",
    "City": "Elk Creek", "StateOrRegion": "ID", "Country": "USA", "HighestInjuryLevel": "Minor",
    "ProbableCause": "Wind.", "AnalysisNarrative": "Analysis.",
    "ConcatenatedFactualNarrative": "Facts.",
    "Vehicles": [{
        "VehicleIds": [{**AIRCRAFT, "AircraftCategory": "Helicopter", "OperatorName": "Private"}],
        "Events": [{"IsDefiningEvent": True, "Tier1Name": GO_AROUND}],
        "Findings": [{"FindingText": "Gusts"}],
    }],
}  # fmt: skip
ENTERPRISE = {
    "mKey": 190001, "ntsbNumber": "WPR24LA900", "eventDate": "2024-03-04", "eventCity": "Elk Creek",
    "eventStateOrRegion": "ID", "eventCountry": "USA", "highestInjuryLevel": "Minor",
    "narratives": [{
        "analysisNarrative": "Analysis.", "concatenatedFactualNarrative": "Facts.",
        "prelimNarrative": None, "probableCause": "Wind.",
    }],
    "aircrafts": [{
        "aircraftMake": "BELL", "aircraftModel": "206B", "aircraftCategory": "Helicopter",
        "aircraftRegistrationNumber": "N1", "aircraftAccidents": [{"damageLevel": "Substantial"}],
        "ownerOperators": [{"ownerCity": "Private"}],
        "events": [{"isDefiningEvent": True, "eventTier1Name": GO_AROUND}],
        "findings": [{"findingDescription": "Gusts"}],
    }],
}  # fmt: skip
EVENT = "20240304190001"
DATABASE = {
    "events": "ev_id,ntsb_no,ev_date,ev_city,ev_state,ev_country,ev_highest_injury\n"
    f"{EVENT},WPR24LA900,03/04/24 00:00:00,Elk Creek,ID,USA,MINR\n",
    "aircraft": "ev_id,Aircraft_Key,regis_no,acft_make,acft_model,acft_category,damage,owner_acft\n"
    f"{EVENT},2,N2,PIPER,J3,AIR,DEST,Private\n{EVENT},1,N1,BELL,206B,HELI,SUBS,Private\n",
    "narratives": "ev_id,Aircraft_Key,narr_accp,narr_accf,narr_cause\n"
    f"{EVENT},1,Facts.,Analysis.,Wind.\n"
    f"{EVENT},2,Facts.,Analysis.,Wind.\n",
    "Findings": f"ev_id,Aircraft_Key,finding_description\n{EVENT},1,Gusts\n",
    "Events_Sequence": "ev_id,Aircraft_Key,Occurrence_Description,Defining_ev\n"
    f"{EVENT},1,Landing Hard landing,0\n{EVENT},1,{GO_AROUND} Loss of lift,1\n",
    "injury": f"ev_id,Aircraft_Key,injury_level,inj_person_count\n{EVENT},1,FATL,0\n",
}


def assert_the_case(report):
    assert (report.id, report.aliases[0], report.url) == (
        "WPR24LA900",
        "190001",
        report_url(190001),
    )
    assert (report.text, report.cause) == ("Analysis.\n\nFacts.\n\nFindings: Gusts", "Wind.")
    assert report.facts == FACTS and report.title == ""


@pytest.mark.parametrize(
    "reply", [[LEGACY], [NEW], {"hasMore": False, "data": [ENTERPRISE]}, ENTERPRISE]
)
def test_the_json_shapes_agree(imported, saved, reply):
    assert_the_case(imported(saved("cases.json", json.dumps(reply))).only)


def test_findings_alone_are_not_a_narrative(imported, saved):
    report = imported(
        saved("c.csv", "NtsbNo,ProbableCause,Findings\nWPR24LA900,Wind.,Gusts\n")
    ).only
    assert (report.text, report.cause) == ("", "Wind.")


def test_other_modes_of_transport_are_left_out(imported, saved):
    found = imported(saved("cases.json", json.dumps([NEW | {"Mode": "Marine"}])))
    assert not found.reports and "not in aviation" in found.problems[0]


def test_database_tables_are_joined(imported, saved, tmp_path):
    for name, content in DATABASE.items():
        saved(f"{name}.csv", content)
    assert_the_case(imported(tmp_path).only)
    assert imported(tmp_path / "narratives.csv").only.aliases == ("190001",)


def test_ids_rounded_by_a_spreadsheet_do_not_join_unrelated_rows(imported, saved):
    found = imported(saved("n.csv", "ev_id,narr_cause\n2.02403E+13,Wind.\n2.02403E+13,Ice.\n"))
    assert not found.reports and "rounded" in found.problems[0]


@pytest.mark.skipif(os.name == "nt", reason="the stand-ins are scripts")
def test_an_access_file_goes_through_mdbtools(imported, saved, tmp_path, monkeypatch):
    database = saved("avall.mdb", json.dumps(DATABASE))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs mdbtools" in imported(database).problems[0]
    stand_ins = {
        "mdb-tables": "print(*json.load(open(sys.argv[-1])), sep='\\n')",
        "mdb-export": "print(json.load(open(sys.argv[-2]))[sys.argv[-1]])",
    }
    for name, code in stand_ins.items():
        saved(name, f"#!{sys.executable}\nimport json, sys\n{code}\n").chmod(0o755)
    assert_the_case(imported(database).only)


def test_carol_lists_of_aircraft_and_country_codes(imported, saved):
    found = imported(
        saved(
            "cases.csv",
            "NtsbNo,Mkey,ReportNo,EventDate,Country,N#,Make,AirCraftCategory,Operator\n"
            'dca24la901,"190,002",AAR1,3/4/2024 9:00,AS,"N1, N2","BOEING, BELL","AIR,HELI",Owner\n'
            'DCA24LA902,190003,AAR1,3/5/2024 9:00,CH,N3,"Smith, Ted Aerostar",AIR,Owner\n',
        )
    )
    assert found["DCA24LA901"].aliases == ("190002",)
    assert found["DCA24LA901"].facts == {
        "date": "2024-03-04",
        "country": "Australia",
        "registration": "N1",
        "make": "Boeing",
        "category": "Airplane",
    }
    assert found["DCA24LA902"].facts["make"] == "Smith, Ted Aerostar"


def test_aviation_data_has_a_row_for_each_aircraft(imported, saved):
    found = imported(
        saved(
            "AviationData.csv",
            "Event.Id,Accident.Number,Injury.Severity,Make,Model,"
            "Total.Serious.Injuries,Report.Status\n"
            "19900101X00001,LAX90FA900B,Non-Fatal,Piper,J3,1,Probable Cause\n"
            "19900101X00002,LAX90FA901,Fatal(2),Beech,35,1,The loss of the left wing.\n"
            "19900101X00001,LAX90FA900A,Non-Fatal,Mooney,,1,Probable Cause\n",
        )
    )
    collision, single = found.reports
    assert (collision.id, collision.cause) == ("LAX90FA900", "")
    assert collision.aliases == ("19900101X00001", "LAX90FA900A", "LAX90FA900B")
    assert collision.facts == {"make": "Mooney", "injury": "Serious"}
    assert (single.facts["injury"], single.cause) == ("Fatal", "The loss of the left wing.")


def test_the_old_xml_is_read_though_it_is_not_well_formed(imported, saved):
    row = (
        '<ROW EventId="20070102X00001" AccidentNumber="SEA07CA900" EventDate="01/02/2007" '
        'Make="Thunder & Colt" ReportStatus="Factual <br />01/25/2007"/>'
    )
    report = imported(saved("a.xml", f"<DATA>\n<ROWS>\n{row}\n</ROWS>\n</DATA>")).only
    assert (report.id, report.facts) == (
        "SEA07CA900",
        {"date": "2007-01-02", "make": "Thunder & Colt"},
    )


ASRS = [
    (" ", "ACN", "600001"),
    ("Time", "Date", "200501"),
    ("Place", "Locale Reference", "TEB.Airport"),
    ("Place", "State Reference", "NJ"),
    ("Aircraft 1", "Make Model Name", "B737 Undifferentiated or Other Model"),
    ("Aircraft 1", "Flight Phase", "Initial Climb; Takeoff / Launch"),
    ("Component", "Manufacturer", "Garmin"),
    ("Aircraft 2", "Make Model Name", "A320"),
    ("Report 1", "Narrative", "One."),
    ("Report 2", "Narrative", "Two."),
    ("Report 1", "Synopsis", "Short."),
]


@pytest.mark.parametrize("form", ["two rows", "one row", "joined"])
def test_asrs(imported, saved, form):
    groups, names, values = zip(*ASRS, strict=True)
    joined = [f"{group}_{name}" for group, name, _ in ASRS]
    top = {"two rows": [groups, names, []], "one row": [names], "joined": [joined]}[form]
    report = imported(saved("asrs.csv", "\n".join(map(",".join, [*top, values])))).only
    assert (report.id, report.text) == ("600001", "Short.\n\nOne.\n\nTwo.")
    assert report.facts == {
        "date": "2005-01",
        "location": "TEB Airport, NJ",
        "country": "United States",
        "make": "Boeing",
        "model": "B737",
        "phase": "Climb",
    }


def test_an_asrs_place_keeps_its_codes(imported, saved):
    table = "ACN,Locale Reference,State Reference,Synopsis\n600002,SMO.VOR,CA,A laser."
    assert imported(saved("asrs.csv", table)).only.facts["location"] == "SMO VOR area, CA"


def test_service_difficulty_reports(imported, saved):
    found = imported(
        saved(
            "SDR-2024.csv",
            "OperatorControlNumber,DifficultyDate,StageOfOperationCode,RegistryNNumber,"
            "AircraftMake,AircraftModel,EngineMake,PartName,PartCondition,Discrepancy\n"
            "XX2024010200001,01/02/2024,CL,100AB,DOUG,DC982,PWA,PUMP,LEAKING,FLUID LOST.\n"
            "XX2024010200002,01/03/2024,IN,,BOEING,737,,,,CRACK FOUND.\n",
        )
    )
    in_flight, in_hangar = found.reports
    assert in_flight.text == "FLUID LOST.\n\nFindings: PUMP; LEAKING"
    assert in_flight.facts == {
        "date": "2024-01-02",
        "registration": "N100AB",
        "make": "Douglas",
        "model": "DC982",
        "phase": "Climb",
    }
    assert "phase" not in in_hangar.facts and not found.problems
