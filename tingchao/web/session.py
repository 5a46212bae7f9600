"""Lets a browser sign in with the token once, and show a cookie from then on."""

import hmac
import time

from fastapi import APIRouter, HTTPException, Request, Response

SESSION_SECONDS = 30 * 86_400


class Sessions:
    """The cookie is its expiry, signed with the token. So a standby honours it, and a new token ends every session."""

    def __init__(self, token: str) -> None:
        self._key = token.encode()
        self.cookie_name = f"tingchao-{self._signature('name')[:8]}"  # browsers share cookies among a host's ports

    def issue(self) -> str:
        expiry = str(int(time.time()) + SESSION_SECONDS)
        return f"{expiry}.{self._signature(expiry)}"

    def is_valid(self, cookies: dict[str, str]) -> bool:
        expiry, _, signature = cookies.get(self.cookie_name, "").partition(".")
        is_signed = hmac.compare_digest(signature.encode(), self._signature(expiry).encode())
        return is_signed and expiry.isdecimal() and int(expiry) > time.time()

    def _signature(self, text: str) -> str:
        return hmac.new(self._key, f"session:{text}".encode(), "sha256").hexdigest()


def session_routes(sessions: Sessions) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.post("/session", status_code=204)
    async def sign_in(request: Request, response: Response) -> None:
        """The guard has checked the token."""
        if not request.headers.get("authorization", "").partition(" ")[2]:
            raise HTTPException(401, "A session cannot renew itself. Send the token.")
        is_secure = request.headers.get("origin", "").startswith("https:")
        # Lax, so that a link in a pushed message opens signed in.
        response.set_cookie(
            sessions.cookie_name, sessions.issue(), SESSION_SECONDS, httponly=True, samesite="lax", secure=is_secure
        )

    @routes.delete("/session", status_code=204)
    async def sign_out(response: Response) -> None:
        response.delete_cookie(sessions.cookie_name)

    return routes
