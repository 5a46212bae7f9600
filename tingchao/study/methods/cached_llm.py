"""An LLM whose replies are kept in a file as they come, so that a study resumes where it stopped and pays once."""

import hashlib
import json
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tingchao.core.settings import Settings
from tingchao.errors import InputError
from tingchao.models.llm.client import Llm
from tingchao.models.llm.retry import with_retries


class CachedLlm(Llm):
    def __init__(self, settings: Settings, file: Path | None) -> None:
        super().__init__(settings)
        self.calls = 0  # those that the file could not answer
        self._file, self._lock = file, threading.Lock()
        self._replies: dict[str, dict[str, Any]] = {}
        for line in file.read_bytes().splitlines() if file and file.is_file() else ():
            with suppress(ValueError, TypeError):  # a kill may have cut a line short
                self._replies.update(json.loads(line))

    def ask(self, instructions: str, data: str, schema: dict[str, Any]) -> dict[str, Any]:
        key = hashlib.sha256(json.dumps([self.model, instructions, data]).encode()).hexdigest()
        if key not in self._replies:
            self.calls += 1
            self._keep(key, with_retries(partial(super().ask, instructions, data, schema)))
        return self._replies[key]

    def _keep(self, key: str, reply: dict[str, Any]) -> None:
        self._replies[key] = reply
        if self._file is None:
            return
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, self._file.open("a", encoding="utf-8") as lines:
                lines.write(f"\n{json.dumps({key: reply})}")
        except OSError as error:
            raise InputError(f"Cannot write {self._file}: {error.strerror}") from error
