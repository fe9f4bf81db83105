"""Printing lists as CSV."""

from hypothesis import given
from hypothesis import strategies as st

from facetagd.cli.table import csv_cell


@given(st.text("=+-@\t\r a1,\"'"))
def test_no_cell_is_a_formula_and_numbers_stay_numbers(text):
    for cell in (csv_cell(text), csv_cell([text])):
        assert cell in (text, f"'{text}") and not cell.lstrip().startswith(tuple("=+-@"))
    assert csv_cell(-1.0) == -1
