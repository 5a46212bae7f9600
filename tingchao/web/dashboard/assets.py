"""Scripts and styles, Plotly's among them. They hold no data, so they need no token."""

import gzip
import hashlib
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

from tingchao.reports.charts import plotly_js_path
from tingchao.reports.documents.html import BLOCKS_CSS

ASSET_PREFIX = "/assets/"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


@dataclass(frozen=True)
class _Asset:
    gzipped: bytes
    etag: str


@cache
def _files() -> dict[str, Path]:
    own = Path(__file__).with_name("static").iterdir()
    return {file.name: file for file in (*own, plotly_js_path(), BLOCKS_CSS)}


@cache
def _load(file: Path) -> _Asset:
    content = file.read_bytes()
    return _Asset(gzip.compress(content, 6), f'W/"{hashlib.blake2b(content, digest_size=8).hexdigest()}"')


@cache
def unwanted_style_ids() -> list[str]:
    """Plotly adds a style sheet for maps unless the page has an element of its id. The policy would refuse it aloud."""
    return re.findall(r'getElementById\("([0-9a-f]{64})"\)', plotly_js_path().read_text(encoding="utf-8"))


def asset_routes() -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.get(ASSET_PREFIX + "{name}")
    def asset(request: Request, name: str) -> Response:
        file = _files().get(name)
        if file is None or file.suffix not in _TYPES:
            raise HTTPException(404, "No such asset.")
        found = _load(file)
        headers = {"ETag": found.etag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
        if request.headers.get("if-none-match") == found.etag:
            return Response(None, 304, headers)
        if "gzip" in request.headers.get("accept-encoding", ""):  # Plotly is 5 MB without
            return Response(found.gzipped, 200, headers | {"Content-Encoding": "gzip"}, _TYPES[file.suffix])
        return Response(file.read_bytes(), 200, headers, _TYPES[file.suffix])

    return routes
