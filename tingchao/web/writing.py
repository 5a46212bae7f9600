"""The API's writes: posts, and what an analyst says of a topic."""

import asyncio
import time
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool

from tingchao.core.changes import TopicEdit
from tingchao.core.entries import Command, Edit, Merge, Unmerge
from tingchao.core.post import Reject
from tingchao.core.settings import Settings
from tingchao.ingest.files import read_json
from tingchao.ingest.records import Hints
from tingchao.storage.read.queries import Reader
from tingchao.storage.store import Row
from tingchao.stream.live.runner import LiveRunner
from tingchao.stream.live.service import LiveTracker
from tingchao.stream.sources.http import HttpSource
from tingchao.web import shapes
from tingchao.web.reading import TopicId, found_topic
from tingchao.web.uploads import Uploads

MAX_RECORDS = 100_000
_START_SECONDS = 120
_SHOWN_REJECTS = 20

_RECORD = {"type": "object", "description": "A post's fields, as in a file, or a raw Weibo status"}
_POSTS_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/x-ndjson": {"schema": {"type": "string", "description": "One record a line"}},
            "application/json": {"schema": {"type": "array", "items": _RECORD}},
        },
    }
}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The body cannot be read. Nothing was stored."},
    408: {"description": "The body came too slowly. Nothing was stored."},
    413: {"description": "The body is too large. Nothing was stored."},
    429: {"description": "The queue is full. Nothing was stored; send it again after `Retry-After`."},
    503: {"description": "This process is not tracking. Send it again: no post is counted twice."},
}


async def current_runner(live: LiveTracker) -> LiveRunner:
    """A request that comes while the tracker recovers waits for it."""
    deadline = time.monotonic() + _START_SECONDS
    while live.is_starting and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    return live.runner


async def run_command(tracker: LiveTracker, command: Command) -> None:
    await asyncio.wrap_future((await current_runner(tracker)).submit(command))


def writing_routes(tracker: LiveTracker, reader: Reader, settings: Settings) -> APIRouter:
    routes, hints, uploads = APIRouter(prefix="/api"), Hints.of(settings), Uploads()

    @routes.post("/posts", openapi_extra=_POSTS_BODY, responses=_REFUSALS)
    async def add_posts(request: Request) -> shapes.Receipt:
        """Answers once the posts are stored, tracked and queryable."""
        if request.headers.get("content-encoding", "identity") != "identity":
            raise HTTPException(415, "Send the body uncompressed.")
        source = (await current_runner(tracker)).source(HttpSource)
        source.check_room()
        async with uploads.body_of(request) as body:
            source.check_room()  # again, since it may have filled meanwhile
            records = await run_in_threadpool(read_json, body, "http", hints, MAX_RECORDS)
            stored = source.submit(records, len(body))
        progress = await asyncio.wrap_future(stored)
        rejects = [record for record in records if isinstance(record, Reject)]
        shown = [shapes.RejectedRecord(line=reject.line, reason=reject.reason) for reject in rejects[:_SHOWN_REJECTS]]
        rejected = len(rejects) + progress.clashing
        return shapes.Receipt(accepted=progress.new, duplicates=progress.known, rejected=rejected, rejects=shown)

    async def topic_after(command: Command, *topic_ids: int) -> Row:
        for topic_id in topic_ids:
            await run_in_threadpool(found_topic, reader, topic_id, settings.timezone)
        await run_command(tracker, command)
        return await run_in_threadpool(found_topic, reader, topic_ids[0], settings.timezone)

    @routes.patch("/topics/{id}", response_model=shapes.Topic)
    async def change_topic(id: TopicId, change: shapes.TopicChange) -> Row:
        """Renames or mutes it. No refit or LLM undoes that."""
        return await topic_after(Edit(TopicEdit(id, change.name, change.muted)), id)

    @routes.post("/topics/{id}/merge", response_model=shapes.Topic)
    async def merge_topic(id: TopicId, order: shapes.MergeOrder) -> Row:
        """Gives the survivor, which keeps its name."""
        return await topic_after(Merge(id, order.into), id, order.into)

    @routes.delete("/topics/{id}/merge", response_model=shapes.Topic)
    async def unmerge_topic(id: TopicId) -> Row:
        """Undoes an analyst's merge of this topic into another. Gives this topic."""
        return await topic_after(Unmerge(id), id)

    return routes
