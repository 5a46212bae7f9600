"""Reads one message of a source, whatever it holds."""

from dataclasses import replace

from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest.files import read_json
from tingchao.ingest.records import Hints

MAX_MESSAGE_BYTES = 256_000  # so that a post, encoded, still fits a Kafka broker's default limit
MAX_MESSAGE_RECORDS = 2000


def read_message(body: bytes, source: str, line: int, hints: Hints) -> list[Post | Reject]:
    """One or more records of its JSON. It never raises: what cannot be read is a reject, at this `source` and `line`.

    `Hints.of(settings)` gives the hints, which hold the user's names for columns.

    >>> [(record.line, record.reason) for record in read_message(b" ", "feed", 7, Hints())]
    [(7, 'an empty message')]
    """
    records: list[Post | Reject] = []
    reason = "an empty message"
    if len(body) > MAX_MESSAGE_BYTES:
        reason = f"a message of {len(body):,} bytes; the limit is {MAX_MESSAGE_BYTES:,}"
    elif body.strip():
        try:
            records = read_json(body, source, hints, MAX_MESSAGE_RECORDS)
            reason = "no post in the message"
        except Exception as error:  # even a fault of ours must not stall the source
            reason = str(error) if isinstance(error, InputError) else f"unreadable: {type(error).__name__}"
    numbered = [replace(record, line=line) if isinstance(record, Reject) else record for record in records]
    return numbered or [rejected_whole(body, source, line, reason)]


def rejected_whole(body: bytes, source: str, line: int, reason: str) -> Reject:
    return Reject(source, line, reason, body[:MAX_MESSAGE_BYTES].decode(errors="replace"))
