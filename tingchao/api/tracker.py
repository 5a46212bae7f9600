"""`tingchao run` for a DataFrame."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self, Unpack

import pandas as pd

from tingchao.api.dataframes import as_rows
from tingchao.api.keywords import Keywords, settings_of
from tingchao.api.results import Results
from tingchao.api.rows import Arrivals
from tingchao.api.scratch import Scratch
from tingchao.api.worker import Worker


class RejectWarning(UserWarning):
    """Some rows could not be read as posts. The other rows were tracked, and `Tracker.rejects` lists these."""


class Tracker(Results):
    """Finds topics in a stream of posts, and follows them through time.

    Each post joins the group of recent posts that it is most like, or starts a candidate. A candidate becomes a topic
    when enough authors have joined it, and keeps its id from then on. This is the code of `tingchao run`, so the same
    posts give the same result. docs/architecture.md describes the method.

    The results are the tables of `Results`, such as `topics`, `stories`, `alerts` and `prevalence`. They last until the
    Tracker is closed or dropped, or the program ends, unless `data` or `clickhouse` gives them a place.

    Args:
        **settings: The flags of `tingchao run`, with underscores. docs/python.md lists them all. The commonest are:
            encoder: "static" (the default), "acge", any sentence-transformers model, or "none" to need no model.
            method: "fused" (the default) or "glmtopic".
            min_authors: How many authors make a candidate a topic. The default is 4.
            text_column, time_column, id_column, author_column: The name of a column that is not recognised.
            timezone: The zone of the times that are returned. The default is Asia/Shanghai.
            data: A data directory to keep everything in, and to continue if it holds a run already.

    Raises:
        InputError: A setting is not known, or its value cannot be used.

    Example:
        >>> import tingchao
        >>> posts = [
        ...     {"created_at": f"2026-05-11 07:0{n}", "author": f"乘客{n}", "text": "#地铁进水# 3号线停运了"}
        ...     for n in range(10)
        ... ]
        >>> tracker = tingchao.Tracker(encoder="none")
        >>> ids = tracker.learn_many(posts)
        >>> len(ids), ids.nunique()
        (10, 1)
        >>> tracker.topics[["label", "posts"]].to_dict("records")
        [{'label': '地铁进水', 'posts': 10}]
        >>> tracker.close()
    """

    def __init__(self, **settings: Unpack[Keywords]) -> None:
        super().__init__(settings_of(settings))
        self._is_in_memory = settings.get("data") is None and settings.get("clickhouse") is None
        scratch = Scratch() if self._is_in_memory else None
        self._own_worker = Worker(scratch)
        if scratch:  # a retention in tingchao.toml or the environment is meant for the data that is kept
            days = self._settings.retention_days if settings.get("retention_days") else None
            self._settings = self._settings.model_copy(update={"data": scratch.path, "retention_days": days})
        try:
            self._own_worker.call("prepare", self._settings, self._is_in_memory)
        except BaseException:
            self.close()
            raise

    def learn_many(self, posts: pd.DataFrame | Iterable[Mapping[str, Any]]) -> pd.Series:
        """Tracks more posts, and returns the topic that each was given on arrival.

        The rows are read as a file's are, and are tracked in time order. A post that was given before is not counted
        again. After an interrupt, the same call again goes on from the last commit.

        Args:
            posts: A DataFrame, or records such as dicts. Each needs a text and a time, which without a zone is
                Beijing time. An id and an author are used where there are any.

        Returns:
            An `Int64` Series named `first_topic`, in the order and with the index of `posts`. An id may be that of a
            candidate, or of a topic that has since merged. It is missing for a rejected row and for a post in no group.

        Raises:
            InputError: The rows cannot be read as a whole, as when no column holds a text. Nothing was tracked.

        Warns:
            RejectWarning: Some rows were rejected.
        """
        rows = as_rows(posts)
        arrivals: Arrivals = self._own_worker.call("learn", self._settings, self._is_in_memory, rows)
        if arrivals.reasons:
            position, reason = next(iter(arrivals.reasons.items()))
            count = f"Rejected {len(arrivals.reasons):,} of {len(rows.lines):,} rows"
            message = f"{count}, the first at position {position}: {reason}. The Tracker's `rejects` lists them."
            warnings.warn(message, RejectWarning, stacklevel=2)
        index = posts.index if isinstance(posts, pd.DataFrame | pd.Series) else None
        return pd.Series(arrivals.topics, index=index, dtype="Int64", name="first_topic")

    def close(self) -> None:
        """Frees the memory, and discards the posts unless `data` or `clickhouse` keeps them. `with` calls it."""
        self._own_worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _worker(self) -> Worker:
        return self._own_worker
