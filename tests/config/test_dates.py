"""Dates as people type them."""

from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from facetagd.config.values import period


@given(st.dates(date(1000, 1, 1)))
def test_a_day_lies_in_its_month_and_its_year_however_it_is_spelled(day):
    for spelling in ("%Y-%m-%d", "%Y/%m/%d", "%Y:%m:%d", " %d %B %Y ", "%b %d, %Y", "%Y%m%d"):
        assert period(f"{day:{spelling}}") == (day, day)
    first, last = period(f"{day.year}-{day.month}")
    assert first == day.replace(day=1) and day <= last and last.month == day.month
    assert period(f"{day:%B %Y}") == (first, last)
    assert period(str(day.year)) == (date(day.year, 1, 1), date(day.year, 12, 31))


@given(st.text("0123456789-/.: a²٣", max_size=12))
def test_any_other_date_is_a_period_or_is_refused_with_an_example(text):
    try:
        first, last = period(text)
    except ValueError as error:
        assert "like 2014-05-02" in str(error)
    else:
        assert first <= last
