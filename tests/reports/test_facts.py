from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.reports import FusionError
from fusion.reports.dates import AmbiguousDateError, DateOrder, order_shown, read_date
from fusion.reports.facts import FACT_KEYS, choices, normalise_fact
from fusion.reports.vocabulary import fold, load


@pytest.mark.parametrize(
    ("key", "written", "canonical"),
    [
        ("category", "AIR", "Airplane"),
        ("category", "gyrocraft", "Gyroplane"),
        ("category", "Weight-Shift", "Weight-shift"),
        ("damage", "SUBS", "Substantial"),
        ("damage", "NONE", "None"),
        ("injury", "Fatal(2)", "Fatal"),
        ("injury", "Non-Fatal", ""),
        ("phase", "GO-AROUND", "Go-around"),
        ("phase", "Landing-flare/touchdown", "Landing"),
        ("phase", "Approach-VFR go-around", "Go-around"),
        ("weather", "Visual (VMC)", "VMC"),
        ("weather", "UNK", ""),
        ("make", "CESSNA", "Cessna"),
        ("make", "Cessna Aircraft Co", "Cessna"),
        ("make", "ROBINSON HELICOPTER CO", "Robinson"),
        ("make", "AIRBUS HELICOPTERS INC", "Airbus Helicopters"),
        ("make", "Ercoupe (Eng & Research Corp.)", "Ercoupe"),
        ("make", "BELL JOHN", "Bell John"),
        ("make", "MCNEIL AIRCRAFT, INC.", "McNeil Aircraft"),
        ("model", "pa-28", "PA-28"),
        ("model", "Twin Otter", "Twin Otter"),
        ("registration", " n123ab ", "N123AB"),
        ("registration", "NONE", ""),
        ("country", "usa", "United States"),
        ("country", "Antigua And Barbuda", "Antigua and Barbuda"),
        ("location", "ELK CREEK,  id", "Elk Creek, ID"),
        ("date", "N/A", ""),
    ],
)
def test_one_spelling(key, written, canonical):
    assert normalise_fact(key, written) == canonical


def test_refusals_say_what_is_possible():
    with pytest.raises(FusionError, match="Destroyed, Substantial, Minor, None"):
        normalise_fact("damage", "dented")
    with pytest.raises(FusionError, match="choose from date, location"):
        normalise_fact("colour", "red")


def test_no_spelling_stands_for_two_values():
    for table in (*load("facts")["closed"].values(), load("makes")["makes"]):
        owners = [{fold(word) for word in (name, *others)} for name, others in table.items()]
        assert sum(map(len, owners)) == len(set().union(*owners))


def test_canonical_values_are_their_own_spelling():
    known = [(key, value) for key in FACT_KEYS for value in choices(key)]
    for key, value in [*known, *(("make", name) for name in load("makes")["makes"])]:
        assert normalise_fact(key, value.upper()) == value


WORDS = st.sampled_from(
    ["INC", "co.", "BELL", "n/a", "aircraft", ",", "of", "MCA", "é", "none", "7"]
)


@given(st.sampled_from(FACT_KEYS), st.text(max_size=20) | st.lists(WORDS, max_size=4).map(" ".join))
def test_normalising_twice_changes_nothing(key, text):
    try:
        once = normalise_fact(key, text)
    except FusionError:
        return
    assert normalise_fact(key, once) == once


@given(
    st.dates(date(1903, 12, 17), date(2099, 12, 31)),
    st.sampled_from(
        ["%Y-%m-%dT23:30:00Z", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d %b %Y", "%A, %B %d, %Y, 15:13"]
    ),
)
def test_every_unambiguous_spelling_gives_the_day(day, form):
    assert read_date(day.strftime(form)) == day.isoformat()


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("2015", "2015"),
        ("200501", "2005-01"),
        ("Sept. 2015", "2015-09"),
        ("3rd of May 1999", "1999-05-03"),
        ("26-Jul-85", "1985-07-26"),
        ("12/31/07 18:00", "2007-12-31"),
    ],
)
def test_dates_keep_their_precision(text, iso):
    assert read_date(text) == iso


def test_an_ambiguous_date_needs_an_order():
    with pytest.raises(AmbiguousDateError, match="2024-02-01 or 2024-01-02"):
        read_date("01/02/2024")
    assert read_date("01/02/2024", order_shown("25/02/2024")) == "2024-02-01"
    assert read_date("01/02/2024", DateOrder.MONTH_FIRST) == "2024-01-02"


@pytest.mark.parametrize("text", ["2023-02-30", "13/13/2020", "Jul-15", "soon", "0001", "2020-00"])
def test_impossible_dates_are_refused(text):
    with pytest.raises(FusionError, match="not a date"):
        read_date(text)
