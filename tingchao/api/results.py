"""Stored results as DataFrames."""

import os
from datetime import date
from functools import cache
from numbers import Integral
from typing import get_args
from zoneinfo import ZoneInfo

import pandas as pd

from tingchao.api.dataframes import as_dataframe
from tingchao.api.keywords import PathName, settings_of
from tingchao.api.worker import Worker
from tingchao.core.exports import Export
from tingchao.core.settings import Settings
from tingchao.errors import InputError


class Results:
    """Every export of `tingchao export`, as a DataFrame. `tingchao.open` gives one, and a `Tracker` is one.

    Each use of a table reads it afresh, so keep it in a variable while you work on it. Whole numbers are `Int64`, texts
    and posts' ids are `string`, and times have the zone of the setting `timezone`. docs/data.md explains the columns.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings, self._is_in_memory = settings, False

    def __repr__(self) -> str:
        return f"<tingchao.{type(self).__name__} in {'memory' if self._is_in_memory else self._settings.place}>"

    def export(
        self,
        what: Export,
        *,
        since: str | date | None = None,
        until: str | date | None = None,
        topic: int | None = None,
    ) -> pd.DataFrame:
        """Returns one table, or the part of it that the filters select.

        Args:
            what: The table's name, such as "posts".
            since: From this time on, like "2026-08-15 08:00". Without a zone, it is in that of the setting `timezone`.
            until: Up to, and without, this time.
            topic: Only this topic's rows. The id of a merged topic stands for the topic that it merged into.

        Raises:
            InputError: There is no such table, or a filter cannot be used.
        """
        if what not in get_args(Export):
            raise InputError(f"There is no export {what!r}. The exports are: {', '.join(get_args(Export))}.")
        if topic is not None and not (isinstance(topic, Integral) and 0 <= int(topic) <= 2**63):
            raise InputError(f"The topic must be the id of one, which is a whole number, and not {topic!r}.")
        period = [None if bound is None else str(bound) for bound in (since, until)]
        filters = *period, None if topic is None else int(topic)
        return as_dataframe(self._worker().call("export", self._settings, self._is_in_memory, what, *filters))

    @property
    def posts(self) -> pd.DataFrame:
        """Every post in time order, with its listed `topic` and that topic's `label`."""
        return self.export("posts")

    @property
    def assignments(self) -> pd.DataFrame:
        """Each post's `topic` today, and its `first_topic`, which it was given on arrival."""
        return self.export("assignments")

    @property
    def topics(self) -> pd.DataFrame:
        """The listed topics, largest first, with their labels, keywords, counts and states."""
        return self.export("topics")

    @property
    def stories(self) -> pd.DataFrame:
        """The groups of topics that are about one event, largest first."""
        return self.export("stories")

    @property
    def prevalence(self) -> pd.DataFrame:
        """Each topic's posts, authors and share of the stream, for every five minutes in which it had any."""
        return self.export("prevalence")

    @property
    def keywords(self) -> pd.DataFrame:
        """Each topic's keywords and their weights, by the hour."""
        return self.export("keywords")

    @property
    def lineage(self) -> pd.DataFrame:
        """When topics were born, merged, split, faded and revived."""
        return self.export("lineage")

    @property
    def labels(self) -> pd.DataFrame:
        """Each label that an LLM or an analyst gave."""
        return self.export("labels")

    @property
    def alerts(self) -> pd.DataFrame:
        """Every alert, oldest first, with its reason and the posts behind it."""
        return self.export("alerts")

    @property
    def messages(self) -> pd.DataFrame:
        """The alerts that were chosen to be pushed, and the channels that they were sent to."""
        return self.export("messages")

    @property
    def rejects(self) -> pd.DataFrame:
        """The records that could not be read as posts, each with its reason."""
        return self.export("rejects")

    def _worker(self) -> Worker:
        return _reader(os.getpid())


def open(place: PathName, *, timezone: str | ZoneInfo | None = None) -> Results:
    """Opens what `tingchao run`, `tingchao serve` or a `Tracker` has stored.

    A directory is held only while a table is being read, so there is nothing to close. While `serve` holds it, tables
    are read through `serve`. While another command holds it, reading waits for that command to end.

    Args:
        place: A data directory, or a ClickHouse URL like "http://user:password@host:8123/database".
        timezone: The zone of the times that are returned, and of filters that name none. The default is Asia/Shanghai.

    Raises:
        InputError: There is no Tingchao data in that place.
        StorageError: The ClickHouse server cannot be reached.

    Example:
        >>> import tingchao
        >>> with tingchao.Tracker(data="out", encoder="none") as tracker:
        ...     ids = tracker.learn_many([{"created_at": "2026-05-11 07:15", "text": "地铁3号线进水了"}])
        >>> data = tingchao.open("out", timezone="UTC")
        >>> print(data.posts.created_at[0])
        2026-05-10 23:15:00+00:00
        >>> len(data.export("posts", since="2026-05-11"))
        0
    """
    is_url = isinstance(place, str) and "://" in place
    if not isinstance(place, str | os.PathLike):
        raise InputError(f"Give a data directory or a ClickHouse URL, and not {type(place).__name__}.")
    settings = settings_of({"clickhouse" if is_url else "data": place, "timezone": timezone})
    _reader(os.getpid()).call("check", settings)
    return Results(settings)


@cache
def _reader(process: int) -> Worker:
    """One for all places, since it has each open only for a moment. A fork gets its own."""
    return Worker()
