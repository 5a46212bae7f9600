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
    from tingchao.cli.run import track
    from tingchao.ingest.files import read_files
    from tingchao.ingest.records import Hints

    track(read_files(files, Hints.of(settings), note), settings, top, notify=notify)


@app.command()
@with_settings("timezone", *READING)
def preview(settings: Settings, files: Files) -> None:
    """Print the files' posts as they are understood, storing nothing."""
    from tingchao.cli.preview import show_posts

    show_posts(files, settings)


@app.command()
@with_settings(*MODEL, "method")
def demo(
    settings: Settings,
    data: Annotated[Path, typer.Option(metavar="DIR", help="The data directory.")] = Path("tingchao-demo"),
) -> None:
    """Track a bundled stream of invented posts."""
    from tingchao.cli.output import note
    from tingchao.cli.run import track
    from tingchao.demo.stream import invented_records
    from tingchao.ingest.records import PostMaker

    note("Every post, name and event in this demo is invented.")
    apart = {"data": data, "clickhouse": None, "retention_days": None}  # from whatever real data is set up
    track(map(PostMaker().make, invented_records()), settings.model_copy(update=apart), top=20)
