"""`demo`: the invented stream, tracked at once or played live."""

import threading
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from tingchao.cli.daemon import run_until_stopped
from tingchao.cli.output import note
from tingchao.cli.run import track
from tingchao.core.post import Post
from tingchao.core.settings import Settings
from tingchao.demo.stream import invented_records
from tingchao.errors import TingchaoError
from tingchao.ingest.records import PostMaker
from tingchao.ingest.spool import packed

# Whatever real data, feeds and channels are set up.
_APART: dict[str, object] = {"clickhouse": None, "retention_days": None, "kafka": None, "encoded": False}
_APART |= {"follow": None, "channels": {}, "brief_at": None}


def run_demo(settings: Settings, data: Path) -> None:
    track(packed(_invented_posts()), settings.model_copy(update=_APART | {"data": data}), top=20)


def play(settings: Settings, data: Path | None, speed: float) -> NoReturn:
    """Without a data directory it leaves nothing behind, so that it plays from the start each time."""
    from tingchao.stream.assembly import run_service
    from tingchao.stream.sending import paced, send_over_http
    from tingchao.web.server import WebServer

    posts, token = list(_invented_posts()), settings.token.get_secret_value() if settings.token else None
    minutes = (posts[-1].created_at - posts[0].created_at).total_seconds() / speed / 60

    def feed(url: str) -> None:
        try:
            send_over_http([posts[:1]], url, token, lambda _: None)  # which waits until the tracker is ready
            note(f"Open {url}/ to watch three days go by in {max(minutes, 1):.0f} min. Ctrl-C stops it.")
            send_over_http(paced(posts[1:], speed), url, token, lambda _: None)
            note("The stream has ended. The dashboard stays open until you press Ctrl-C.")
        except TingchaoError as error:
            note(str(error))

    def job(stopping: threading.Event) -> None:
        with nullcontext(data) if data else TemporaryDirectory(prefix="tingchao-demo-") as folder:
            chosen = settings.model_copy(update=_APART | {"data": Path(folder)})
            run_service(chosen, WebServer(chosen), stopping, feed)

    run_until_stopped(job)


def _invented_posts() -> Iterator[Post]:
    note("Every post, name and event in this demo is invented.")
    return map(PostMaker().make, invented_records())
