"""The briefing, as a document to fetch."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from tingchao.core.settings import Language, Settings
from tingchao.reports import charts
from tingchao.reports.briefing import Briefing, briefed_period, prepare_briefing
from tingchao.storage.store import Store
from tingchao.web.reading import Fields, Span

_Form = Literal["md", "html"]
_TYPES = {"md": "text/markdown", "html": "text/html"}


def briefing_response(briefing: Briefing, form: _Form) -> Response:
    """The page holds its own scripts and styles, so it has its own policy."""
    policy = f"{charts.page_policy()}; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
    headers = {"Content-Security-Policy": policy} if form == "html" else None
    return Response(briefing.render(form), 200, headers, _TYPES[form])


def briefing_routes(store: Store, settings: Settings) -> APIRouter:
    routes = APIRouter(prefix="/api")
    documents = {media_type: {"schema": {"type": "string"}} for media_type in _TYPES.values()}

    @routes.get("/briefing", response_class=Response, responses={200: {"content": documents}})
    def get_briefing(
        span: Span,
        field: Fields,
        hours: Annotated[int, Query(ge=1, le=100_000, description="The period, without `since`")] = 24,
        form: Annotated[_Form, Query(alias="format")] = "md",
        language: Language | None = None,
    ) -> Response:
        """By default, of the data's last day."""
        worded = settings.model_copy(update={"language": language or settings.language})
        period = briefed_period(store, span.since, span.until, hours, settings)
        return briefing_response(prepare_briefing(store, period, worded, field), form)

    return routes
