"""Commands and their options."""

import sys
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from tingchao.config import load_settings
from tingchao.errors import TingchaoError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


class Export(StrEnum):
    posts = "posts"
    assignments = "assignments"
    topics = "topics"
    prevalence = "prevalence"
    keywords = "keywords"
    lineage = "lineage"
    alerts = "alerts"
    rejects = "rejects"


Data = Annotated[Path | None, typer.Option(metavar="DIR", help="The data directory. [default: tingchao-data]")]
Timezone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="Show times in it, like UTC or Europe/Paris. [default: Asia/Shanghai]"),
]
Encoder = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="static, acge, none, or any sentence-transformers model. [default: static]"),
]
ModelFolder = Annotated[Path | None, typer.Option(metavar="DIR", help="A local copy of the encoder's model.")]
Method = Annotated[str | None, typer.Option(metavar="NAME", help="fused or glmtopic. [default: fused]")]
Top = Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="How many topics to list.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("tingchao"))
        raise typer.Exit


@app.callback()
def overview(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Tingchao (听潮) tracks topics in a stream of Weibo posts. Try: tingchao demo"""


@app.command()
def run(
    files: Annotated[list[str], typer.Argument(help="JSON Lines or CSV, or gzipped; - is stdin.")],
    data: Data = None,
    encoder: Encoder = None,
    model_folder: ModelFolder = None,
    dimensions: Annotated[int | None, typer.Option(metavar="N", help="Cut a Matryoshka model's vectors.")] = None,
    method: Method = None,
    min_authors: Annotated[int | None, typer.Option(metavar="N", help="Authors to be a topic. [default: 5]")] = None,
    user_dict: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own words, one a line.")] = None,
    stop_words: Annotated[Path | None, typer.Option(metavar="FILE", help="Words that are never keywords.")] = None,
    timezone: Timezone = None,
    top: Top = 20,
) -> None:
    """Track the files' posts and show the top topics.

    Run again with newer files, it continues the same topics. No post is counted twice.
    """
    settings = load_settings(
        data=data,
        encoder=encoder,
        model_folder=model_folder,
        dimensions=dimensions,
        method=method,
        min_authors=min_authors,
        user_dict=user_dict,
        stop_words=stop_words,
        timezone=timezone,
    )
    from tingchao.cli.run import track
    from tingchao.ingest.files import read_file

    track((record for name in files for record in read_file(name)), settings, top)


@app.command()
def topics(
    topic: Annotated[int | None, typer.Argument(metavar="[ID]", min=0, max=2**63, help="Show this topic.")] = None,
    data: Data = None,
    timezone: Timezone = None,
    top: Top = 20,
    posts: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="How many posts to show.")] = 8,
) -> None:
    """List the largest topics, or show one in full."""
    settings = load_settings(data=data, timezone=timezone)
    from tingchao.cli.board import show_board
    from tingchao.cli.topic_page import show_topic
    from tingchao.storage.database import open_database
    from tingchao.storage.queries import Reader

    with open_database(settings.data) as client:
        if topic is None:
            show_board(Reader(client), settings, top)
        else:
            show_topic(Reader(client), settings, topic, posts)


@app.command()
def export(what: Annotated[Export, typer.Argument()], data: Data = None, timezone: Timezone = None) -> None:
    """Write stored results to stdout as JSON Lines."""
    settings = load_settings(data=data, timezone=timezone)
    from tingchao.cli.output import print_json
    from tingchao.storage.database import open_database
    from tingchao.storage.queries import Reader

    with open_database(settings.data) as client:
        for row in Reader(client).export(what):
            print_json(row, settings.timezone)


@app.command()
def preview(
    file: Annotated[str, typer.Argument(metavar="FILE", help="- is stdin.")], timezone: Timezone = None
) -> None:
    """Print a file's posts as they are understood, storing nothing."""
    settings = load_settings(timezone=timezone)
    from tingchao.cli.preview import show_posts

    show_posts(file, settings.timezone)


@app.command()
def demo(
    data: Annotated[Path, typer.Option(metavar="DIR", help="The data directory.")] = Path("tingchao-demo"),
    encoder: Encoder = None,
    model_folder: ModelFolder = None,
    method: Method = None,
) -> None:
    """Track a bundled stream of invented posts."""
    settings = load_settings(data=data, encoder=encoder, model_folder=model_folder, method=method)
    from tingchao.cli.output import note
    from tingchao.cli.run import track
    from tingchao.demo.stream import invented_records
    from tingchao.ingest.records import PostMaker

    note("Every post, name and event in this demo is invented.")
    track(map(PostMaker().make, invented_records()), settings, top=20)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="tingchao")
    except TingchaoError as error:
        from tingchao.cli.output import note

        note(f"Error: {error}")
        sys.exit(error.exit_code)
