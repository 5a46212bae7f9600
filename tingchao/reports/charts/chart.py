"""What charts take and give."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, TypedDict
from zoneinfo import ZoneInfo

from tingchao.core.settings import Language
from tingchao.core.wording import wording
from tingchao.errors import InputError
from tingchao.reports.charts import theme

LEAST_WIDTH = 240

Part = dict[str, Any]  # a trace, an annotation, an axis or a row


class Figure(TypedDict):
    data: list[Part]
    layout: Part


@dataclass(frozen=True)
class Canvas:
    """Labels are laid out for `width` pixels. A figure may be drawn wider than that, but not narrower."""

    width: int = 900
    language: Language = "zh"
    zone: tzinfo = field(default_factory=lambda: ZoneInfo("Asia/Shanghai"))
    year: int | None = None  # the present one; an axis of hours that begins in another names its year

    def __post_init__(self) -> None:
        if self.width < LEAST_WIDTH:
            raise InputError(f"A chart needs a width of at least {LEAST_WIDTH} pixels, not {self.width}.")

    @property
    def is_narrow(self) -> bool:
        return self.width < 560

    def say(self, key: str, **values: object) -> str:
        return wording("tingchao.reports.charts", self.language)[key].format(**values)


@dataclass(frozen=True)
class Chart:
    """The figure sets its height and fills the width it is given. An export should give it `width`."""

    figure: Figure
    rows: list[Part]
    width: int

    @property
    def height(self) -> int:
        return int(self.figure["layout"]["height"])


@dataclass(frozen=True)
class Topic:
    id: int
    label: str
    posts: float
    keywords: Mapping[str, float] = field(default_factory=dict)  # with their weights
    story: int | None = None  # the same for related topics


def largest(topics: Sequence[Topic], most: int) -> list[int]:
    """Their positions, largest first."""
    return sorted(range(len(topics)), key=lambda position: -topics[position].posts)[:most]


def story_colours(topics: Sequence[Topic]) -> dict[int, str]:
    """By the stories' ranks, the same in every chart. The smaller ones share a grey, so that no colour means two."""
    sizes = defaultdict[int, float](float)
    for topic in topics:
        sizes[topic.id if topic.story is None else topic.story] += topic.posts
    ranked = sorted(sizes, key=lambda story: (-sizes[story], story))
    return dict.fromkeys(ranked, theme.OTHERS) | dict(zip(ranked, theme.COLOURS, strict=False))


def heaviest(weights: Mapping[str, float], most: int) -> list[tuple[str, float]]:
    """Heaviest first, without the weightless, and as Python's own numbers."""
    ranked = sorted((pair for pair in weights.items() if pair[1] > 0), key=lambda pair: -pair[1])
    return [(name, plain(weight)) for name, weight in ranked[:most]]


def plain(value: float) -> float:
    """JSON does not take NumPy's numbers, and needs no more digits than these."""
    return int(value) if float(value).is_integer() else float(f"{value:.6g}")
