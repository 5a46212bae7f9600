"""Sends recorded posts at the pace at which they were written, or faster, as a crawler would."""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta

import httpx
import msgspec

from tingchao.core.post import Post
from tingchao.errors import InputError, TingchaoError

_LONGEST_GAP = timedelta(minutes=10)  # or one old pinned post would hold up the rest for days
_MOST_POSTS, _MOST_CHARACTERS = 2000, 1_000_000  # at once
_PATIENCE_SECONDS = 120  # for a `serve` that is busy, or has answered before and is starting again


def paced(posts: Iterable[Post], speed: float | None) -> Iterator[list[Post]]:
    """`posts` come in time order. Each list comes when its posts are due, so many times as fast as they were posted."""
    due, previous, batch, characters = time.monotonic(), None, list[Post](), 0
    for post in posts:
        if speed and previous:
            due += min(post.created_at - previous, _LONGEST_GAP).total_seconds() / speed
        if batch and (due > time.monotonic() or len(batch) >= _MOST_POSTS or characters >= _MOST_CHARACTERS):
            yield batch
            batch, characters = [], 0
        time.sleep(max(due - time.monotonic(), 0))
        previous, characters = post.created_at, characters + len(post.text) + len(post.raw_text)
        batch.append(post)
    if batch:
        yield batch


def send_over_http(batches: Iterable[list[Post]], url: str, token: str | None, report: Callable[[int], None]) -> int:
    """To the API of a running `serve`. Returns how many it had already."""
    headers = {"Content-Type": "application/x-ndjson"} | ({"Authorization": f"Bearer {token}"} if token else {})
    try:
        with httpx.Client(
            base_url=url, headers=headers, timeout=httpx.Timeout(None, connect=5), trust_env=False
        ) as api:
            _checked(api.get("/api/status"))
            known = 0
            for batch in batches:
                known += _post(api, msgspec.json.Encoder().encode_lines(batch)).json()["duplicates"]
                report(len(batch))
            return known
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError) as error:
        raise TingchaoError(
            f"Cannot send to `tingchao serve` at {url} ({error}). Running this again counts no post twice."
        ) from None


def _post(api: httpx.Client, body: bytes) -> httpx.Response:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            response = api.post("/api/posts", content=body)
            if response.status_code not in (429, 503) or time.monotonic() > deadline:
                return _checked(response)
        except httpx.TransportError:
            if time.monotonic() > deadline:
                raise
        time.sleep(1)


def _checked(response: httpx.Response) -> httpx.Response:
    if response.status_code == 401:
        raise InputError("That `serve` needs its token. Put it in TINGCHAO_TOKEN.")
    if not response.is_success:
        raise ValueError(f"{response.status_code} {response.text[:200]}")
    return response
