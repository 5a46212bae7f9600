"""Commands for the live service."""

import threading
from pathlib import Path
from typing import Annotated

import typer

from tingchao.cli.options import EMOTION, KAFKA, LLM, MODEL, READING, STORAGE, TRACKING, Files, with_settings
from tingchao.core.settings import Settings
from tingchao.errors import InputError, TingchaoError

app = typer.Typer()
notify_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Check the channels that alerts go to.")


@app.command()
@with_settings(*STORAGE, "host", "port", "follow", *KAFKA, *TRACKING, "timezone", *READING, *LLM)
def serve(
    settings: Settings,
    encoded: Annotated[bool, typer.Option("--encoded", help="Read what `tingchao encode` workers write.")] = False,
) -> None:
    """Track posts live, from a folder, HTTP and Kafka, and show the dashboard."""
    from tingchao.cli.daemon import run_until_stopped

    def job(stopping: threading.Event) -> None:
        from tingchao.stream.assembly import run_service
        from tingchao.web.server import WebServer

        chosen = settings.model_copy(update={"encoded": encoded or settings.encoded})
        run_service(chosen, WebServer(chosen), stopping)

    run_until_stopped(job)


@app.command()
@with_settings(*KAFKA, *MODEL, *EMOTION)
def encode(
    settings: Settings,
    heartbeat: Annotated[Path | None, typer.Option(metavar="FILE", help="Touch it while all is well.")] = None,
) -> None:
    """Clean and encode a Kafka topic's posts for `serve --encoded`. Run as many as you need."""
    from tingchao.cli.daemon import run_until_stopped

    def job(stopping: threading.Event) -> None:
        from tingchao.stream.sources.kafka.encoding import EncodingWorker

        EncodingWorker(settings).run(stopping, heartbeat)

    run_until_stopped(job)


@app.command()
@with_settings(*KAFKA, *READING)
def produce(
    settings: Settings,
    files: Files,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="A running `serve`, like http://127.0.0.1:8600.")
    ] = None,
    speed: Annotated[
        float | None, typer.Option(min=0.001, metavar="N", help="N times real time. [default: full speed]")
    ] = None,
) -> None:
    """Send the files' posts to a running `serve` or to Kafka, in time order."""
    from contextlib import closing
    from functools import partial

    from tingchao.cli.output import counted, note, progress_bar
    from tingchao.ingest.files import read_files
    from tingchao.ingest.records import Hints
    from tingchao.ingest.spool import Spool
    from tingchao.stream.sending import paced, send_over_http

    if not (url or settings.kafka):
        raise InputError("Say where to send the posts, with --url http://127.0.0.1:8600 or --kafka HOST:PORT.")
    if url and (not url.startswith(("http://", "https://")) or "@" in url):
        raise InputError("--url must be like http://127.0.0.1:8600, without a user or a password.")
    with closing(Spool(read_files(files, Hints.of(settings), note))) as spool, progress_bar() as bar:
        batches, known = paced(spool.in_time_order(), speed), 0
        report = partial(bar.advance, bar.add_task("Sending", total=spool.post_count))
        if url:
            known = send_over_http(batches, url, settings.token.get_secret_value() if settings.token else None, report)
        else:
            from tingchao.stream.sources.kafka.producer import produce

            produce(batches, settings, report)
    had = f" It had {known:,} of them already." * bool(known)
    unsent = f" {counted(spool.reject_count, 'record')} could not be read; `tingchao preview` says why."
    note(
        f"{counted(spool.post_count, 'post')} sent to {url or settings.topic}.{had}{unsent * bool(spool.reject_count)}"
    )


@notify_app.command()
@with_settings("language")
def test(settings: Settings, channel: Annotated[str | None, typer.Argument(help="[default: all]")] = None) -> None:
    """Send a test message."""
    from tingchao.cli.output import note
    from tingchao.notify.channels import DeliveryError, Notification, send
    from tingchao.reports.wording import words

    chosen = {name: each for name, each in settings.channels.items() if channel in (None, name)}
    if not chosen:
        known = ", ".join(settings.channels) or "none; docs/alerts.md shows how to add one"
        raise InputError(f"No such channel. tingchao.toml has: {known}")
    failed = []
    for name, each in chosen.items():
        try:
            send(each, Notification("test", words(settings.language)["test"], []))
            note(f"{name}: sent.")
        except DeliveryError as error:
            note(f"{name}: {settings.without_secrets(str(error))}")
            failed.append(name)
    if failed:
        raise TingchaoError(f"Could not send to {', '.join(failed)}.")
