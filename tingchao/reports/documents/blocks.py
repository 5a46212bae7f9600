"""What a report is made of. Every string is plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tingchao.core.settings import Language
from tingchao.reports.charts import theme


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2] = 1


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Literal["plain", "quiet", "strong", "trouble"] = "plain"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Quote:
    """The words of a stored post."""

    role: str  # why it is quoted; may be empty
    byline: str
    text: str  # empty where a heading has just quoted it
    link: str | None


@dataclass(frozen=True)
class Curve:
    """A sparkline, on a line of its own or in a cell."""

    values: Sequence[int]
    caption: str


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str | Curve]]
    layout: str  # a letter for each column: `w` is wide text, `l` short text, and `r` a number


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[int]
    colour: str = theme.ACCENT


@dataclass(frozen=True)
class Columns:
    """Series stacked over time."""

    title: str
    labels: Sequence[str]  # of each step
    stacks: Sequence[Series]
    line: Series | None = None  # to compare with
    marks: Mapping[int, str] = field(default_factory=dict)  # above some steps

    @property
    def totals(self) -> list[int]:
        return [sum(step) for step in zip(*(series.values for series in self.stacks), strict=True)]

    @property
    def series(self) -> list[Series]:
        return [*self.stacks, *([self.line] if self.line else [])]


@dataclass(frozen=True)
class Bar:
    name: str
    value: int
    text: str  # beside it
    colour: str = theme.ACCENT


@dataclass(frozen=True)
class Bars:
    title: str
    bars: Sequence[Bar]


Block = Heading | Paragraph | Bullets | Quote | Curve | Table | Columns | Bars


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]
    language: Language
