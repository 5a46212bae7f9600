"""Sends one message to one channel.

The three chat bots are written out here, since Apprise takes DingTalk's and WeCom's errors, which come inside HTTP
200, for success, does not sign for Feishu, and cuts no text by bytes.
"""

import base64
import hashlib
import hmac
import json
import logging
import time
from dataclasses import dataclass
from typing import Any

import httpx

from tingchao.core.settings import Channel
from tingchao.errors import TingchaoError

# The vendors' limits, less room for the JSON around the text.
TEXT_BYTES = {"wecom": 2000, "dingtalk": 15_000, "feishu": 15_000, "webhook": 100_000, "apprise": 15_000}
# The bots allow 20, 20 and 100 messages a minute.
SECONDS_APART = {"wecom": 3.5, "dingtalk": 3.5, "feishu": 0.7, "webhook": 0.0, "apprise": 1.0}
KEYWORD = "Tingchao"  # a bot with keyword protection refuses a message that lacks the word its owner chose
# These block a bot for minutes. Feishu's 11232 only sheds load for a moment, so it is retried like any failure.
_THROTTLED = {"wecom": {45009}, "dingtalk": {130101, 410100, 660026}}
_TIMEOUT_SECONDS = 10


class DeliveryError(TingchaoError):
    pass


THROTTLED = "rate limit"


@dataclass(frozen=True)
class Notification:
    id: str  # the same when it is sent again
    text: str  # its first line is its title
    messages: list[dict[str, Any]]  # for a webhook


def send(channel: Channel, notification: Notification) -> None:
    """Raises DeliveryError, whose message holds neither the URL nor the secret."""
    is_marked = channel.kind == "webhook" or notification.text.startswith(KEYWORD)
    text = (
        notification.text if is_marked else f"{KEYWORD} {notification.text}"
    )  # at the start, where no cut can take it
    url, text = channel.url.get_secret_value(), cut(text, TEXT_BYTES[channel.kind])
    secret = channel.secret.get_secret_value() if channel.secret else ""
    now = time.time()
    match channel.kind:
        case "feishu":
            body: dict[str, Any] = {"msg_type": "text", "content": {"text": text}}
            if secret:
                body |= {"timestamp": f"{now:.0f}", "sign": _signed(f"{now:.0f}\n{secret}", "")}
            _check_reply(channel, _post(url, _json(body)), "code", "msg")
        case "dingtalk":
            if secret:
                stamp = f"{now * 1000:.0f}"
                url = str(
                    httpx.URL(url).copy_merge_params(
                        {"timestamp": stamp, "sign": _signed(secret, f"{stamp}\n{secret}")}
                    )
                )
            body = {"msgtype": "text", "text": {"content": text}, "at": {"isAtAll": False}}
            _check_reply(channel, _post(url, _json(body)), "errcode", "errmsg")
        case "wecom":
            _check_reply(
                channel, _post(url, _json({"msgtype": "text", "text": {"content": text}})), "errcode", "errmsg"
            )
        case "webhook":
            content = _json({"id": notification.id, "text": text, "messages": notification.messages})
            signature = hmac.new(secret.encode(), f"{now:.0f}.".encode() + content, hashlib.sha256).hexdigest()
            headers = {"Tingchao-Timestamp": f"{now:.0f}", "Tingchao-Signature": f"sha256={signature}"}
            _check_status(channel, _post(url, content, headers))
        case "apprise":
            _through_apprise(url, text)


def cut(text: str, most_bytes: int) -> str:
    """
    >>> cut("地铁停运了", 10)
    '地铁…'
    """
    encoded = text.encode()
    return text if len(encoded) <= most_bytes else encoded[: most_bytes - 3].decode(errors="ignore") + "…"


def _json(body: object) -> bytes:
    return json.dumps(body, ensure_ascii=False).encode()


def _signed(key: str, message: str) -> str:
    return base64.b64encode(hmac.new(key.encode(), message.encode(), hashlib.sha256).digest()).decode()


def _post(url: str, content: bytes, headers: dict[str, str] | None = None) -> httpx.Response:
    headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
    try:
        return httpx.post(url, content=content, headers=headers, timeout=_TIMEOUT_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise DeliveryError(f"no answer ({type(error).__name__})") from None


def _check_status(channel: Channel, response: httpx.Response) -> None:
    if not response.is_success:
        is_blocked = response.status_code == 429 and channel.kind != "feishu"
        raise DeliveryError(THROTTLED if is_blocked else f"HTTP {response.status_code}")


def _check_reply(channel: Channel, response: httpx.Response, code_key: str, message_key: str) -> None:
    _check_status(channel, response)
    try:
        reply = response.json()
        code = int(reply[code_key])
    except (ValueError, KeyError, TypeError):
        raise DeliveryError(f"the answer is not that of a {channel.kind} bot") from None
    if code in _THROTTLED.get(channel.kind, ()):
        raise DeliveryError(THROTTLED)
    if code:
        raise DeliveryError(f"error {code}: {str(reply.get(message_key))[:200]}")


def _through_apprise(url: str, text: str) -> None:
    import apprise

    logging.getLogger("apprise").disabled = True  # it logs URLs and addresses
    notifier, (title, _, body) = apprise.Apprise(), text.partition("\n")
    if not notifier.add(url):
        raise DeliveryError("Apprise does not know this kind of URL")
    if not notifier.notify(body=body or title, title=title, body_format=apprise.NotifyFormat.TEXT):
        raise DeliveryError("Apprise could not deliver it")
