"""Says why a request failed: as JSON to a program, and as a page to a browser."""

from collections.abc import Iterable, Mapping
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tingchao.core.settings import Language, Settings
from tingchao.errors import InputError, NameTakenError, ParameterError, TingchaoError
from tingchao.stream.sources.http import QueueFullError
from tingchao.web.dashboard.messages import translated
from tingchao.web.dashboard.pages import IGNORED, language_of, page
from tingchao.web.dashboard.phrases import field_name, say

_SCRIPT_HEADER = "x-tingchao-dashboard"


def refusal(
    request: Request, settings: Settings, status: int, detail: object, headers: Mapping[str, str] | None = None
) -> Response:
    """The dashboard's own script, and a browser, get it in the reader's language."""
    is_page = _is_opened(request) if request.scope["path"].startswith("/api/") else _takes_pages(request)
    if not is_page and _SCRIPT_HEADER not in request.headers:
        return JSONResponse({"detail": detail}, status, headers)
    cause = _in_words(detail, language_of(request, settings))
    if not is_page:
        return JSONResponse({"detail": cause}, status, headers)
    response = page(request, settings, "sign_in" if status == 401 else "error", status, detail=cause)
    response.headers.update(headers or {})
    return response


def _takes_pages(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _is_opened(request: Request) -> bool:
    """By a link, as a report is."""
    return request.headers.get("sec-fetch-dest") == "document"


def _in_words(detail: object, language: Language) -> str:
    if not isinstance(detail, list):
        return translated(language, str(detail))
    names = ((str(problem["loc"][min(len(problem["loc"]), 2) - 1]), problem["msg"]) for problem in detail)
    return "; ".join(
        f"{field_name(language, name)}{say(language, 'colon')}{translated(language, m)}" for name, m in names
    )


def _without(request: Request, names: Iterable[object]) -> Response | None:
    """An address that was typed or sent shows its page all the same, and says what was left out of it."""
    bad = sorted(set(request.query_params).intersection(names))
    if (
        not bad
        or not _takes_pages(request)
        or _SCRIPT_HEADER in request.headers
        or request.url.path.startswith("/api/")
    ):
        return None
    kept = [pair for pair in request.query_params.multi_items() if pair[0] not in bad]
    return RedirectResponse("?" + urlencode([*kept, *((IGNORED, name) for name in bad)]), 303)


def explain_failures(app: FastAPI, settings: Settings) -> None:
    @app.exception_handler(TingchaoError)
    async def explain(request: Request, error: TingchaoError) -> Response:
        if isinstance(error, ParameterError) and (rest := _without(request, error.names)):
            return rest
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
        problems = [{key: problem[key] for key in ("loc", "msg", "type")} for problem in error.errors()]
        names = (problem["loc"][1] for problem in problems if problem["loc"][0] == "query" and problem["loc"][1:])
        return _without(request, names) or refusal(request, settings, 422, problems)
