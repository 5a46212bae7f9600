"""Lets a browser sign in with the token once, and show a cookie from then on."""

import hmac
import secrets
import time

from fastapi import APIRouter, HTTPException, Request, Response

from tingchao.storage.sign_outs import has_signed_out, record_sign_out
from tingchao.storage.store import Store

SESSION_SECONDS = 30 * 86_400


class Sessions:
    """The cookie is a random id and an expiry, signed with the token.

    So a standby honours it, and a new token ends every session. One that is ended sooner is listed in storage.
    """

    def __init__(self, token: str, store: Store) -> None:
        self._key, self._store = token.encode(), store
        self.cookie_name = f"tingchao-{self._signature('name')[:8]}"  # browsers share cookies among a host's ports

    def issue(self) -> str:
        claim = f"{secrets.token_hex(16)}.{int(time.time()) + SESSION_SECONDS}"
        return f"{claim}.{self._signature(claim)}"

    def is_valid(self, cookies: dict[str, str]) -> bool:
        """Raises StorageError when it cannot be known."""
        session = self._session_in(cookies)
        return session is not None and not has_signed_out(self._store, session[0])

    def end(self, cookies: dict[str, str]) -> None:
        if session := self._session_in(cookies):
            record_sign_out(self._store, *session)

    def _session_in(self, cookies: dict[str, str]) -> tuple[str, int] | None:
        """Its id and expiry, unless it is forged or has expired."""
        claim, _, signature = cookies.get(self.cookie_name, "").rpartition(".")
        session, _, expiry = claim.partition(".")
        is_signed = hmac.compare_digest(signature.encode(), self._signature(claim).encode())
        return (session, int(expiry)) if is_signed and expiry.isdecimal() and int(expiry) > time.time() else None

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
    def sign_out(request: Request, response: Response) -> None:
        sessions.end(request.cookies)
        response.delete_cookie(sessions.cookie_name)

    return routes
