"""Turns messages from the outbox into text for people."""

import hashlib
import socket
from datetime import datetime
from urllib.parse import quote

from tingchao.core.changes import SEVERITIES
from tingchao.core.settings import Settings
from tingchao.notify.channels import Notification
from tingchao.reports.plain_text import harmless
from tingchao.reports.wording import post_link, words
from tingchao.storage.store import Row
from tingchao.text.display import excerpt

_EXCERPT = 100
_DIGEST_LINES = 30


def alert_path(alert_id: str) -> str:
    """Where the dashboard shows it.

    >>> alert_path("watch-a/b?-7")
    '/alerts/watch-a%2Fb%3F-7'
    """
    return f"/alerts/{quote(alert_id, safe='')}"


def dashboard_url(settings: Settings) -> str:
    """As the reader of a message reaches it, without a final slash."""
    if url := settings.public_url or settings.published_url:
        return str(url).rstrip("/")
    host = socket.gethostname() if settings.host in ("0.0.0.0", "::") else settings.host
    return f"http://[{host}]:{settings.port}" if ":" in host else f"http://{host}:{settings.port}"


def write_notification(messages: list[Row], posts: dict[str, Row], settings: Settings, most_bytes: int) -> Notification:
    """One message in full, or several as a digest."""
    records = [_record(message, posts, settings) for message in messages]
    if len(messages) == 1:
        return Notification(messages[0]["id"], _in_full(messages[0], posts, settings), records)
    digest = hashlib.blake2b("\n".join(sorted(message["id"] for message in messages)).encode(), digest_size=8)
    return Notification(f"digest-{digest.hexdigest()}", _digest(messages, settings, most_bytes), records)


def _headline(message: Row, settings: Settings) -> str:
    say = words(settings.language)
    subject = message["label"] or message["watch"] or say["product"]
    marks = "".join(f" [{say[mark]}]" for mark in message["marks"])
    return f"[{say[message['kind']]}·{say[message['severity']]}] {harmless(subject)}{marks}"


def _reason(message: Row, settings: Settings) -> str:
    return harmless(message["reason_zh" if settings.language == "zh" else "reason"])


def _in_full(message: Row, posts: dict[str, Row], settings: Settings) -> str:
    say = words(settings.language)
    lines = [_headline(message, settings), _reason(message, settings)]
    latest = message["post_ids"][-1] if message["post_ids"] else ""
    for post_id, role in zip(
        dict.fromkeys([message["first_post"], latest]), ("first_post", "latest_post"), strict=False
    ):
        if (post := posts.get(post_id)) and post["text"]:
            text = excerpt(post["text"], _EXCERPT)
            heading = f"{say[role]} {_minute(post['created_at'], settings)} {post['author'] or ''}".rstrip()
            lines.append(harmless(f"{heading}{say['colon']}{text}") + f" {post_link(post_id) or ''}".rstrip())
    topic = f"{say['topic']} {message['topic']} · " if message["label"] else ""
    return "\n".join([*lines, topic + _minute(message["at"], settings), _link(message, settings)])


def _digest(messages: list[Row], settings: Settings, most_bytes: int) -> str:
    say = words(settings.language)
    lines, link = [say["digest"].format(count=len(messages))], f"{dashboard_url(settings)}/alerts"
    for message in sorted(
        messages, key=lambda m: (m["kind"] != "health", -SEVERITIES.index(m["severity"]), -m["posts"])
    ):
        heading = f"{_minute(message['at'], settings)} {_headline(message, settings)}"
        line = heading + say["colon"] + _reason(message, settings)
        if len(lines) > _DIGEST_LINES or len("\n".join([*lines, line, link]).encode()) > most_bytes - 100:
            lines.append(say["and_more"].format(count=len(messages) - len(lines) + 1))
            break
        lines.append(line)
    return "\n".join([*lines, link])


def _link(message: Row, settings: Settings) -> str:
    return dashboard_url(settings) + alert_path(message["id"])


def _record(message: Row, posts: dict[str, Row], settings: Settings) -> Row:
    record = {name: value for name, value in message.items() if name not in ("dated", "story")}
    first_text = posts.get(message["first_post"], {}).get("text")
    at = message["at"].astimezone(settings.timezone).isoformat()
    return record | {"at": at, "first_post_text": first_text, "url": _link(message, settings)}


def _minute(moment: datetime, settings: Settings) -> str:
    return f"{moment.astimezone(settings.timezone):%m-%d %H:%M}"
