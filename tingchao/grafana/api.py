"""Calls Grafana's HTTP API, and explains its refusals."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

import httpx

from tingchao.core.settings import Settings
from tingchao.errors import InputError, TingchaoError
from tingchao.grafana.source import Json

_ADVICE = {
    401: " Check TINGCHAO_GRAFANA_TOKEN, or the password in TINGCHAO_GRAFANA_URL.",
    403: " The service account needs the Admin role.",
}


class GrafanaError(TingchaoError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Grafana:
    def __init__(self, client: httpx.Client, address: str, settings: Settings) -> None:
        self.address = address  # fit to print
        self._client, self._settings = client, settings

    def find(self, path: str, what: str) -> Json | None:
        try:
            return self.call("GET", path, f"look up {what}")
        except GrafanaError as error:
            if error.status == httpx.codes.NOT_FOUND:
                return None
            raise

    def call(self, method: str, path: str, purpose: str, body: Json | None = None) -> Json:
        """Raises GrafanaError, whose message holds no secret."""
        try:
            response = self._client.request(method, path, json=body)
        except httpx.HTTPError as error:
            raise GrafanaError(f"Cannot reach Grafana at {self.address}: {self._quoted(error)}") from None
        status = response.status_code
        if response.is_redirect:  # not followed, since the body may hold a password
            raise GrafanaError(
                f"{self.address} redirects. Give Grafana's own address, with its scheme and path.", status
            )
        try:
            answer = response.json()
        except ValueError:
            answer = None
        if response.is_error:
            said = answer.get("message") if isinstance(answer, dict) else None
            cause = f"HTTP {status}, {self._quoted(said or response.reason_phrase).rstrip('.')}."
            raise GrafanaError(
                f"Grafana at {self.address} failed to {purpose}: {cause}{_ADVICE.get(status, '')}", status
            )
        if not isinstance(answer, dict):
            raise GrafanaError(
                f"{self.address} does not answer as Grafana does. Is a login page in front of it?", status
            )
        return answer

    def _quoted(self, said: object) -> str:
        return self._settings.without_secrets(str(said))[:400]


@contextmanager
def connect(settings: Settings) -> Iterator[Grafana]:
    if not settings.grafana_url:
        raise InputError("Name the Grafana with --url, like https://grafana.example.com, or with TINGCHAO_GRAFANA_URL.")
    url = urlsplit(settings.grafana_url.get_secret_value())
    if bool(settings.grafana_token) == bool(url.password):
        raise InputError(
            "Set TINGCHAO_GRAFANA_TOKEN to a service account's token, or put user:password@ in TINGCHAO_GRAFANA_URL, "
            "but not both."
        )
    address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"
    headers = {"X-Disable-Provenance": "true"}  # so that the rules can be changed in Grafana
    if settings.grafana_token:
        headers["Authorization"] = f"Bearer {settings.grafana_token.get_secret_value()}"
    login = (unquote(url.username or ""), unquote(url.password)) if url.password else None
    try:
        client = httpx.Client(base_url=f"{address}/api", headers=headers, auth=login, timeout=60)
    except httpx.InvalidURL as error:
        raise InputError(f"{address!r} cannot be Grafana's address: {error}") from None
    with client:
        yield Grafana(client, address, settings)
