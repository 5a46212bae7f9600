"""The API for what an analyst says of a story: its name, and which topics it has."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path
from starlette.concurrency import run_in_threadpool

from tingchao.core.entries import NameStory, Regroup
from tingchao.core.settings import Settings
from tingchao.storage.read import topics
from tingchao.storage.read.queries import Reader
from tingchao.storage.store import Row
from tingchao.stream.live.service import LiveTracker
from tingchao.web import shapes
from tingchao.web.reading import StoryId, TopicId, found_id, found_story
from tingchao.web.writing import run_command

_Member = Annotated[int, Path(ge=0, lt=2**63, description="A topic's id")]


def regrouping_routes(tracker: LiveTracker, reader: Reader, settings: Settings) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def story_of(topic_id: int) -> int:
        if (topic := topics.described(reader.store, [topic_id]).get(topic_id)) is None:
            raise HTTPException(404, f"No topic has the id {topic_id}.")
        return int(topic["story"])

    async def story_after(order: Regroup) -> Row:
        await run_command(tracker, order)
        return await run_in_threadpool(lambda: found_story(reader, story_of(order.topic), settings.timezone))

    @routes.patch("/stories/{id}", response_model=shapes.Story)
    async def name_story(id: StoryId, change: shapes.StoryChange) -> Row:
        """Neither the Tracker nor the LLM changes the name afterwards."""
        await run_command(tracker, NameStory(await run_in_threadpool(found_id, reader.store, id), change.name))
        return await run_in_threadpool(found_story, reader, id, settings.timezone)

    @routes.put("/stories/{id}/topics/{topic}", response_model=shapes.Story)
    async def put_topic_into_story(id: StoryId, topic: _Member) -> Row:
        """The topic leaves the story that it was in, and stays in this one. Gives this story."""
        story = await run_in_threadpool(found_id, reader.store, id)
        await run_in_threadpool(story_of, topic)
        return await story_after(Regroup(topic, story))

    @routes.delete("/stories/{id}/topics/{topic}", response_model=shapes.Story)
    async def take_topic_out_of_story(id: StoryId, topic: _Member) -> Row:
        """The topic becomes a story by itself. Gives that new story."""
        story = await run_in_threadpool(found_id, reader.store, id)
        if (own := await run_in_threadpool(story_of, topic)) != story:
            raise HTTPException(404, f"Topic {topic} is not in story {story}, but in story {own}.")
        return await story_after(Regroup(topic))

    @routes.post("/topics/{id}/story/undo", response_model=shapes.Story)
    async def undo_regrouping(id: TopicId) -> Row:
        """Takes back the last time that the topic was put into a story or taken out. Gives its story."""
        await run_in_threadpool(story_of, id)
        return await story_after(Regroup(id, is_undo=True))

    return routes
