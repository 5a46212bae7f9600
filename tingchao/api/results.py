"""Stored results as DataFrames."""

import os
from collections.abc import Iterable
from datetime import date
from functools import cache
from numbers import Integral
from typing import get_args
from zoneinfo import ZoneInfo

import pandas as pd

from tingchao.api.dataframes import as_dataframe
from tingchao.api.keywords import PathName, settings_of
from tingchao.api.worker import Worker
from tingchao.core.changes import FIELDS, Field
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
        story: int | None = None,
        field: Field | Iterable[Field] | None = None,
    ) -> pd.DataFrame:
        """Returns one table, or the part of it that the filters select.

        Args:
            what: The table's name, such as "posts".
            since: From this time on, like "2026-08-15 08:00". Without a zone, it is in that of the setting `timezone`.
            until: Up to, and without, this time.
            topic: Only this topic's rows. The id of a merged topic stands for the topic that it merged into.
            story: Only the rows of this story, or of its topics. A merged story's id leads on in the same way.
            field: Only the rows of the topics or stories in this field, such as "society", or in these fields.

        Raises:
            InputError: There is no such table, or a filter cannot be used.
        """
        if what not in get_args(Export):
            raise InputError(f"There is no export {what!r}. The exports are: {', '.join(get_args(Export))}.")
        period = [None if bound is None else str(bound) for bound in (since, until)]
        filters = *period, _id_of("topic", topic), _id_of("story", story), _fields(field)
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
        """The listed topics, largest first, with their labels, summaries, keywords, fields, counts and states."""
        return self.export("topics")

    @property
    def stories(self) -> pd.DataFrame:
        """The events, largest first, with their labels, summaries, fields, counts, first posts and topics."""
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
    def story_prevalence(self) -> pd.DataFrame:
        """As `prevalence`, for each story. An author who wrote in several of its topics is counted once."""
        return self.export("story_prevalence")

    @property
    def story_lineage(self) -> pd.DataFrame:
        """When stories were born and merged, and when topics joined them."""
        return self.export("story_lineage")

    @property
    def story_labels(self) -> pd.DataFrame:
        """Each name that an LLM or an analyst gave to a story."""
        return self.export("story_labels")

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


def _id_of(kind: str, given: object) -> int | None:
    if given is None:
        return None
    if not (isinstance(given, Integral) and 0 <= int(given) <= 2**63):
        raise InputError(f"The {kind} must be the id of one, which is a whole number, and not {given!r}.")
    return int(given)


def _fields(given: object) -> list[str] | None:
    if given is None:
        return None
    fields = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if unknown := [field for field in fields if not isinstance(field, str) or field not in FIELDS]:
        raise InputError(f"There is no field {unknown[0]!r}. The fields are: {', '.join(FIELDS)}.")
    return list(map(str, fields))


@cache
def _reader(process: int) -> Worker:
    """One for all places, since it has each open only for a moment. A fork gets its own."""
    return Worker()
