"""What every request must pass: a known Host, no foreign Origin, and the token, or a session, if one is set."""

import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from tingchao.core.settings import Settings
from tingchao.errors import InputError, StorageError
from tingchao.web.dashboard.assets import ASSET_PREFIX
from tingchao.web.refusals import refusal
from tingchao.web.session import Sessions

SHORTEST_TOKEN = 16
PRIVATE_PREFIX = "/private/"
_PROBES = ("/healthz", "/readyz")
_OUTSIDE_NAMES = ("public_url", "published_url", "allowed_hosts")
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def check_exposure(settings: Settings) -> None:
    """Raises InputError if a setting lets other machines in, directly or through a proxy, without a good token."""
    openings = [] if is_loopback(settings.host) else [f"Listening on {settings.host}"]
    openings += [f"The setting {name}" for name in _OUTSIDE_NAMES if getattr(settings, name)]
    if openings and len(settings.token.get_secret_value() if settings.token else "") < SHORTEST_TOKEN:
        raise InputError(
            f"{openings[0]} opens the posts to other machines, so it needs a token of at least "
            f"{SHORTEST_TOKEN} characters. Set one with: export TINGCHAO_TOKEN=$(openssl rand -hex 24)"
        )


class Guard:
    """A page on another site can send requests to 127.0.0.1, or rebind its own name to it. Its headers give it away."""

    def __init__(self, app: ASGIApp, settings: Settings, private_key: str, sessions: Sessions | None) -> None:
        self._app, self._settings, self._private_key, self._sessions = app, settings, private_key, sessions
        self._token = settings.token.get_secret_value() if settings.token else None
        self._is_exposed = not is_loopback(settings.host)
        own_names = [settings.host, socket.gethostname()] if self._is_exposed else []
        own_names += [url.host for url in (settings.public_url, settings.published_url) if url and url.host]
        self._names = {name.lower() for name in own_names + settings.allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = await self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._is_own(host):
            detail = "This Host is not known here. Add its name to the setting allowed_hosts."
            return JSONResponse({"detail": detail}, 403)
        if _is_foreign(request, host):
            return JSONResponse({"detail": "Requests from other sites are refused."}, 403)
        if not self._token and any(name in request.headers for name in _PROXY_HEADERS):
            return JSONResponse({"detail": "Requests through a proxy are refused unless serve has a token."}, 403)
        try:
            if await self._is_authorised(request):
                return None
        except StorageError:  # its message is not for someone who may have signed out
            detail = "ClickHouse cannot be reached, so your session cannot be checked."
            return refusal(request, self._settings, 503, detail, {"Retry-After": "1"})
        detail = "Send the token as: Authorization: Bearer TOKEN"
        return refusal(request, self._settings, 401, detail, {"WWW-Authenticate": "Bearer"})

    async def _is_authorised(self, request: Request) -> bool:
        path, headers = request.scope["path"], request.headers
        given = headers.get("authorization", "").partition(" ")[2].encode()
        if path.startswith(PRIVATE_PREFIX):
            return secrets.compare_digest(given, self._private_key.encode())
        if not self._token or path in _PROBES or path.startswith(ASSET_PREFIX):
            return True
        if given:
            return secrets.compare_digest(given, self._token.encode())
        # A browser sends its cookie unasked, so a change must also name its Origin, which has been checked.
        is_meant = request.method in ("GET", "HEAD") or "origin" in headers
        return bool(is_meant and self._sessions and await run_in_threadpool(self._sessions.is_valid, request.cookies))

    def _is_own(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return "@" not in host and (
            is_loopback(name) or name in self._names or bool(self._is_exposed and _address(name))
        )


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_foreign(request: Request, host: str) -> bool:
    """Another site may link to a page. Its images and scripts name no Origin, but say where they come from."""
    headers = request.headers
    if headers.get("sec-fetch-site") in ("cross-site", "same-site") and headers.get("sec-fetch-mode") != "navigate":
        return True
    return headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}")
