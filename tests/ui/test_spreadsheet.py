import csv
from io import StringIO

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fusion.reports import Report
from fusion.search.answer import Answer, Match
from fusion.ui.spreadsheet import to_csv


def rows(text, delimiter=","):
    match = Match(Report("A", cause=text), text, text, -1.5, {"model": text}, text, (), {})
    content = to_csv(Answer((match,), True)).decode("utf-8-sig")
    return list(csv.reader(StringIO(content, newline=""), delimiter=delimiter))


@given(st.text(" \t\r\n=+-@,;\"'aé", max_size=8))
def test_no_cell_is_a_formula_and_none_loses_its_text(text):
    row = dict(zip(*rows(text), strict=True))
    assert row["score"] == "-1.5"
    for column in ("id", "title", "model", "cause", "url"):
        assert row[column].replace("'", "") == text.replace("'", "")
        assert row[column] == text or set(text) & set("=+-@")
        assert not row[column].lstrip().startswith(tuple("=+-@"))


@pytest.mark.parametrize("delimiter", ";\t")
@given(st.text('\t\r\n=+-@;"a', max_size=8))
@example('a;=1;"=2\t=3\n=4')
def test_nor_is_any_for_a_spreadsheet_that_expects_another_separator(delimiter, text):
    cells = [cell for row in rows(text, delimiter) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
