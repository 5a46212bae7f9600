"""The API for an analyst's questions: the briefing, the event report, viewpoints and spread."""

import re
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query, Response

from tingchao.core.settings import Language, Settings
from tingchao.reports import records
from tingchao.reports.briefing import briefed_period, prepare_briefing
from tingchao.reports.documents.blocks import Document
from tingchao.reports.documents.files import MEDIA_TYPES, Form, rendered
from tingchao.reports.documents.html import POLICY
from tingchao.reports.event_report import event_report
from tingchao.reports.focus import Question
from tingchao.reports.matching import Matcher
from tingchao.reports.spread import spread_of
from tingchao.reports.viewpoints import viewpoints_of
from tingchao.storage.read.periods import Period
from tingchao.storage.store import Row, Store
from tingchao.web import shapes
from tingchao.web.reading import Fields, Span

_Id = Annotated[int | None, Query(ge=0, lt=2**63)]
_Text = Annotated[str | None, Query(max_length=200)]
_Form = Annotated[Form, Query(alias="format")]
_DOCUMENTS: dict[int | str, dict[str, Any]] = {
    200: {"content": {media_type: {"schema": {"type": "string"}} for media_type in MEDIA_TYPES.values()}}
}


def _asked(
    span: Span, story: _Id = None, topic: _Id = None, watch: _Text = None, words: _Text = None, post: _Text = None
) -> tuple[Question, Period]:
    return Question(story, topic, watch, words, post), Period.between(span.since, span.until)


Asked = Annotated[tuple[Question, Period], Depends(_asked)]


def document_response(document: Document, form: Form) -> Response:
    """The page holds its own styles, so it has its own policy."""
    headers = {"Content-Security-Policy": f"{POLICY}; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"}
    name = quote(re.sub(r"\W+", "-", document.title).strip("-")[:60])
    headers["Content-Disposition"] = f"{'attachment' if form == 'docx' else 'inline'}; filename*=UTF-8''{name}.{form}"
    return Response(rendered(document, form), 200, headers, MEDIA_TYPES[form])


def reporting_routes(store: Store, settings: Settings, matcher: Matcher) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def worded(language: Language | None) -> Settings:
        return settings.model_copy(update={"language": language or settings.language})

    @routes.get("/briefing", response_class=Response, responses=_DOCUMENTS)
    def get_briefing(
        span: Span,
        field: Fields,
        hours: Annotated[int, Query(ge=1, le=100_000, description="The period, without `since`")] = 24,
        form: _Form = "md",
        language: Language | None = None,
    ) -> Response:
        """By default, of the data's last day."""
        period = briefed_period(store, span.since, span.until, hours, settings)
        return document_response(prepare_briefing(store, period, worded(language), field, matcher).document(), form)

    @routes.get("/report", response_class=Response, responses=_DOCUMENTS)
    def get_report(asked: Asked, form: _Form = "md", language: Language | None = None) -> Response:
        """The event report on one of `story`, `topic`, `watch`, `words` and `post`."""
        question, period = asked
        return document_response(
            event_report(store, question.focus(store, matcher, period), period, worded(language)), form
        )

    @routes.get("/viewpoints", response_model=shapes.Viewpoints)
    def get_viewpoints(asked: Asked, language: Language | None = None) -> Row:
        """Of one of `story`, `topic`, `watch`, `words` and `post`."""
        question, period = asked
        scope = question.focus(store, matcher, period).scope
        return records.viewpoints_record(viewpoints_of(store, scope, period, worded(language)))

    @routes.get("/spread", response_model=shapes.Spread)
    def get_spread(asked: Asked) -> Row:
        """Of one of `story`, `topic`, `watch`, `words` and `post`."""
        question, period = asked
        return records.spread_record(spread_of(store, question.focus(store, matcher, period).scope, period))

    return routes
