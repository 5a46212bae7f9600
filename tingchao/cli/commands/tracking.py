"""Commands that read files."""

from pathlib import Path
from typing import Annotated

import typer

from tingchao.cli.options import LLM, MODEL, READING, STORAGE, TRACKING, Files, Top, with_settings
from tingchao.core.settings import Settings

app = typer.Typer()


@app.command()
@with_settings(*STORAGE, *TRACKING, "timezone", *READING, *LLM)
def run(
    settings: Settings,
    files: Files,
    top: Top = 20,
    notify: Annotated[bool, typer.Option("--notify", help="Push the recent alerts that were not yet sent.")] = False,
) -> None:
    """Track the files' posts and show the largest stories.

    Run again with newer files, it continues the same topics. No post is counted twice.
    """
    from tingchao.cli.output import note
    from tingchao.cli.reading import read_aside
    from tingchao.ingest.records import Hints

    records = read_aside(files, Hints.of(settings), note)
    from tingchao.cli.run import track  # only now, so that reading has begun

    track(records, settings, top, notify=notify)


@app.command()
@with_settings("timezone", *READING)
def preview(settings: Settings, files: Files) -> None:
    """Print the files' posts as they are understood, storing nothing."""
    from tingchao.cli.preview import show_posts

    show_posts(files, settings)


@app.command()
@with_settings(*MODEL, "method", "port", "language")
def demo(
    settings: Settings,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The data directory. [default: tingchao-demo; none with --live]")
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Play it on the dashboard, as if it were happening.")] = False,
    speed: Annotated[float, typer.Option(min=0.001, metavar="N", help="With --live: N times real time.")] = 1200,
) -> None:
    """Track a bundled stream of invented posts."""
    from tingchao.cli.demo import play, run_demo

    if live:
        play(settings, data, speed)
    run_demo(settings, data or Path("tingchao-demo"))
