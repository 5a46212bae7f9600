"""The read API."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Depends, HTTPException, Path, Query

from tingchao.core.changes import AlertKind, Field, State
from tingchao.core.emotions import Tone
from tingchao.errors import InputError
from tingchao.ingest.times import parse_time
from tingchao.storage.read import posts, stories, story_lineage, topics
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.store import Row, Store
from tingchao.web import shapes

TopicId = Annotated[int, Path(ge=0, lt=2**63, description="A merged id stands for its survivor")]
StoryId = TopicId
_TopicFilter = Annotated[int | None, Query(ge=0, lt=2**63, description="A merged id stands for its survivor")]
_Words = Annotated[str | None, Query(max_length=200, description="Words, with spaces between, that must all occur")]


def _span(
    since: Annotated[str | None, Query(description="ISO 8601. Without a zone, Beijing time.")] = None,
    until: Annotated[str | None, Query(description="Not included")] = None,
) -> Selection:
    try:
        # An unescaped + in a query arrives as a space.
        times = [
            parse_time(time.replace(" ", "+") if "T" in time else time) if time else None for time in (since, until)
        ]
    except ValueError as error:
        raise InputError(str(error)) from error
    return Selection(times[0], times[1])


Span = Annotated[Selection, Depends(_span)]


def _page(
    span: Span,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    offset: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
) -> Selection:
    return replace(span, limit=limit, offset=offset)


def _fields(
    field: Annotated[list[Field] | None, Query(max_length=20, description="Repeat it for several fields")] = None,
) -> list[Field]:
    return list(dict.fromkeys(field or ()))


_Page = Annotated[Selection, Depends(_page)]
Fields = Annotated[list[Field], Depends(_fields)]


def localised(row: Row, zone: tzinfo) -> Row:
    return {name: value.astimezone(zone) if isinstance(value, datetime) else value for name, value in row.items()}


def found_topic(reader: Reader, topic_id: int, zone: tzinfo) -> Row:
    if (topic := topics.by_id(reader.store, topic_id)) is None:
        raise HTTPException(404, f"No topic has the id {topic_id}.")
    return localised(topic, zone)


def found_id(store: Store, story_id: int) -> int:
    try:
        return story_lineage.current_id(store, story_id)
    except InputError as error:
        raise HTTPException(404, str(error)) from None


def found_story(reader: Reader, story_id: int, zone: tzinfo) -> Row:
    try:
        return localised(stories.by_id(reader.store, story_id), zone)
    except InputError as error:
        raise HTTPException(404, str(error)) from None


def reading_routes(reader: Reader, zone: ZoneInfo) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def listed(rows: Iterable[Row]) -> list[Row]:
        return [localised(row, zone) for row in rows]

    @routes.get("/stories", response_model=list[shapes.Story])
    def list_stories(
        page: _Page, field: Fields, state: State | None = None, q: _Words = None, topic: _TopicFilter = None
    ) -> list[Row]:
        """Those with posts in the period, largest first. `q` looks in labels, summaries and keywords."""
        return listed(
            reader.export("stories", replace(page, state=state, text=q, topic=topic, fields=[*field] or None))
        )

    @routes.get("/stories/{id}", response_model=shapes.Story)
    def get_story(id: StoryId) -> Row:
        return found_story(reader, id, zone)

    @routes.get("/stories/{id}/lineage", response_model=list[shapes.StoryEvent])
    def list_story_lineage(id: StoryId, page: _Page) -> list[Row]:
        """Oldest first."""
        return listed(reader.export("story_lineage", replace(page, story=found_id(reader.store, id))))

    @routes.get("/topics", response_model=list[shapes.Topic])
    def list_topics(page: _Page, field: Fields, state: State | None = None, q: _Words = None) -> list[Row]:
        """Those with posts in the period, largest first. `q` looks in labels, descriptions and keywords."""
        return listed(reader.export("topics", replace(page, state=state, text=q, fields=[*field] or None)))

    @routes.get("/topics/{id}", response_model=shapes.Topic)
    def get_topic(id: TopicId) -> Row:
        return found_topic(reader, id, zone)

    @routes.get("/prevalence", response_model=list[shapes.Prevalence])
    def list_prevalence(page: _Page, topic: _TopicFilter = None) -> list[Row]:
        """Oldest first. Empty buckets are left out."""
        return listed(reader.export("prevalence", replace(page, topic=topic)))

    @routes.get("/lineage", response_model=list[shapes.LineageEvent])
    def list_lineage(page: _Page, topic: _TopicFilter = None) -> list[Row]:
        """Oldest first."""
        return listed(reader.export("lineage", replace(page, topic=topic)))

    @routes.get("/alerts", response_model=list[shapes.Alert])
    def list_alerts(page: _Page, topic: _TopicFilter = None, kind: AlertKind | None = None) -> list[Row]:
        """Newest first."""
        return listed(reader.export("alerts", replace(page, topic=topic, kind=kind), newest_first=True))

    @routes.get("/posts", response_model=list[shapes.Post])
    def search_posts(
        page: _Page,
        q: _Words = None,
        topic: _TopicFilter = None,
        author: Annotated[str | None, Query(max_length=200)] = None,
        tone: Tone | None = None,
    ) -> list[Row]:
        """Newest first."""
        return listed(posts.search(reader.store, replace(page, text=q, topic=topic, author=author, tone=tone)))

    return routes
