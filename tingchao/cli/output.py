"""Data goes to stdout and notes to stderr. A post's text never reaches a terminal as markup or control codes."""

import logging
import shlex
import sys
from collections.abc import Mapping
from datetime import datetime
from zoneinfo import ZoneInfo

from rich import progress as bars
from rich.console import Console

from tingchao.core.settings import Settings
from tingchao.reports.json_lines import json_line
from tingchao.text.display import printable

_PIPE_WIDTH = 140


def console(*, stderr: bool = False) -> Console:
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def progress_bar() -> bars.Progress:
    stderr = console(stderr=True)
    return bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=stderr,
        transient=True,
        disable=not stderr.is_terminal,
    )


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


def command(words: str, settings: Settings) -> str:
    """A command for the user to copy."""
    if settings.clickhouse:  # its URL may hold a password
        return f"tingchao {words}"
    return f"tingchao {words} --data {shlex.quote(str(settings.data))}"


def counted(number: int, noun: str) -> str:
    plural = "stories" if noun == "story" else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def minute(moment: datetime, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}"


def log_to_stderr(settings: Settings) -> None:
    class Redacting(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return printable(settings.without_secrets(super().format(record)))

    handler = logging.StreamHandler()
    handler.setFormatter(Redacting("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("tingchao").setLevel(logging.INFO)
    # These log each retry. What matters of it comes back as an exception, and is logged once.
    for name in ("aiokafka", "clickhouse_connect", "faust", "kafka", "mode", "urllib3"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)


def print_json(record: Mapping[str, object], zone: ZoneInfo) -> None:
    print(json_line(record, zone))
