"""Commands that answer an analyst's questions: the briefing, the event report, viewpoints and spread."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tingchao.cli.options import LLM, STORAGE, AsJson, Fields, Output, Since, Until, with_settings
from tingchao.core.moments import moment
from tingchao.core.settings import Settings

if TYPE_CHECKING:
    from tingchao.reports.documents.blocks import Block
    from tingchao.reports.focus import Focus
    from tingchao.storage.read.periods import Period
    from tingchao.storage.store import Store

app = typer.Typer()

Form = Annotated[Literal["md", "html", "docx"] | None, typer.Option("--format")]
OfStory = Annotated[int | None, typer.Option(metavar="ID", min=1, max=2**63, help="Of this story.")]
OfTopic = Annotated[int | None, typer.Option(metavar="ID", min=0, max=2**63, help="Of this topic.")]
OfWatch = Annotated[str | None, typer.Option(metavar="NAME", help="Of this watch's posts.")]
OfWords = Annotated[str | None, typer.Option(metavar="TEXT", help="Of the posts that have all of these words.")]
OfPost = Annotated[str | None, typer.Option(metavar="ID", help="Of this post, with its reposts and comments.")]
_READING = (*STORAGE, "timezone", "model_folder", "user_dict", "stop_words")
_ASKING = tuple(name for name in LLM if name != "llm_budget")


@app.command()
@with_settings(*STORAGE, "language", "timezone")
def brief(
    settings: Settings,
    since: Since = None,
    until: Until = None,
    hours: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="The period, without --since.")] = 24,
    fields: Fields = None,
    output: Output = None,
    form: Form = None,
) -> None:
    """Write the briefing for a period, by default the data's last day."""
    from tingchao.reports.briefing import briefed_period, prepare_briefing
    from tingchao.reports.documents.files import form_for, save
    from tingchao.stream.access import open_store

    form = form_for(output, form)
    with open_store(settings) as store:
        period = briefed_period(store, moment(since, settings), moment(until, settings), hours, settings)
        briefing = prepare_briefing(store, period, settings, fields or ())
    save(briefing.document(), form, output)


@app.command()
@with_settings(*_READING, *_ASKING)
def report(
    settings: Settings,
    story: OfStory = None,
    topic: OfTopic = None,
    watch: OfWatch = None,
    words: OfWords = None,
    post: OfPost = None,
    since: Since = None,
    until: Until = None,
    output: Output = None,
    form: Form = None,
) -> None:
    """Write the event report (舆情专报) as HTML, Word or Markdown."""
    from tingchao.reports.documents.files import form_for, save
    from tingchao.reports.event_report import event_report

    form = form_for(output, form)
    with _asking(settings, since, until, story, topic, watch, words, post) as (store, focus, period):
        document = event_report(store, focus, period, settings)
    save(document, form, output)


@app.command()
@with_settings(*_READING, *_ASKING)
def viewpoints(
    settings: Settings,
    story: OfStory = None,
    topic: OfTopic = None,
    watch: OfWatch = None,
    words: OfWords = None,
    post: OfPost = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """Show the main things that people say, with their shares and quotations."""
    from tingchao.cli.output import print_json
    from tingchao.reports.records import viewpoints_record
    from tingchao.reports.sections import viewpoint_blocks
    from tingchao.reports.viewpoints import viewpoints_of
    from tingchao.reports.voice import Voice

    with _asking(settings, since, until, story, topic, watch, words, post) as (store, focus, period):
        found, say = viewpoints_of(store, focus.scope, period, settings), Voice.of(store, settings)
    if as_json:
        return print_json(viewpoints_record(found), settings.timezone)
    _show(focus, viewpoint_blocks(found, say), settings)


@app.command()
@with_settings(*_READING, "language")
def spread(
    settings: Settings,
    story: OfStory = None,
    topic: OfTopic = None,
    watch: OfWatch = None,
    words: OfWords = None,
    post: OfPost = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """Show who began it, whom the posts cite, and who set off the reposts."""
    from tingchao.cli.output import print_json
    from tingchao.reports.records import spread_record
    from tingchao.reports.sections import origin_blocks, spread_blocks
    from tingchao.reports.spread import spread_of
    from tingchao.reports.voice import Voice

    with _asking(settings, since, until, story, topic, watch, words, post) as (store, focus, period):
        found, say = spread_of(store, focus.scope, period), Voice.of(store, settings)
    if as_json:
        return print_json(spread_record(found), settings.timezone)
    _show(focus, [*origin_blocks(found, say), *spread_blocks(found, say)], settings)


@contextmanager
def _asking(
    settings: Settings, since: str | None, until: str | None, *question: Any
) -> Iterator[tuple["Store", "Focus", "Period"]]:
    from tingchao.reports.focus import Question
    from tingchao.reports.matching import Matcher
    from tingchao.storage.read.periods import Period
    from tingchao.stream.access import open_store

    period = Period.between(moment(since, settings), moment(until, settings))
    with open_store(settings) as store:
        yield store, Question(*question).focus(store, Matcher(store, settings), period), period


def _show(focus: "Focus", blocks: Iterable["Block"], settings: Settings) -> None:
    from rich.markdown import Markdown

    from tingchao.cli.output import console
    from tingchao.reports.documents.blocks import Document
    from tingchao.reports.documents.markdown import as_markdown

    console().print(Markdown(as_markdown(Document(focus.title, list(blocks), settings.language)), hyperlinks=False))
