"""Says why a request failed: as JSON to a program, and as a page to a browser."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tingchao.core.settings import Settings
from tingchao.errors import InputError, NameTakenError, TingchaoError
from tingchao.stream.sources.http import QueueFullError
from tingchao.web.dashboard.pages import page


def refusal(
    request: Request, settings: Settings, status: int, detail: object, headers: Mapping[str, str] | None = None
) -> Response:
    if "text/html" not in request.headers.get("accept", "") or request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": detail}, status, headers)
    if isinstance(detail, list):
        detail = "; ".join(f"{'.'.join(map(str, problem['loc'][1:]))}: {problem['msg']}" for problem in detail)
    response = page(request, settings, "sign_in" if status == 401 else "error", status, detail=detail)
    response.headers.update(headers or {})
    return response


def explain_failures(app: FastAPI, settings: Settings) -> None:
    @app.exception_handler(TingchaoError)
    async def explain(request: Request, error: TingchaoError) -> Response:
        status = 400 if isinstance(error, InputError) else 429 if isinstance(error, QueueFullError) else 503
        status = 409 if isinstance(error, NameTakenError) else status
        return refusal(
            request, settings, status, str(error), None if isinstance(error, InputError) else {"Retry-After": "1"}
        )

    @app.exception_handler(HTTPException)
    async def pass_on(request: Request, error: HTTPException) -> Response:
        return refusal(request, settings, error.status_code, error.detail, error.headers)

    @app.exception_handler(Exception)
    async def own_up(request: Request, _: Exception) -> Response:
        return refusal(request, settings, 500, "A fault in Tingchao. The server's log has the details.")

    @app.exception_handler(ClientDisconnect)
    async def let_go(*_: object) -> Response:
        return Response(status_code=400)

    @app.exception_handler(RequestValidationError)
    async def name_the_field(request: Request, error: RequestValidationError) -> Response:
        """FastAPI's own answer quotes the input, which may not be encodable."""
        return refusal(
            request, settings, 422, [{key: e[key] for key in ("loc", "msg", "type")} for e in error.errors()]
        )
