"""The addresses by which a file is dropped, checked and loaded."""

import tempfile
from contextlib import ExitStack
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from tingchao.ingest.values import storable
from tingchao.stream.imports import Import
from tingchao.web.dashboard.answers import Answer
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.imports import ImportsView, ImportView, ReadingForm
from tingchao.web.uploads import receive

UPLOAD_PATH, MAX_UPLOAD_BYTES = "/uploads", 2_000_000_000
_UPLOAD_SECONDS = 3600


def import_routes(site: Site) -> APIRouter:
    routes = APIRouter()

    def found(key: str) -> Import:
        if not (kept := site.imports.get(key)):
            raise HTTPException(404, "That file is no longer kept. Drop it again.")
        return kept

    @routes.post(UPLOAD_PATH)
    async def upload(request: Request, name: Annotated[str, Query(min_length=1, max_length=255)]) -> dict[str, str]:
        site.imports.check_room()
        with ExitStack() as unfinished:
            file = unfinished.enter_context(tempfile.TemporaryFile())
            await receive(request, file, _UPLOAD_SECONDS)
            site.imports.check_room()
            unfinished.pop_all()
        return {"address": f"/imports/{site.imports.add(storable(name), file).id}"}

    @routes.get("/imports")
    def imports(answer: Annotated[Answer, Depends()]) -> Response:
        return answer.of(ImportsView, site)

    @routes.get("/imports/{key}")
    def check(answer: Annotated[Answer, Depends()], key: str, form: Annotated[ReadingForm, Depends()]) -> Response:
        return answer.of(ImportView, site, found(key), form)

    @routes.post("/imports/{key}", status_code=202)
    def load(key: str, form: ReadingForm) -> None:
        found(key).start(form.hints(site.settings))

    @routes.delete("/imports/{key}", status_code=204)
    def discard(key: str) -> None:
        site.imports.discard(key)

    return routes
