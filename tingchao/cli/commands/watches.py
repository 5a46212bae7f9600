"""`watch`: add, try, list and remove."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tingchao.cli.options import MODEL, STORAGE, AsJson, Since, Top, Until, with_settings
from tingchao.core.changes import Severity
from tingchao.core.moments import moment
from tingchao.core.settings import Settings
from tingchao.core.watch import POST_THRESHOLD, TOPIC_THRESHOLD, Kind, Watch
from tingchao.core.watch_draft import WatchDraft, split_words

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Hear of an interest that you name in free text.")

Phrase = Annotated[str, typer.Argument(help="A name, like 茶小屿, or a subject, like 食品安全问题.")]
PhraseKind = Annotated[Kind | None, typer.Option(help="What the phrase is. [default: judged from its words]")]
Aliases = Annotated[list[str] | None, typer.Option("--alias", metavar="WORD", help="Another name for the same thing.")]
Risks = Annotated[bool | None, typer.Option(help="Whether --words are risks. [default: judged from the words]")]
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
    kind: PhraseKind = None,
    alias: Aliases = None,
    require: Required = None,
    exclude: Excluded = None,
    words: Words = None,
    risks: Risks = None,
    posts: OnPosts = False,
    threshold: Threshold = None,
    severity: Annotated[Severity, typer.Option()] = Watch.severity,
    channel: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Push to these only.")] = None,
) -> None:
    """Watch the posts that come from now on. A watch of the same name is replaced; a terminal asks first."""
    from tingchao.cli.output import note
    from tingchao.cli.watch_trial import taken_for
    from tingchao.core.entries import SetWatch
    from tingchao.storage.read.queries import Reader
    from tingchao.storage.read.watches import stored_watches
    from tingchao.stream.access import open_store, run_command
    from tingchao.text.watch_rules import rules_of

    rules = {"name": name, "on_posts": posts, "threshold": threshold, "severity": severity, "channels": channel or []}
    matching = {"phrase": phrase, "kind": kind, "required": require or [], "excluded": exclude or [], "risks": risks}
    watch = _watch(settings, words, alias, **matching, **rules)
    with open_store(settings, create=True) as store:
        if (is_known := watch.name in stored_watches(store)) and sys.stdin.isatty():
            typer.confirm(f"Replace the watch that is named {watch.name}?", abort=True, err=True)
        run_command(store, settings, SetWatch(watch.name, watch))
        is_literal = rules_of(watch).subjects and Reader(store).stream_state()["encoder"] == "none"
    note(f"Watching {watch.name}{', in place of the earlier watch of that name' * is_known}. {taken_for(watch)}")
    if is_literal:
        note("With encoder none, only posts with its very words match.")


@app.command("try")
@with_settings(*STORAGE, "model_folder", "user_dict", "stop_words", "timezone")
def try_on_history(
    settings: Settings,
    phrase: Annotated[str, typer.Argument(help="An interest, or the name of a watch.")] = "",
    kind: PhraseKind = None,
    alias: Aliases = None,
    require: Required = None,
    exclude: Excluded = None,
    words: Words = None,
    risks: Risks = None,
    posts: OnPosts = False,
    threshold: Threshold = None,
    since: Since = None,
    until: Until = None,
    top: Top = 20,
    as_json: AsJson = False,
) -> None:
    """Show what a watch would have caught in the stored posts. Nothing is stored or pushed."""
    from tingchao.cli.watch_trial import show_trial
    from tingchao.storage.read.periods import Period
    from tingchao.storage.read.watches import stored_watches
    from tingchao.stream.access import open_store

    with open_store(settings) as store:
        is_bare = not (kind or alias or require or exclude or words or posts) and threshold is None and risks is None
        stored = stored_watches(store).get(phrase) if is_bare else None
        matching = {
            "phrase": phrase,
            "kind": kind,
            "required": require or [],
            "excluded": exclude or [],
            "risks": risks,
        }
        watch = stored or _watch(settings, words, alias, **matching, on_posts=posts, threshold=threshold)
        show_trial(
            store,
            watch,
            Period.between(moment(since, settings), moment(until, settings)),
            settings,
            top,
            as_json=as_json,
        )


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


@app.command()
@with_settings(*STORAGE)
def rename(settings: Settings, name: str, new_name: str) -> None:
    """Give a watch another name. It keeps its alerts, and tells nothing again."""
    from dataclasses import replace

    from tingchao.core.entries import SetWatch
    from tingchao.storage.read.watches import stored_watch
    from tingchao.stream.access import open_store, run_command

    new_name = WatchDraft.checked(name=new_name, phrase=name).watch(settings).name
    with open_store(settings) as store:
        watch = replace(stored_watch(store, name), name=new_name)
        run_command(store, settings, SetWatch(new_name, watch, renames=name, keeps_other=True))


@app.command("risk-words")
def risk_words() -> None:
    """Print an example for --words, to save and edit."""
    from tingchao.text.watch_rules import risk_list

    print(risk_list(), end="")


def _watch(settings: Settings, file: Path | None, aliases: list[str] | None, **given: object) -> Watch:
    from tingchao.ingest.files import read_lines

    lines = read_lines(file) if file else []
    words = [word for line in lines if not line.startswith("#") for word in split_words(line)] + (aliases or [])
    return WatchDraft.checked(splits=False, words=words, **given).watch(settings, words_name=file.stem if file else "")
