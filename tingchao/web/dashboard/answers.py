"""A view's address gives its page, its charts with `draw`, or its data with `download`."""

import re
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import IO, Annotated, Concatenate, Literal, ParamSpec
from urllib.parse import quote

from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, StreamingResponse
from pydantic import StringConstraints

from tingchao.errors import InputError
from tingchao.reports.charts import Canvas
from tingchao.reports.charts.chart import LEAST_WIDTH
from tingchao.reports.spreadsheets import write_csv, write_xlsx
from tingchao.web.dashboard.pages import language_of, page
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.view import View

_P = ParamSpec("_P")
_WIDEST = 4000
_REFRESH = "X-Tingchao-Refresh"
_TIME_COLUMN = re.compile(r"(^|_)(at|bucket|start)$")
_FORMATS = {
    "csv": (write_csv, "text/csv"),
    "xlsx": (write_xlsx, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
}
_NameAndWidth = Annotated[str, StringConstraints(pattern=r"^[a-z]+:[0-9]{1,5}$")]


class Answer:
    def __init__(
        self,
        request: Request,
        draw: Annotated[list[_NameAndWidth] | None, Query(max_length=10)] = None,
        download: str | None = None,
        form: Annotated[Literal["csv", "xlsx"], Query(alias="format")] = "csv",
    ) -> None:
        self._request, self._draw, self._download, self._form = request, draw, download, form

    def of(
        self, kind: Callable[Concatenate[Site, _P], View], site: Site, /, *args: _P.args, **more: _P.kwargs
    ) -> Response:
        """The view is made only if none that is kept will do, since making it may take queries."""
        make, shared_as = partial(kind, site, *args, **more), (self._address, language_of(self._request, site.settings))
        if self._draw:
            view = site.view_cache.take(self._address) or (site.shared_pages.peek(shared_as) or (make(),))[0]
            return JSONResponse(dict(self._figure(view, *wanted.split(":")) for wanted in self._draw))
        if self._download:
            return self._file(make(), self._download)
        if _REFRESH in self._request.headers:
            (_, response), is_new = site.shared_pages.get(shared_as, lambda: self._page(make()))
            return HTMLResponse(response.body, headers={_REFRESH: "new" if is_new else "shared"})
        return self._page(make())[1]

    def _page(self, view: View) -> tuple[View, Response]:
        response = page(self._request, view.settings, view.template, view=view)
        if view.charts:
            view.site.view_cache.keep(self._address, view)
        return view, response

    @property
    def _address(self) -> tuple[object, ...]:
        parameters = self._request.query_params.multi_items()
        return self._request.url.path, *(pair for pair in parameters if pair[0] != "draw")

    def _figure(self, view: View, name: str, width: str) -> tuple[str, object]:
        """Labels are laid out on the server, so the page says how wide each chart's place turned out."""
        if name not in view.charts:
            raise InputError(f"This view has no chart {name}. It has: {', '.join(view.charts) or 'none'}")
        fitted = min(max(int(width), LEAST_WIDTH), _WIDEST)
        zone = view.settings.timezone
        year = view.clock.astimezone(zone).year  # which goes without saying only if it is the reader's too
        canvas = Canvas(
            fitted, language_of(self._request, view.settings), zone, year * (year == datetime.now(UTC).year)
        )
        if (name, canvas) not in view.drawn:
            view.drawn[name, canvas] = view.charts[name](canvas).figure
        return name, view.drawn[name, canvas]

    def _file(self, view: View, name: str) -> Response:
        if name not in view.downloads:
            raise InputError(f"This view has no download {name}. It has: {', '.join(view.downloads) or 'none'}")
        names, fetch = view.downloads[name].columns.split(), view.downloads[name].rows
        columns = {column: "DateTime" if _TIME_COLUMN.search(column) else "" for column in names}
        (write, media_type), file = _FORMATS[self._form], tempfile.TemporaryFile()  # noqa: SIM115
        write(file, columns, ({column: row[column] for column in names} for row in fetch()), view.settings.timezone)
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(_file_name(view, name))}.{self._form}"}
        return StreamingResponse(_content(file), 200, headers | {"Content-Length": str(file.seek(0, 2))}, media_type)


def _file_name(view: View, download: str) -> str:
    zone = view.settings.timezone
    about = (
        f"{it.astimezone(zone):%Y%m%d-%H%M}" if isinstance(it, datetime) else str(it)[:30] for it in view.file_name
    )
    return re.sub(r"\W+", "-", "-".join(["tingchao", *dict.fromkeys([view.template, download]), *about])).strip("-")


def _content(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")
