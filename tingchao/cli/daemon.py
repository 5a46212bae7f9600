"""Runs a long-lived job so that SIGTERM and Ctrl-C end it well and in time."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from tingchao.cli.output import note
from tingchao.errors import TingchaoError

STOP_SECONDS = 8.5  # Docker sends SIGKILL after ten


def run_until_stopped(job: Callable[[threading.Event], None]) -> NoReturn:
    """`job` should return soon after its event is set. If it does not, leaving is as safe as kill -9 is."""
    stopping, exit_codes = threading.Event(), [0]
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())

    def work() -> None:
        try:
            job(stopping)
        except TingchaoError as error:
            note(f"Error: {error}")
            exit_codes.append(error.exit_code)
        except Exception:
            logging.getLogger(__name__).exception("Stopped by a fault. What was acknowledged is stored.")
            exit_codes.append(1)
        stopping.set()

    worker = threading.Thread(target=work, name="job", daemon=True)
    worker.start()
    while not stopping.wait(0.2):
        pass
    worker.join(STOP_SECONDS)
    sys.stderr.flush()
    os._exit(exit_codes[-1])  # Faust's threads, and a call to a server that hangs, would hold up a normal exit
