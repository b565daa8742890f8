import errno

import pytest

from fusion.reports.wording import cause_of, counted


def test_only_one_is_singular():
    assert [counted(n, "report") for n in (0, 1, 1200)] == [
        "0 reports",
        "1 report",
        "1,200 reports",
    ]


@pytest.mark.parametrize("wrap", [lambda error: error, RuntimeError])
def test_a_cause_has_no_error_number(wrap):
    assert cause_of(wrap(OSError(errno.ECONNREFUSED, "Refused"))) == "Refused"
