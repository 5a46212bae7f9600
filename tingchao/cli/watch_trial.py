"""What a watch would have caught."""

import heapq
from collections import defaultdict
from itertools import islice

from rich import box
from rich.table import Column, Table

from tingchao.cli.output import console, counted, note, printable
from tingchao.config import Settings
from tingchao.errors import InputError
from tingchao.models.encoders import load_encoder
from tingchao.models.relevance import Relevance
from tingchao.models.words import Segmenter
from tingchao.storage.queries import Reader, Selection
from tingchao.storage.store import Store
from tingchao.watch import Watch, topic_relevance

_NEAR_MISSES = 5
_SAMPLED_POSTS = 200  # of a topic


def show_trial(store: Store, watch: Watch, period: Selection, settings: Settings, top: int) -> None:
    reader = Reader(store)
    standing = reader.standing()
    if not standing["posts"]:
        raise InputError(f"{settings.place} has no posts to try a watch on.")
    encoder = load_encoder(standing["encoder"], settings.model_folder, standing["dimensions"] or None)
    relevance, posts = Relevance(encoder, Segmenter()), reader.export("posts_with_topics", period)
    by_topic: defaultdict[tuple[int, str], list[float]] = defaultdict(list)
    best: list[tuple[float, str, str]] = []
    caught = 0
    while chunk := list(islice(posts, 2000)):
        for post, scores in zip(chunk, relevance.of([post["text"] for post in chunk], [watch]), strict=True):
            score = scores[watch.name]
            if watch.on_posts:
                caught += score >= watch.threshold
                best.append(
                    (score, f"{post['created_at'].astimezone(settings.timezone):%Y-%m-%d %H:%M}", post["text"][:100])
                )
            elif post["topic"] and len(sample := by_topic[post["topic"], post["label"]]) < _SAMPLED_POSTS:
                sample.append(score)
        best = heapq.nlargest(top + _NEAR_MISSES, best)
    if not watch.on_posts:
        best = sorted(((topic_relevance(s), str(topic), label) for (topic, label), s in by_topic.items()), reverse=True)
        caught = sum(score >= watch.threshold for score, _, _ in best)
    columns = ("Time", "Post") if watch.on_posts else ("ID", "Topic")
    table = Table(
        "", "Relevance", Column(columns[0], no_wrap=True), Column(columns[1], overflow="fold"), box=box.SIMPLE_HEAD
    )
    for score, where, text in best[: top if caught > top else caught + _NEAR_MISSES]:
        if score > 0:
            is_hit = score >= watch.threshold
            table.add_row(
                "hit" if is_hit else "miss", f"{score:.2f}", where, printable(text), style="" if is_hit else "dim"
            )
    if table.row_count:
        console().print(table)
    note(f"{counted(caught, 'post' if watch.on_posts else 'topic')} at or above the threshold of {watch.threshold}.")
