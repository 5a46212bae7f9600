"""A pattern that is looked for only at its openers must not be able to begin with anything else."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tingchao.ingest import cleaning
from tingchao.text import promotion, reposts
from tingchao.text.patterns import RarePattern

PATTERNS = {
    name: value
    for module in (cleaning, promotion, reposts)
    for name, value in vars(module).items()
    if isinstance(value, RarePattern) and name != "_PLATFORM_TEXT"  # whose openers are a part of its rules
}


@pytest.mark.parametrize("name", PATTERNS)
@settings(max_examples=150, derandomize=True, deadline=None)
@given(data=st.data())
def test_finds_what_the_plain_pattern_finds(name, data):
    rare = PATTERNS[name]
    text = f"今天 {data.draw(st.from_regex(rare.pattern, fullmatch=True))} 下雨"
    assert rare.findall(text) == re.findall(rare.pattern, text) != []
    assert rare.sub("", text) == re.sub(rare.pattern, "", text)
