"""What `learn_many` sends to its worker, and gets back. Rows go as JSON, so no class of the user's need be imported."""

from typing import NamedTuple


class Rows(NamedTuple):
    lines: list[str]
    source: str
    has_header: bool


class Arrivals(NamedTuple):
    topics: list[int | None]  # for each row
    reasons: dict[int, str]  # by the position of each rejected row
