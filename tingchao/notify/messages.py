"""Turns messages from the outbox into text for people."""

import hashlib
import socket
from datetime import datetime
from urllib.parse import quote

from tingchao.core.changes import SEVERITIES
from tingchao.core.settings import Settings
from tingchao.core.watch import Watch
from tingchao.notify.channels import Notification
from tingchao.notify.quotation import Quotation, choose_quotation
from tingchao.reports.hits import shown_match
from tingchao.reports.plain_text import harmless
from tingchao.reports.wording import words
from tingchao.storage.store import Row
from tingchao.text.display import excerpt
from tingchao.text.excerpts import Excerpt

# So that a message fits a phone's screen.
_DIGEST_LINES = 8
_LABEL_LENGTH = 40
_SUMMARY_LENGTH = 110
_NEW_CHARACTERS = 6  # a summary with fewer only repeats the label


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


def with_matches(messages: list[Row], posts: dict[str, Row], watches: dict[str, Watch]) -> list[Row]:
    """Each with `match`: for a watch's hit, the post and the excerpt that show what matched. Otherwise None."""

    def match(message: Row) -> tuple[Row, Excerpt] | None:
        evidence = [posts[post] for post in reversed(message["post_ids"]) if post in posts]
        quotable = [post for post in evidence if not post["mark"]]
        return shown_match(watches[message["watch"]], quotable) if message["kind"] == "watch" else None

    return [message | {"match": match(message)} for message in messages]


def write_notification(messages: list[Row], posts: dict[str, Row], settings: Settings, most_bytes: int) -> Notification:
    """One message in full, or several as a digest."""
    records = [_record(message, posts, settings) for message in messages]
    if len(messages) == 1:
        return Notification(messages[0]["id"], _in_full(messages[0], posts, settings), records)
    digest = hashlib.blake2b("\n".join(sorted(message["id"] for message in messages)).encode(), digest_size=8)
    return Notification(f"digest-{digest.hexdigest()}", _digest(messages, settings, most_bytes), records)


def _headline(message: Row, settings: Settings) -> str:
    say = words(settings.language)
    is_one_post = message["watch"] and message["posts"] == 1  # its topic may be about something else
    subject = (None if is_one_post else message["label"]) or message["watch"] or say["product"]
    marks = "".join(f" [{say[mark]}]" for mark in message["marks"])
    kind = "development" if message["follows"] and message["kind"] != "hostile" else message["kind"]
    return f"[{say[kind]}·{say[message['severity']]}] {_name(subject)}{marks}"


def _name(label: str) -> str:
    return harmless(excerpt(label, _LABEL_LENGTH))


def _reason(message: Row, settings: Settings) -> str:
    return harmless(message["reason_zh" if settings.language == "zh" else "reason"])


def _in_full(message: Row, posts: dict[str, Row], settings: Settings) -> str:
    """What happened, what it follows, how fast it grows, one quotation and one link."""
    say, summary = words(settings.language), "" if message["posts"] == 1 else _summary(message)
    lines = [_headline(message, settings), harmless(summary)]
    if earlier := message["follows"]:
        lines.append(say["follows"].format(label=_name(earlier["label"]), at=_minute(earlier["at"], settings)))
    lines.append(f"{_minute(message['at'], settings)} {_reason(message, settings)}")
    if quotation := _quotation(message, posts, summary):
        author = excerpt(quotation.post["author"] or "", _LABEL_LENGTH)
        lines.append(harmless(say["quoted" if author else "quoted_unsigned"].format(words=quotation.words, by=author)))
    return "\n".join(filter(None, [*lines, _story_url(message, settings) or _alert_url(message, settings)]))


def _summary(message: Row) -> str:
    summary = message["summary"] or ""
    adds = len(set(filter(str.isalnum, summary.lower())) - set((message["label"] or "").lower())) >= _NEW_CHARACTERS
    return excerpt(summary, _SUMMARY_LENGTH) if adds else ""


def _quotation(message: Row, posts: dict[str, Row], summary: str) -> Quotation | None:
    evidence = [posts[post_id] for post_id in message["post_ids"] if post_id in posts]
    if match := message.get("match"):
        return Quotation(str(match[1]), match[0])
    return choose_quotation(evidence, [message["label"], summary])


def _digest(messages: list[Row], settings: Settings, most_bytes: int) -> str:
    """The weightiest first, with a story's messages together."""
    say = words(settings.language)
    stories = {_story_url(message, settings) for message in messages}
    link = (len(stories) == 1 and stories.pop()) or f"{dashboard_url(settings)}/alerts"
    ranked = sorted(
        messages, key=lambda m: (m["kind"] != "health", not m["watch"], -SEVERITIES.index(m["severity"]), -m["posts"])
    )
    subjects = [subject_of(message) for message in ranked]
    lines, last = [say["digest"].format(count=len(messages))], None
    for message in sorted(ranked[:_DIGEST_LINES], key=lambda m: (subjects.index(subject_of(m)), m["at"])):
        match = message.get("match")
        said = harmless(say["quoted_unsigned"].format(words=match[1])) if match and message["posts"] == 1 else ""
        line = _headline(message, settings) + say["colon"] + (said or _reason(message, settings))
        if subject_of(message) == last:
            line = f"↳ {line}"
        elif message["follows"]:
            line += say["follows_briefly"].format(label=_name(message["follows"]["label"]))
        if len("\n".join([*lines, line, link]).encode()) > most_bytes - 100:
            break
        lines.append(line)
        last = subject_of(message)
    if len(lines) <= len(messages):
        lines.append(say["and_more"].format(count=len(messages) - len(lines) + 1))
    return "\n".join([*lines, link])


def subject_of(message: Row) -> object:
    """The same for the messages that are folded together: those of one watch, or of none, on one story."""
    return (message["watch"], message["story"]) if message["story"] else message["id"]


def _alert_url(message: Row, settings: Settings) -> str:
    return dashboard_url(settings) + alert_path(message["id"])


def _story_url(message: Row, settings: Settings) -> str | None:
    """A watch's message leads to the posts that matched, which are on its alert's page."""
    is_on_story = message["story"] and not message["watch"]
    return f"{dashboard_url(settings)}/stories/{message['story']}" if is_on_story else None


def _record(message: Row, posts: dict[str, Row], settings: Settings) -> Row:
    def zoned(row: Row) -> Row:
        return row | {"at": row["at"].astimezone(settings.timezone).isoformat()}

    return {name: value for name, value in zoned(message).items() if name not in ("dated", "match")} | {
        "matched": match[1].matched or str(match[1]) if (match := message.get("match")) else None,
        "follows": message["follows"] and zoned(message["follows"]),
        "first_post_text": posts.get(message["first_post"], {}).get("text"),
        "url": _alert_url(message, settings),
    }


def _minute(moment: datetime, settings: Settings) -> str:
    return f"{moment.astimezone(settings.timezone):%m-%d %H:%M}"
