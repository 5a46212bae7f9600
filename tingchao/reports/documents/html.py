"""A document as one page that runs no script and loads nothing, so it prints and can be mailed."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from tingchao.core.settings import Language
from tingchao.reports import charts
from tingchao.reports.documents import blocks
from tingchao.reports.wording import words
from tingchao.text.display import printable

BLOCKS_CSS = Path(__file__).with_name("templates") / "blocks.css"
POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def as_html(document: blocks.Document) -> str:
    content = as_fragment(document.blocks, document.language)
    return _templates().get_template("page.html").render(document=document, content=content, policy=POLICY)


def as_fragment(parts: Sequence[blocks.Block], language: Language) -> Markup:
    """For a page that has blocks.css."""
    return Markup(_templates().get_template("blocks.html").render(blocks=parts, say=words(language)))


def axis_top(highest: int) -> int:
    """A round number with a whole half.

    >>> [axis_top(highest) for highest in (0, 3, 41, 950)]
    [2, 4, 60, 1000]
    """
    unit = 10 ** int(math.log10(max(highest, 1)))
    return next(
        top for step in (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10) if (top := int(step * unit)) >= highest and not top % 2
    )


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "number": "{:,}".format}
    environment.globals |= {"sparkline": charts.sparkline, "axis_top": axis_top}
    return environment
