import weakref

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fusion.reports import Report
from fusion.search.catalogue import Catalogue
from fusion.search.filters import Filter

VALUES = st.text("aAé1 -,_2", max_size=5)


@given(
    st.sampled_from(["make", "model", "location"]),
    st.lists(VALUES, max_size=12),
    st.lists(VALUES.filter(str.strip), min_size=1, max_size=2),
)
def test_skipping_hopeless_values_changes_no_verdict(key, values, wanted):
    condition = Filter(key, tuple(wanted))
    verdicts = [condition.verdict(value) for value in values]
    passed, unknown = Catalogue.of(dict(enumerate({key: v} for v in values))).passing([condition])
    assert passed.tolist() == [verdict is True for verdict in verdicts]
    assert unknown == verdicts.count(None)


def test_following_a_library_gives_what_reading_it_anew_would(library):
    reports = library.store.reports
    first = [reports.insert(Report(make, facts={"make": make})) for make in ("Bell", "Piper")]
    before = Catalogue.of({}).following(reports)
    reports.delete(first[0])
    added = reports.insert(Report("new", facts={"make": "Cessna"}))
    after = before.following(reports)
    assert after.numbers.tolist() == [first[1], added]
    assert after.column("make", np.arange(2)) == after.values("make") == ["Piper", "Cessna"]
    assert before.values("make") == ["Bell", "Piper"]
    assert before.passing([Filter("make", ("Cessna",))])[0].tolist() == [False, False]


def test_an_outdated_catalogue_does_not_wait_for_the_garbage_collector():
    catalogue = Catalogue.of({1: {"make": "Bell"}})
    catalogue.passing([Filter("make", ("Bell",))])
    outdated = weakref.ref(catalogue)
    del catalogue
    assert outdated() is None
