"""Prints what a watch would have caught."""

from rich import box
from rich.table import Column, Table

from tingchao.cli.output import console, counted, minute, note
from tingchao.core.settings import Settings
from tingchao.core.watch import Watch
from tingchao.errors import InputError
from tingchao.models.encoders import load_encoder
from tingchao.models.relevance import Relevance
from tingchao.reports.watch_trial import try_watch
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.store import Store
from tingchao.text.display import printable
from tingchao.text.words import Segmenter


def show_trial(store: Store, watch: Watch, period: Selection, settings: Settings, top: int) -> None:
    reader = Reader(store)
    stream_state = reader.stream_state()
    if not stream_state["posts"]:
        raise InputError(f"{settings.place} has no posts to try a watch on.")
    encoder = load_encoder(stream_state["encoder"], settings.model_folder, stream_state["dimensions"] or None)
    trial = try_watch(watch, reader.export("posts_with_topics", period), Relevance(encoder, Segmenter()).of, top)
    columns = ("Time", "Post") if watch.on_posts else ("ID", "Topic")
    table = Table(
        "", "Relevance", Column(columns[0], no_wrap=True), Column(columns[1], overflow="fold"), box=box.SIMPLE_HEAD
    )
    for match in trial.matches:
        post = match.post
        where, text = str(post["topic"]), post["label"]
        if watch.on_posts:
            where, text = minute(post["created_at"], settings.timezone), post["text"][:100]
        verdict, style = ("hit", "") if match.is_hit else ("miss", "dim")
        table.add_row(verdict, f"{match.relevance:.2f}", where, printable(text), style=style)
    if table.row_count:
        console().print(table)
    caught = counted(trial.caught, "post" if watch.on_posts else "topic")
    note(f"{caught} at or above the threshold of {watch.threshold}.")
