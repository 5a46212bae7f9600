"""Commands that show what is stored."""

from typing import Annotated, Literal

import typer

from tingchao.cli.options import STORAGE, Fields, Output, Since, StoryId, Top, Until, with_settings
from tingchao.core.exports import Export
from tingchao.core.moments import moment
from tingchao.core.settings import Settings

app = typer.Typer()


@app.command()
@with_settings(*STORAGE, "timezone")
def stories(settings: Settings, top: Top = 20, fields: Fields = None) -> None:
    """List the largest stories, with their topics beneath."""
    from tingchao.cli.board import show_stories
    from tingchao.stream.access import open_store

    with open_store(settings) as store:
        show_stories(store, settings, top, fields)


@app.command()
@with_settings(*STORAGE, "timezone")
def story(settings: Settings, story: StoryId) -> None:
    """Show one story: its first post, its peak, and its developments on its curve."""
    from tingchao.cli.story_page import show_story
    from tingchao.storage.read.queries import Reader
    from tingchao.stream.access import open_store

    with open_store(settings) as store:
        show_story(Reader(store), settings.timezone, story)


@app.command()
@with_settings(*STORAGE, "timezone")
def topics(
    settings: Settings,
    topic: Annotated[int | None, typer.Argument(metavar="[ID]", min=0, max=2**63, help="Show this topic.")] = None,
    top: Top = 20,
    fields: Fields = None,
    posts: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="How many posts to show.")] = 8,
) -> None:
    """List the largest topics, or show one in full."""
    from tingchao.cli.board import show_topics
    from tingchao.cli.topic_page import show_topic
    from tingchao.storage.read.queries import Reader
    from tingchao.stream.access import open_store

    with open_store(settings) as store:
        if topic is None:
            show_topics(store, settings, top, fields)
        else:
            show_topic(Reader(store), settings, topic, posts)


@app.command()
@with_settings(*STORAGE, "timezone")
def export(
    settings: Settings,
    what: Annotated[Export, typer.Argument()],
    output: Output = None,
    form: Annotated[Literal["jsonl", "csv", "xlsx", "parquet"] | None, typer.Option("--format")] = None,
    since: Since = None,
    until: Until = None,
    topic: Annotated[int | None, typer.Option(metavar="ID", min=0, max=2**63, help="Only this topic's.")] = None,
    story: Annotated[int | None, typer.Option(metavar="ID", min=1, max=2**63, help="Only this story's.")] = None,
    fields: Fields = None,
) -> None:
    """Write stored results: JSON Lines on stdout, or CSV, xlsx or Parquet."""
    from tingchao.reports.exports import export_rows
    from tingchao.storage.read.queries import Reader, Selection
    from tingchao.stream.access import open_store

    selection = Selection(moment(since, settings), moment(until, settings), topic, story=story, fields=fields)
    with open_store(settings) as store:
        export_rows(Reader(store), what, selection, form, output, settings.timezone)
