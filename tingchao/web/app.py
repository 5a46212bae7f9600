"""The web application of `tingchao serve`."""

from importlib.metadata import version

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tingchao.config import Settings
from tingchao.errors import InputError, TingchaoError
from tingchao.storage.database import Database
from tingchao.storage.queries import Reader
from tingchao.stream.live.requests import QueueFullError
from tingchao.stream.live.service import LiveTracker
from tingchao.web import shapes
from tingchao.web.guard import Guard
from tingchao.web.private import private_routes
from tingchao.web.reading import reading_routes
from tingchao.web.writing import writing_routes

MAX_BODY_BYTES = 20_000_000
MAX_ORDER_BYTES = 1500  # of a rename or a merge


def create_app(tracker: LiveTracker, database: Database, settings: Settings, private_key: str) -> FastAPI:
    # The interactive pages are left out: they load their scripts from a CDN.
    app = FastAPI(title="Tingchao", version=version("tingchao"), docs_url=None, redoc_url=None)
    reader = Reader(database)
    app.add_middleware(BodyLimit)
    app.add_middleware(Guard, settings=settings, private_key=private_key)
    app.include_router(reading_routes(reader, settings.timezone))
    app.include_router(writing_routes(tracker, reader, settings))
    app.include_router(private_routes(tracker, database, settings))

    @app.exception_handler(TingchaoError)
    async def explain(_: Request, error: TingchaoError) -> Response:
        status = 400 if isinstance(error, InputError) else 429 if isinstance(error, QueueFullError) else 503
        return JSONResponse({"detail": str(error)}, status, None if status == 400 else {"Retry-After": "1"})

    @app.exception_handler(ClientDisconnect)
    async def let_go(*_: object) -> Response:
        return Response(status_code=400)

    @app.exception_handler(RequestValidationError)
    async def name_the_field(_: Request, error: RequestValidationError) -> Response:
        """FastAPI's own answer quotes the input, which may not be encodable."""
        return JSONResponse({"detail": [{key: e[key] for key in ("loc", "msg", "type")} for e in error.errors()]}, 422)

    @app.get("/api/status")
    def status() -> shapes.Status:
        standing = reader.standing()
        clock = standing["clock"].astimezone(settings.timezone) if standing["posts"] else None
        return shapes.Status(
            posts=standing["posts"], clock=clock, state=tracker.trouble or "ready", waiting=tracker.waiting
        )

    @app.get("/healthz", response_class=PlainTextResponse)
    async def health() -> str:
        """200 while the process is up, on standby too."""
        return "ok"

    @app.get("/readyz", response_class=PlainTextResponse, responses={503: {"description": "Why it is not"}})
    async def readiness() -> Response:
        """200 while this process is the tracker and, with `--kafka`, has reached the brokers."""
        trouble = tracker.trouble.partition(":")[0]  # this page needs no token, so it names no address
        return PlainTextResponse(trouble or "ready", 503 if trouble else 200)

    @app.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(tracker.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("/api/status")

    return app


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = MAX_ORDER_BYTES if scope["path"].startswith("/api/topics") else MAX_BODY_BYTES
        stated, received = int(Headers(scope=scope).get("content-length", 0)), 0

        async def counted() -> Message:
            nonlocal received
            if stated <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            raise HTTPException(413, f"The body is over the limit of {limit:,} bytes.")

        return await self._app(scope, counted, send)
