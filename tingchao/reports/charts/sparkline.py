"""A curve the size of a word.

This one is plain SVG and not Plotly: a board has dozens, each Plotly figure takes tens of milliseconds to draw, and the
briefing has to show them where no script runs.
"""

from collections.abc import Sequence

from markupsafe import Markup

from tingchao.reports.charts import theme

_BAR = Markup('<rect x="{x}" y="{y:.1f}" width="8" height="{height:.1f}">{title}</rect>')
_SVG = Markup(
    '<svg xmlns="http://www.w3.org/2000/svg" class="sparkline" viewBox="0 0 {length} 100" preserveAspectRatio="none" '
    'width="100%" height="{height}" fill="{colour}" role="img" aria-label="{description}">{bars}</svg>'
)


def sparkline(
    values: Sequence[float],
    description: str,
    *,
    height: int = 24,
    titles: Sequence[str] = (),
    colour: str = theme.ACCENT,
) -> Markup:
    """A bar for each value, as wide as its container. `description` is for screen readers; `titles` show on hover."""
    peak = max(values, default=0)
    bars = []
    for position, value in enumerate(values):
        if value > 0:
            size = max(100 * value / peak, 100 / height)  # at least a pixel
            title = Markup("<title>{}</title>").format(titles[position]) if titles else ""
            bars.append(_BAR.format(x=10 * position + 1, y=100 - size, height=size, title=title))
    return _SVG.format(
        length=10 * max(len(values), 1),
        height=height,
        colour=colour,
        description=description,
        bars=Markup().join(bars),
    )
