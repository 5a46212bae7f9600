"""The channel for other tingchao commands. Its key is known only to those who can read the database anyway."""

import asyncio
from collections.abc import Iterator
from itertools import islice

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from tingchao.core.entries import Command
from tingchao.core.settings import Settings
from tingchao.errors import StorageError
from tingchao.storage.database import Database
from tingchao.stream.frames import Delivery, Statement, frame
from tingchao.stream.live.service import LiveTracker
from tingchao.stream.sources.http import HttpSource
from tingchao.web.guard import PRIVATE_PREFIX
from tingchao.web.writing import current_runner, run_command


def private_routes(tracker: LiveTracker, database: Database, settings: Settings) -> APIRouter:
    routes = APIRouter(prefix=PRIVATE_PREFIX.rstrip("/"), include_in_schema=False)

    @routes.post("/hello")
    async def hello() -> None:
        pass

    @routes.post("/posts")
    async def deliver(request: Request) -> Response:
        body, runner = await request.body(), await current_runner(tracker)
        delivery = msgspec.msgpack.decode(body, type=Delivery)
        runner.durable.profile.check(settings.model_copy(update=delivery.wanted))
        source = runner.source(HttpSource)
        stored = source.submit([*delivery.posts, *delivery.rejects], len(body), is_replay=delivery.is_replay)
        return Response(msgspec.msgpack.encode(await asyncio.wrap_future(stored)))

    @routes.post("/commands")
    async def command(request: Request) -> None:
        await run_command(tracker, msgspec.msgpack.decode(await request.body(), type=Command))

    async def statement(request: Request) -> Response:
        return StreamingResponse(_answer(database, msgspec.msgpack.decode(await request.body(), type=Statement)))

    if database.is_embedded:  # anyone can reach a server by themselves
        routes.post("/statements")(statement)
    return routes


def _answer(database: Database, statement: Statement) -> Iterator[bytes]:
    """Lists of rows, and last a string: the failure, or empty."""
    try:
        if statement.kind == "rows":
            yield frame(database.rows(statement.text, **statement.parameters))
        elif statement.kind == "stream":
            rows = database.stream(statement.text, **statement.parameters)
            while chunk := list(islice(rows, 500)):
                yield frame(chunk)
        elif statement.kind == "insert":
            database.insert(statement.text, statement.rows)
        else:
            database.execute(statement.text, **statement.parameters)
    except StorageError as error:
        yield frame(str(error))
    else:
        yield frame("")
