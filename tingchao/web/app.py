"""The web application of `tingchao serve`."""

from collections.abc import Callable
from importlib.metadata import version

from fastapi import FastAPI, HTTPException, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tingchao.core.settings import Settings
from tingchao.reports.matching import Matcher
from tingchao.storage.database import Database
from tingchao.storage.read.queries import Reader
from tingchao.stream.live.service import LiveTracker
from tingchao.web import shapes
from tingchao.web.alerting import alerting_routes
from tingchao.web.dashboard.assets import asset_routes
from tingchao.web.dashboard.importing import MAX_UPLOAD_BYTES, UPLOAD_PATH
from tingchao.web.dashboard.routes import dashboard_routes
from tingchao.web.dashboard.site import Site
from tingchao.web.guard import Guard
from tingchao.web.policy import BrowserPolicy
from tingchao.web.private import private_routes
from tingchao.web.reading import reading_routes
from tingchao.web.refusals import explain_failures
from tingchao.web.regrouping import regrouping_routes
from tingchao.web.reporting import reporting_routes
from tingchao.web.session import Sessions, session_routes
from tingchao.web.writing import writing_routes

MAX_BODY_BYTES = 20_000_000
_OTHER_LIMITS = {"/api/topics": 1500, "/api/stories": 1500, "/api/alerts": 1500, "/api/watches": 400_000}
_OTHER_LIMITS |= {"/imports": 10_000, UPLOAD_PATH: MAX_UPLOAD_BYTES}


def create_app(tracker: LiveTracker, database: Database, settings: Settings, private_key: str) -> FastAPI:
    # The interactive pages are left out: they load their scripts from a CDN.
    app = FastAPI(title="Tingchao", version=version("tingchao"), docs_url=None, redoc_url=None)
    reader, matcher = Reader(database), Matcher(database, settings)
    sessions = Sessions(settings.token.get_secret_value(), database) if settings.token else None
    site = Site(database, settings, tracker, matcher)
    app.add_middleware(AfterEdits, call=site.shared_pages.clear)
    app.add_middleware(BodyLimit)
    app.add_middleware(Guard, settings=settings, private_key=private_key, sessions=sessions)
    app.add_middleware(BrowserPolicy)
    app.include_router(reading_routes(reader, settings.timezone))
    app.include_router(writing_routes(tracker, reader, settings))
    app.include_router(regrouping_routes(tracker, reader, settings))
    app.include_router(reporting_routes(database, settings, matcher))
    app.include_router(private_routes(tracker, database, settings))
    app.include_router(alerting_routes(tracker, database, settings))
    app.include_router(dashboard_routes(site))
    app.include_router(asset_routes())
    if sessions:
        app.include_router(session_routes(sessions))
    explain_failures(app, settings)

    @app.get("/api/status")
    def status() -> shapes.Status:
        stream_state = reader.stream_state()
        clock = stream_state["clock"].astimezone(settings.timezone) if stream_state["posts"] else None
        return shapes.Status(
            posts=stream_state["posts"], clock=clock, state=tracker.trouble or "ready", waiting=tracker.waiting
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

    return app


class AfterEdits:
    """Makes a call before the answer to any request that may have changed more than the stream's posts."""

    def __init__(self, app: ASGIApp, call: Callable[[], None]) -> None:
        self._app, self._call = app, call

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def answer(message: Message) -> None:
            self._call()
            await send(message)

        is_edit = scope.get("method", "GET") not in ("GET", "HEAD") and not scope["path"].endswith("/posts")
        await self._app(scope, receive, answer if is_edit else send)


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = next((n for path, n in _OTHER_LIMITS.items() if scope["path"].startswith(path)), MAX_BODY_BYTES)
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
