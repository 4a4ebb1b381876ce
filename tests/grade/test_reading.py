"""The reading of numbers, dates and times, against values that are written out in several ways."""

from datetime import UTC, datetime, timedelta, timezone

from hypothesis import given
from hypothesis import strategies as st

from scorecard.text import mentions

cents = st.integers(-(10**12), 10**12)
instants = st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)).map(
    lambda at: at.replace(microsecond=0, tzinfo=UTC)
)
zones = st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))


@given(cents, cents, st.sampled_from(["{:.2f}", "{:,.2f}", "**{:,.2f}**", "${:,.2f}", "{:+,.2f} EUR"]))
def test_a_number_is_found_just_where_it_is_equal(one, other, style):
    for stated in (one, -one, other):
        written = style.format(stated / 100).replace("$+", "$")
        assert mentions(f"It came to {written}.", f"{one / 100:.2f}") == (stated == one)


@given(instants, instants, zones)
def test_a_timestamp_is_found_in_any_zone_just_where_it_is_equal(one, other, zone):
    for stated in (one, other):
        assert mentions(f"It starts at {stated.astimezone(zone).isoformat()}.", one.isoformat()) == (stated == one)


@given(st.lists(st.sampled_from([*"0159.,:-+/$%*_`' etzk\n", "may", "pm", "2031", "٣", "²"]), max_size=12).map("".join))
def test_any_term_is_found_in_itself(term):
    assert mentions(term, term) or not term.strip()
