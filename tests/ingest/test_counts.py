from hypothesis import given
from hypothesis import strategies as st

from tingchao.ingest.counts import parse_count


@given(st.integers(0, 10**9), st.sampled_from(["{}", "{:,}", " {} ", "{}.0", "转发 {}", "赞[{}]", "{}+"]))
def test_every_spelling_gives_the_number(number, spelling):
    assert parse_count(spelling.format(number)) == number


@given(st.integers(1, 9999), st.sampled_from(["万", "w", "W", "万+", " 万"]))
def test_tens_of_thousands(tenths, unit):
    assert parse_count(f"{tenths / 10}{unit}") == tenths * 1000


@given(st.text("0123456789.,万亿e+- 赞[]²", max_size=30))
def test_anything_else_is_a_storable_count_or_unknown(text):
    count = parse_count(text)
    assert count is None or 0 <= count < 2**32
