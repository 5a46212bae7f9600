"""Charts as SVG files, through Kaleido and a Chrome that is already installed."""

import logging
from collections.abc import Mapping
from pathlib import Path

from tingchao.reports.charts import Chart, plotly_js_path


def write_svgs(charts: Mapping[Path, Chart]) -> str | None:
    """Never raises, since the rest of a study must not be lost. Gives what to do if they could not be written."""
    try:
        import kaleido
        from kaleido.errors import ChromeNotFoundError
    except ImportError:
        return "SVG figures need kaleido. In Tingchao's folder, run: pip install '.[study]'"
    for name in ("kaleido", "choreographer"):  # they log what they also raise
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    jobs = [
        {"fig": chart.figure, "path": path, "opts": {"format": "svg", "width": chart.width, "height": chart.height}}
        for path, chart in charts.items()
    ]
    try:
        # By default it would fetch MathJax.
        offline = {"mathjax": False, "plotlyjs": plotly_js_path()}
        kaleido.write_fig_from_object_sync(jobs, kopts=offline, cancel_on_error=True)
    except ChromeNotFoundError:
        return "SVG figures need Chrome or Chromium. Install one, or name it in BROWSER_PATH."
    except Exception as error:  # whatever a browser can do wrong
        return f"Chrome could not draw the SVG figures ({type(error).__name__}). Name another in BROWSER_PATH."
    return None
