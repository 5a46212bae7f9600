"""A view's address gives its page, its charts with `draw`, or its data with `download`."""

import io
from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import StringConstraints

from tingchao.errors import InputError
from tingchao.reports.charts import Canvas
from tingchao.reports.charts.chart import LEAST_WIDTH
from tingchao.reports.spreadsheets import write_csv, write_xlsx
from tingchao.web.dashboard.pages import language_of, page
from tingchao.web.dashboard.views.view import View

_WIDEST = 4000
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

    def of(self, view: View) -> Response:
        if self._draw:
            view = view.site.view_cache.take(self._address) or view
            return JSONResponse(dict(self._figure(view, *wanted.split(":")) for wanted in self._draw))
        if self._download:
            return self._file(view, self._download)
        response = page(self._request, view.settings, view.template, view=view)
        if view.charts:
            view.site.view_cache.keep(self._address, view)
        return response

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
        canvas = Canvas(fitted, language_of(self._request, view.settings), zone, view.clock.astimezone(zone).year)
        return name, view.charts[name](canvas).figure

    def _file(self, view: View, name: str) -> Response:
        if name not in view.downloads:
            raise InputError(f"This view has no download {name}. It has: {', '.join(view.downloads) or 'none'}")
        names, fetch = view.downloads[name].columns.split(), view.downloads[name].rows
        rows = [{column: row[column] for column in names} for row in fetch()]
        columns = {c: "DateTime" if any(isinstance(row[c], datetime) for row in rows) else "" for c in names}
        (write, media_type), file = _FORMATS[self._form], io.BytesIO()
        write(file, columns, rows, view.settings.timezone)
        disposition = f'attachment; filename="tingchao-{view.template}-{name}.{self._form}"'
        return Response(file.getvalue(), 200, {"Content-Disposition": disposition}, media_type)
