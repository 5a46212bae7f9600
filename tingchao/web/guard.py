"""What every request must pass: a known Host, no foreign Origin, and the token if one is set."""

import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from tingchao.config import Settings
from tingchao.errors import InputError

SHORTEST_TOKEN = 16
PRIVATE_PREFIX = "/private/"
_PROBES = ("/healthz", "/readyz")


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def check_exposure(settings: Settings) -> None:
    if (
        not is_loopback(settings.host)
        and len(settings.token.get_secret_value() if settings.token else "") < SHORTEST_TOKEN
    ):
        raise InputError(
            f"Listening on {settings.host} opens the posts to other machines, so it needs a token of at least "
            f"{SHORTEST_TOKEN} characters. Set one with: export TINGCHAO_TOKEN=$(openssl rand -hex 24)"
        )


class Guard:
    """A page on another site can send requests to 127.0.0.1, or rebind its own name to it. Its headers give it away."""

    def __init__(self, app: ASGIApp, settings: Settings, private_key: str) -> None:
        self._app, self._private_key = app, private_key
        self._token = settings.token.get_secret_value() if settings.token else None
        self._is_exposed = not is_loopback(settings.host)
        own_names = [settings.host, socket.gethostname()] if self._is_exposed else []
        self._names = {name.lower() for name in own_names + settings.allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope["path"], Headers(scope=scope)) if scope["type"] != "lifespan" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> JSONResponse | None:
        host = headers.get("host", "").lower()
        if not self._is_own(host):
            return _refused(403, "This Host is not known here. Add its name to the setting allowed_hosts.")
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return _refused(403, "Requests from other sites are refused.")
        needed = self._private_key if path.startswith(PRIVATE_PREFIX) else self._token
        given = headers.get("authorization", "").partition(" ")[2]
        if needed and path not in _PROBES and not secrets.compare_digest(given.encode(), needed.encode()):
            return _refused(401, "Send the token as: Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"})
        return None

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


def _refused(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
