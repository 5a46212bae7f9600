"""One client for OpenAI-compatible chat endpoints. The presets hold what differs between them."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx

from tingchao.core.settings import Settings
from tingchao.errors import InputError, TingchaoError

_MOST_TOKENS = 600
_THINKING = re.compile(r"\A.*</think>", re.DOTALL)
_FILTERED_CODES = {"1301", "content_filter"}
# Zhipu's codes for a fault of its own, a rate limit or an overload, whatever the HTTP status.
_PASSING_CODES = {"1120", "1230", "1234", "1302", "1303", "1305", "1312"}
# Its others come as HTTP 429 too, for a locked account, a spent quota or a lapsed plan, and no retry mends those.
_LASTING_CODE = re.compile(r"1[0-3]\d\d|insufficient_quota")


class BusyLlmError(TingchaoError):
    """Worth trying again later: a timeout, an overload, a server that is down."""


class UnusableLlmError(TingchaoError):
    """No request will work until the user acts: a wrong key or model, a locked account, or a spent quota."""


class NoAnswerError(TingchaoError):
    """This request got no usable answer, and would get none again. Others may."""

    def __init__(self, outcome: str) -> None:
        super().__init__(outcome)
        self.outcome = outcome


def _by_schema(schema: dict[str, Any]) -> dict[str, Any]:
    return {
        "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}},
        "temperature": 0,
    }


def _for_vllm(schema: dict[str, Any]) -> dict[str, Any]:
    return _by_schema(schema) | {"chat_template_kwargs": {"enable_thinking": False}}


def _for_zhipu(_: dict[str, Any]) -> dict[str, Any]:
    """It has no json_schema, so the prompt must describe the reply."""
    return {"response_format": {"type": "json_object"}, "thinking": {"type": "disabled"}, "do_sample": False}


@dataclass(frozen=True)
class _Preset:
    options: Callable[[dict[str, Any]], dict[str, Any]]
    url: str | None = None
    model: str | None = None


_PRESETS = {
    "vllm": _Preset(_for_vllm, "http://127.0.0.1:8000/v1", "zai-org/GLM-4-9B-0414"),
    "zhipu": _Preset(_for_zhipu, "https://open.bigmodel.cn/api/paas/v4", "glm-4-flash-250414"),
    "openai": _Preset(_by_schema),
}


def is_configured(settings: Settings) -> bool:
    return bool(settings.llm or settings.llm_url)


class Llm:
    def __init__(self, settings: Settings) -> None:
        """Raises InputError if the settings name no endpoint or no model."""
        self._settings, self._preset = settings, _PRESETS[settings.llm or "openai"]
        url = settings.llm_url.get_secret_value() if settings.llm_url else self._preset.url
        model = settings.llm_model or self._preset.model
        if not url or not model:
            raise InputError("Name an LLM with --llm vllm, --llm zhipu, or --llm-url URL --llm-model NAME.")
        if settings.llm == "zhipu" and not settings.llm_key:
            raise InputError("Zhipu needs a key. Put it in TINGCHAO_LLM_KEY.")
        base = httpx.URL(url)
        self.model = model
        self._url = base.copy_with(path=base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
        self._headers = {"Authorization": f"Bearer {settings.llm_key.get_secret_value()}"} if settings.llm_key else {}
        self._can_switch_thinking = True

    def ask(self, instructions: str, data: str, schema: dict[str, Any]) -> dict[str, Any]:
        """The reply's JSON object, which is not checked against the schema."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
        request = {
            "model": self.model,
            "messages": messages,
            "max_tokens": _MOST_TOKENS,
            **self._preset.options(schema),
        }
        if not self._can_switch_thinking:
            request |= {"max_tokens": 8 * _MOST_TOKENS}
            del request["thinking"]
        try:
            response = httpx.post(self._url, json=request, headers=self._headers, timeout=self._settings.llm_timeout)
        except httpx.HTTPError as error:
            raise BusyLlmError(f"The LLM at {self._url.host} did not answer ({type(error).__name__}).") from None
        if (
            response.status_code == 400
            and "thinking" in request
            and re.search("thinking|思考", str(_error_in(response)))
        ):
            self._can_switch_thinking = False  # some of Zhipu's models always think
            return self.ask(instructions, data, schema)
        if not response.is_success:
            raise self._failure(response)
        return _object_in(response)

    def _failure(self, response: httpx.Response) -> TingchaoError:
        error = _error_in(response)
        code, said = (
            str(error.get("code")),
            self._settings.without_secrets(str(error.get("message") or response.text))[:300],
        )
        message = f"The LLM at {self._url.host} answered HTTP {response.status_code}: {said}"
        if code in _FILTERED_CODES:
            return NoAnswerError("refused")
        is_limited = response.status_code in (408, 429) and not _LASTING_CODE.fullmatch(code)
        if is_limited or code in _PASSING_CODES or response.is_server_error:
            return BusyLlmError(message)
        if code == "1261" or re.search("context (length|size|window)", response.text):
            return NoAnswerError("too long")
        return UnusableLlmError(message)


def _error_in(response: httpx.Response) -> dict[str, Any]:
    try:
        return dict(response.json()["error"])
    except (ValueError, KeyError, TypeError):
        return {}


def _object_in(response: httpx.Response) -> dict[str, Any]:
    try:
        choice = response.json()["choices"][0]
        if choice.get("finish_reason") in ("sensitive", "content_filter"):
            raise NoAnswerError("refused")
        content = _THINKING.sub("", choice["message"]["content"])
        reply: dict[str, Any] = json.JSONDecoder(strict=False).raw_decode(content, content.index("{"))[0]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NoAnswerError("useless") from None
    return reply
