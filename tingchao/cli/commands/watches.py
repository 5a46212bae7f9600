"""`watch`: add, try, list and remove."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from tingchao.cli.options import MODEL, STORAGE, Since, Top, Until, with_settings
from tingchao.core.changes import Severity
from tingchao.core.moments import moment
from tingchao.core.settings import Settings
from tingchao.core.watch import POST_THRESHOLD, TOPIC_THRESHOLD, Watch
from tingchao.core.watch_draft import WatchDraft

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Hear of an interest that you name in free text.")

Phrase = Annotated[str, typer.Argument(help="The interest, like 食品安全问题. It is matched by meaning.")]
Required = Annotated[list[str] | None, typer.Option("--require", metavar="WORD", help="Must occur; a|b means either.")]
Excluded = Annotated[list[str] | None, typer.Option("--exclude", metavar="WORD", help="Must not occur.")]
Words = Annotated[
    Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Words, any one of which is a match.")
]
OnPosts = Annotated[bool, typer.Option("--posts", help="Fire on a single post, and not only on a topic.")]
Threshold = Annotated[
    float | None,
    typer.Option(metavar="X", help=f"[default: {TOPIC_THRESHOLD}, or {POST_THRESHOLD} with --posts]"),
]


@app.command()
@with_settings(*STORAGE, *MODEL, "method")
def add(
    settings: Settings,
    phrase: Phrase = "",
    name: Annotated[str, typer.Option(show_default=False, help="[default: the phrase]")] = "",
    require: Required = None,
    exclude: Excluded = None,
    words: Words = None,
    posts: OnPosts = False,
    threshold: Threshold = None,
    severity: Annotated[Severity, typer.Option()] = Watch.severity,
    channel: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Push to these only.")] = None,
) -> None:
    """Watch the posts that come from now on. A watch of the same name is replaced."""

    from tingchao.cli.output import note
    from tingchao.core.entries import SetWatch
    from tingchao.storage.read.queries import Reader
    from tingchao.stream.access import open_store, run_command

    rules = {"name": name, "on_posts": posts, "threshold": threshold, "severity": severity, "channels": channel or []}
    watch = _watch(settings, words, phrase=phrase, required=require or [], excluded=exclude or [], **rules)
    with open_store(settings, create=True) as store:
        run_command(store, settings, SetWatch(watch.name, watch))
        is_literal = watch.phrase and Reader(store).stream_state()["encoder"] == "none"
    note(f"Watching {watch.name}." + " With encoder none, only posts with its very words match." * bool(is_literal))


@app.command("try")
@with_settings(*STORAGE, "model_folder", "timezone")
def try_on_history(
    settings: Settings,
    phrase: Annotated[str, typer.Argument(help="An interest, or the name of a watch.")] = "",
    require: Required = None,
    exclude: Excluded = None,
    words: Words = None,
    posts: OnPosts = False,
    threshold: Threshold = None,
    since: Since = None,
    until: Until = None,
    top: Top = 20,
) -> None:
    """Show what a watch would have caught in the stored posts. Nothing is stored or pushed."""
    from tingchao.cli.watch_trial import show_trial
    from tingchao.storage.read.queries import Selection
    from tingchao.storage.read.watches import stored_watches
    from tingchao.stream.access import open_store

    with open_store(settings) as store:
        is_bare = not (require or exclude or words or posts) and threshold is None
        stored = stored_watches(store).get(phrase) if is_bare else None
        matching = {"phrase": phrase, "required": require or [], "excluded": exclude or []}
        watch = stored or _watch(settings, words, **matching, on_posts=posts, threshold=threshold)
        show_trial(store, watch, Selection(moment(since, settings), moment(until, settings)), settings, top)


@app.command("list")
@with_settings(*STORAGE)
def list_watches(settings: Settings) -> None:
    """Print the watches, as JSON Lines."""
    from dataclasses import asdict

    from tingchao.cli.output import print_json
    from tingchao.storage.read.watches import stored_watches
    from tingchao.stream.access import open_store

    with open_store(settings) as store:
        for watch in stored_watches(store).values():
            print_json(asdict(watch), settings.timezone)


@app.command()
@with_settings(*STORAGE)
def remove(settings: Settings, name: str) -> None:
    """Stop watching. Its past alerts stay."""
    from tingchao.core.entries import SetWatch
    from tingchao.stream.access import open_store, run_command

    with open_store(settings) as store:
        run_command(store, settings, SetWatch(name, None))


@app.command("risk-words")
def risk_words() -> None:
    """Print an example for --words, to save and edit."""
    print(files("tingchao.cli").joinpath("risk_words.txt").read_text(encoding="utf-8"), end="")


def _watch(settings: Settings, file: Path | None, **given: object) -> Watch:
    from tingchao.ingest.files import read_lines

    lines = read_lines(file) if file else []
    words = [word for line in lines if not line.startswith("#") for word in line.split()]
    return WatchDraft.checked(splits=False, words=words, **given).watch(settings, words_name=file.stem if file else "")
