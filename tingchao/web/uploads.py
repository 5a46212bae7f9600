"""Receives request bodies, so that a slow one holds up no other and takes next to no memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from fastapi import HTTPException, Request

from tingchao.stream.replies import UnavailableError

UPLOAD_SECONDS = 60
_BODIES_AT_ONCE = 4
_UNSPOOLED_BYTES = 65_536


class Uploads:
    """A body waits in a file without a name, which no kill can leave behind. Only a complete one takes a turn."""

    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(_BODIES_AT_ONCE)

    @asynccontextmanager
    async def body_of(self, request: Request) -> AsyncIterator[bytes]:
        with SpooledTemporaryFile(_UNSPOOLED_BYTES) as file:
            await receive(request, file, UPLOAD_SECONDS)
            async with self._turns:
                yield file.read()


async def receive(request: Request, file: IO[bytes], seconds: float) -> None:
    """Leaves the file at its start."""
    try:
        async with asyncio.timeout(seconds):
            async for chunk in request.stream():
                file.write(chunk)
        file.seek(0)
    except TimeoutError:
        raise HTTPException(408, f"The body took over {seconds} s to come.", {"Connection": "close"}) from None
    except OSError as error:
        raise UnavailableError(f"The body could not be kept on disk: {error.strerror}.") from error
