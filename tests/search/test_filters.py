from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion import FusionError
from fusion.search.candidates import CANDIDATES
from fusion.search.catalogue import Catalogue
from fusion.search.filters import Filter, parse_filters


def verdict(key, wanted, value):
    [condition] = parse_filters({key: wanted})
    return condition.verdict(value)


@pytest.mark.parametrize(
    ("key", "wanted", "value", "passes"),
    [
        ("date", "2010..2015-06", "2015-06-30", True),
        ("date", "2010..2015-06", "2015-07-01", False),
        ("date", "2010..2015-06", "2009-12-31", False),
        ("date", "2010..2015-06", "2015", None),
        ("date", "2015-02-01..2015-02-28", "2015-02", True),
        ("date", "2010..", "2024-03", True),
        ("date", " .. 1999", "2000-01-01", False),
        ("date", "March 2024", "2024-03-11", True),
        ("date", date(2024, 3, 11), "2024-03-11", True),
        ("Category ", "heli", "Helicopter", True),
        ("category", ["Glider", "Balloon"], "Balloon", True),
        ("category", "Glider", "", None),
        ("make", "CESSNA AIRCRAFT CO", "Cessna", True),
        ("model", "172", "172N", True),
        ("model", "737", "737-800", True),
        ("model", "pa28", "PA-28-140", True),
        ("model", "PA-2", "PA-28", False),
        ("location", "ak", "Bethel, AK", True),
        ("location", "ak", "Akron, OH", False),
        ("registration", "vteue", "VT-EUE", True),
    ],
)
def test_a_fact_passes_fails_or_cannot_be_told(key, wanted, value, passes):
    assert verdict(key, wanted, value) is passes


days = st.dates(date(1950, 1, 1), date(2030, 1, 1))
rough_days = st.builds(lambda day, length: str(day)[:length], days, st.sampled_from([4, 7, 10]))


@given(st.lists(st.lists(rough_days, min_size=2, max_size=2), min_size=1), st.lists(rough_days))
def test_dates_judged_together_fare_as_they_do_alone(ranges, dates):
    condition = Filter("date", tuple("..".join(sorted(ends)) for ends in ranges))
    dates += ["", *(end for ends in ranges for end in ends)]
    passed, unknown = Catalogue.of({n: {"date": d} for n, d in enumerate(dates)}).passing(
        [condition]
    )
    alone = list(map(condition.verdict, dates))
    assert (passed.tolist(), unknown) == (list(map(bool, alone)), alone.count(None))


@given(days, st.integers(0, 400), st.integers(-30, 430))
def test_a_range_holds_its_ends_and_the_days_between(first, length, offset):
    wanted = f"{first}..{first + timedelta(length)}"
    assert verdict("date", wanted, str(first + timedelta(offset))) is (0 <= offset <= length)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"colour": "red"}, "not a fact: choose from"),
        ({"category": "Submarine"}, "choose from Airplane"),
        ({"date": "2015..2010"}, "ends before it starts"),
        ({"date": "01/02/2024"}, "ambiguous"),
        ({"date": ".."}, "needs a known date"),
    ],
)
def test_a_filter_that_makes_no_sense_is_refused(where, message):
    with pytest.raises(FusionError, match=message):
        parse_filters(where)


def test_filters_apply_before_any_cut(library, jsonl):
    crowd = [
        {"id": f"A{n}", "text": "wire strike", "facts": {"category": "Airplane"}}
        for n in range(2 * CANDIDATES)
    ]
    robinson = {"id": "H", "text": "hard landing", "facts": {"make": "Robinson", "model": "R44"}}
    library.add(jsonl(*crowd, robinson))
    for query in ({"text": "wire strike"}, {"like": "A0"}):
        answer = library.search(**query, where={"category": "Helicopter"}, top=1)
        assert [match.id for match in answer.results] == ["H"]


@pytest.fixture
def ditches(library, jsonl):
    facts = {
        "in": {"date": "2012-05-01", "injury": "Fatal"},
        "undated": {"injury": "Fatal"},
        "astride": {"date": "2015", "injury": "Fatal"},
        "undated and minor": {"injury": "Minor"},
        "late": {"date": "2020-01-01"},
    }
    library.add(jsonl(*({"id": id_, "text": f"ditch {id_}", "facts": facts[id_]} for id_ in facts)))
    return library


def test_only_reports_that_might_have_passed_count_as_unknown(ditches):
    answer = ditches.search(text="ditch", where={"date": "2010..2015-06", "injury": "fatal"})
    assert ([match.id for match in answer.results], answer.left_out_unknown) == (["in"], 2)


def test_a_filter_that_nothing_passes_gives_an_empty_answer(ditches):
    answer = ditches.search(text="ditch", where={"injury": "Serious"})
    assert (answer.results, answer.close_match, answer.left_out_unknown) == ((), False, 1)


def test_browsing_pages_through_words_and_filters_newest_first(ditches):
    page = ditches.browse("ditch", {"injury": "Fatal"}, start=1, count=5)
    assert ([report.id for report in page.reports], page.total) == (["undated", "in"], 3)
    assert ditches.browse("ditch undated").total == 2
    assert ditches.values("injury") == ["Fatal", "Minor"]
