"""Gives the posts of an older format their emotion, tone and mark. A kill loses only the page that is under way."""

import logging
from collections.abc import Iterator

import pyarrow as pa

from tingchao.core.batch import Batch
from tingchao.models.annotators import Emotions, Marks, annotate
from tingchao.models.emotion.judging import Classifier
from tingchao.storage.store import COMMITTED, Store, ticks

logger = logging.getLogger(__name__)

_PAGE_POSTS = 20_000
_AFTER = "created_at >= fromUnixTimestamp64Milli({ticks:Int64})"
_PAGE = f"""SELECT id, toUnixTimestamp64Milli(created_at) / 1000 AS time, text, raw_text, original_author FROM post_rows
    WHERE {_AFTER} AND (toUnixTimestamp64Milli(created_at), id) > ({{ticks:Int64}}, {{id:String}}) AND raw_text != ''
        AND {COMMITTED} ORDER BY created_at, id LIMIT {_PAGE_POSTS}"""
_LAST_JUDGED = f"""SELECT toUnixTimestamp64Milli(max(created_at)) AS ticks FROM placement_rows
    WHERE tone != '' AND {COMMITTED}"""


def judged_pages(store: Store, classifier: Classifier) -> Iterator[Batch]:
    """In the order of time, from where an earlier writer stopped. Each must be committed before the next is taken."""
    logger.info("Judging the tone of the stored posts.")
    after = {"ticks": store.rows(_LAST_JUDGED)[0]["ticks"], "id": ""}
    while rows := store.rows(_PAGE, **after):
        yield annotate(Batch(pa.RecordBatch.from_pylist(rows)), [Emotions(classifier), Marks()])
        after = {"ticks": ticks(rows[-1]["time"]), "id": rows[-1]["id"]}
