"""Tries again when an LLM is busy."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from tingchao.models.llm.client import BusyLlmError

RETRY_SECONDS = (2.0, 8.0)

Result = TypeVar("Result")


def with_retries(attempt: Callable[[], Result]) -> Result:
    """Repeats `attempt` after a pause while it raises BusyLlmError. The last such error, and any other, is raised."""
    for pause in RETRY_SECONDS:
        with suppress(BusyLlmError):
            return attempt()
        time.sleep(pause)
    return attempt()
