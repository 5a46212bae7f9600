"""The address of each view, and what its parameters may be."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import AfterValidator, Field

from tingchao.core.changes import AlertKind
from tingchao.core.emotions import Tone
from tingchao.reports.briefing import prepare_briefing
from tingchao.storage.read.alerts import AlertFilter
from tingchao.web.alerting import AlertId
from tingchao.web.dashboard.answers import Answer
from tingchao.web.dashboard.importing import import_routes
from tingchao.web.dashboard.pages import language_of
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.alerts import AlertsView, AlertView
from tingchao.web.dashboard.views.explore import ExploreView
from tingchao.web.dashboard.views.insight import InsightPart, insight
from tingchao.web.dashboard.views.now import BOARD_ROWS, NowView
from tingchao.web.dashboard.views.rejects import RejectsView
from tingchao.web.dashboard.views.search import SearchBy, SearchView
from tingchao.web.dashboard.views.story import StoryView
from tingchao.web.dashboard.views.topic import TopicView
from tingchao.web.dashboard.views.watch import MOST_WATCHES, WatchView
from tingchao.web.dashboard.views.watches import WatchesView, WatchForm
from tingchao.web.dashboard.views.window import MOST_HOURS, WindowView
from tingchao.web.reading import Fields, StoryId, TopicId, found_id
from tingchao.web.reporting import Asked, document_response


def _in_range(moment: datetime) -> datetime:
    if not 2000 <= moment.year < 2100:
        raise ValueError("the year must be from 2000 to 2099")
    return moment


_Answer = Annotated[Answer, Depends()]
_Moment = Annotated[datetime, AfterValidator(_in_range)] | None
_Hours = Annotated[int | None, Query(ge=1, le=MOST_HOURS)]
_Id = Annotated[int, Field(ge=0, lt=2**63)]
_Page = Annotated[int, Query(ge=1, le=1000)]
_Compared = Annotated[list[_Id] | None, Query(max_length=100)]
_Measure = Literal["count", "share"]


def dashboard_routes(site: Site) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    def zoned(moment: datetime | None) -> datetime | None:
        return moment.replace(tzinfo=moment.tzinfo or site.settings.timezone) if moment else None

    @routes.get("/")
    def now(
        answer: _Answer,
        field: Fields,
        at: _Moment = None,
        hours: _Hours = None,
        top: Annotated[int, Query(ge=1, le=200)] = BOARD_ROWS,
    ) -> Response:
        return answer.of(NowView, site, zoned(at), hours, top, field)

    @routes.get("/briefing")
    def briefing(request: Request, field: Fields, at: _Moment = None, hours: _Hours = None) -> Response:
        settings = site.settings.model_copy(update={"language": language_of(request, site.settings)})
        period = WindowView(site, zoned(at), hours or 24).period
        return document_response(prepare_briefing(site.store, period, settings, field, site.matcher).document(), "html")

    @routes.get("/stories/{id}")
    def story(
        answer: _Answer,
        id: StoryId,
        since: _Moment = None,
        until: _Moment = None,
        measure: _Measure = "count",
        smooth: bool = False,
    ) -> Response:
        return answer.of(StoryView, site, id, zoned(since), zoned(until), measure == "share", smooth)

    @routes.get("/topics/{id}")
    def topic(
        answer: _Answer,
        id: TopicId,
        since: _Moment = None,
        until: _Moment = None,
        measure: _Measure = "count",
        smooth: bool = False,
    ) -> Response:
        return answer.of(TopicView, site, id, zoned(since), zoned(until), measure == "share", smooth)

    @routes.get("/explore")
    def explore(
        answer: _Answer,
        at: _Moment = None,
        hours: _Hours = None,
        compare: _Compared = None,
        measure: _Measure = "count",
        smooth: bool = False,
    ) -> Response:
        return answer.of(ExploreView, site, zoned(at), hours, compare or [], measure == "share", smooth)

    @routes.get("/search")
    def search(
        answer: _Answer,
        q: Annotated[str, Query(max_length=200)] = "",
        by: SearchBy = "words",
        tone: Tone | None = None,
        page: _Page = 1,
        compare: _Compared = None,
    ) -> Response:
        return answer.of(SearchView, site, q.strip(), by, tone, page, compare or [])

    @routes.get("/insight/{part}")
    def insight_part(request: Request, part: InsightPart, asked: Asked) -> Response:
        settings = site.settings.model_copy(update={"language": language_of(request, site.settings)})
        return HTMLResponse(insight(site, part, *asked, settings))

    @routes.get("/watch")
    def watch(
        answer: _Answer,
        name: Annotated[list[str], Query(min_length=1, max_length=MOST_WATCHES)],
        at: _Moment = None,
        hours: _Hours = None,
    ) -> Response:
        return answer.of(WatchView, site, name, zoned(at), hours or 24)

    @routes.get("/alerts")
    def alerts(
        answer: _Answer,
        until: _Moment = None,
        kind: AlertKind | None = None,
        topic: _Id | None = None,
        story: _Id | None = None,
        watch: Annotated[str | None, Query(max_length=100)] = None,
        notable: bool = False,
        unacknowledged: bool = False,
        failed: bool = False,
        page: _Page = 1,
    ) -> Response:
        story = story and found_id(site.store, story)
        wanted = AlertFilter(None, kind, topic, watch, notable, unacknowledged, story, failed)
        return answer.of(AlertsView, site, wanted, zoned(until), page)

    @routes.get("/alerts/{id:path}")
    def alert(answer: _Answer, id: AlertId) -> Response:
        return answer.of(AlertView, site, id)

    @routes.get("/watches")
    def watches(answer: _Answer, form: Annotated[WatchForm, Depends(WatchForm.of)]) -> Response:
        return answer.of(WatchesView, site, form)

    @routes.get("/rejects")
    def rejects(answer: _Answer, source: Annotated[str, Query(max_length=300)] = "", page: _Page = 1) -> Response:
        return answer.of(RejectsView, site, source, page)

    routes.include_router(import_routes(site))
    return routes
