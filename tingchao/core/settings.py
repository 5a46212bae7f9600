"""Settings: a flag, then `TINGCHAO_*`, then `tingchao.toml`, then the default."""

import re
import tomllib
from collections.abc import Iterator
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, unquote, urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    DirectoryPath,
    Field,
    FilePath,
    HttpUrl,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from tingchao.core import changes
from tingchao.core.changes import Severity
from tingchao.errors import InputError

MethodName = Literal["fused", "glmtopic"]
Language = Literal["zh", "en"]
LOCK_FILE = "tingchao.lock"  # every data directory has it


def _http_url(secret: SecretStr) -> SecretStr:
    try:
        parts = urlsplit(secret.get_secret_value())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return secret
    except ValueError:
        pass  # its message would quote part of the URL
    raise ValueError("must be an http:// or https:// URL, with special characters in a password percent-encoded")


def _header_value(secret: SecretStr) -> SecretStr:
    if not all("!" <= character <= "~" for character in secret.get_secret_value()):
        raise ValueError("must be printable ASCII without spaces")
    return secret


def _bare_address(url: HttpUrl) -> HttpUrl:
    if url.path not in (None, "/") or url.username or url.password or url.query is not None or url.fragment is not None:
        raise ValueError(
            "must have no path, query, fragment, user or password, like https://tingchao.example.com: "
            "the dashboard works only at the root of a host name or port of its own"
        )
    return url


SiteUrl = Annotated[HttpUrl, AfterValidator(_bare_address)]
SecretUrl = Annotated[SecretStr, AfterValidator(_http_url)]
Key = Annotated[SecretStr, AfterValidator(_header_value)]


class Channel(BaseModel, extra="forbid"):
    kind: Literal["feishu", "dingtalk", "wecom", "webhook", "apprise"]
    url: SecretStr
    secret: SecretStr | None = None
    min_severity: Severity = "medium"
    daily_budget: int = Field(default=40, ge=1)
    fields: list[changes.Field] = []  # of the stories that it gets; none means all
    only_watches: bool = False
    brief: bool = True

    @model_validator(mode="after")
    def _can_be_used(self) -> "Channel":
        if self.kind != "apprise":
            _http_url(self.url)
        if self.kind == "webhook" and not self.secret:
            raise ValueError("a webhook needs a secret to sign with")
        return self


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TINGCHAO_", env_ignore_empty=True, env_nested_delimiter="__")

    data: Path = Path("tingchao-data")
    clickhouse: SecretUrl | None = None
    retention_days: int | None = Field(default=None, ge=1, le=36_500)
    timezone: ZoneInfo = ZoneInfo("Asia/Shanghai")
    language: Language = "zh"
    model_folder: DirectoryPath | None = None
    user_dict: FilePath | None = None
    stop_words: FilePath | None = None
    emotion_model: str | None = None  # a Hugging Face classifier, or its folder
    emotion_labels: str | None = None  # what its labels mean, in their order, with commas between

    # A data directory remembers these. None means "as before", or the default in a new directory.
    encoder: str | None = None
    dimensions: int | None = Field(default=None, ge=16)
    method: MethodName | None = None
    min_authors: int | None = Field(default=None, ge=1, le=20)

    text_column: str | None = None
    time_column: str | None = None
    id_column: str | None = None
    author_column: str | None = None
    region_column: str | None = None
    reposts_column: str | None = None
    comments_column: str | None = None
    likes_column: str | None = None
    parent_column: str | None = None
    followers_column: str | None = None
    verified_column: str | None = None
    encoding: str | None = None
    reference_time: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None

    host: str = "127.0.0.1"
    port: int = Field(default=8600, ge=0, le=65_535)
    token: Key | None = None
    allowed_hosts: list[str] = []
    public_url: SiteUrl | None = None  # where the readers of pushed messages reach the dashboard
    published_url: SiteUrl | None = None  # of a container's port. Compose sets it, and must not override public_url.
    batch_posts: int = Field(default=3000, ge=1, le=10_000)
    batch_seconds: float = Field(default=0.3, ge=0, le=5)
    slow_batch_seconds: float = Field(default=25, ge=0, le=30)
    follow: DirectoryPath | None = None
    queue_posts: int = Field(default=10_000, ge=1)

    kafka: str | None = Field(default=None, pattern=r"^[\w.\-\[\]:]+:\d+(,[\w.\-\[\]:]+:\d+)*$")
    topic: str = Field(default="weibo-posts", pattern=r"^[a-zA-Z0-9._\-]{1,200}$")
    encoded: bool = False
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    kafka_tls: bool | None = None  # None means on when there is a password or a certificate
    kafka_ca_file: FilePath | None = None
    kafka_cert_file: FilePath | None = None
    kafka_key_file: FilePath | None = None

    llm: Literal["vllm", "zhipu", "openai"] | None = None
    llm_url: SecretUrl | None = None
    llm_model: str | None = None
    llm_key: Key | None = None
    llm_budget: int = Field(default=120, ge=0)
    llm_timeout: float = Field(default=60, gt=0)

    channels: dict[str, Channel] = {}
    push_max_age_hours: float = Field(default=24, gt=0, le=500_000)
    brief_at: time | None = None
    brief_fields: list[changes.Field] = []  # of the daily briefing; none means all

    grafana_url: SecretUrl | None = None
    grafana_token: Key | None = None
    grafana_clickhouse: SecretUrl | None = None

    @field_validator("encoder")
    @classmethod
    def _preset_in_any_case(cls, name: str | None) -> str | None:
        return name.lower() if name and name.lower() in ("static", "acge", "none") else name

    @property
    def place(self) -> str:
        """Where the data is, fit to print."""
        if not self.clickhouse:
            return str(self.data)
        url = urlsplit(self.clickhouse.get_secret_value())
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"

    def without_secrets(self, text: str) -> str:
        """Libraries quote URLs and headers in their errors."""
        for secret in sorted(set(_secrets_in(self)), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _file_settings())


def _secrets_in(model: BaseModel) -> Iterator[str]:
    for name, value in model:
        if isinstance(value, dict):
            yield from (secret for channel in value.values() for secret in _secrets_in(channel))
        elif isinstance(value, SecretStr) and name in ("clickhouse", "llm_url", "grafana_url", "grafana_clickhouse"):
            url = urlsplit(value.get_secret_value())
            parts = [url.password or "", unquote(url.password or "")]
            yield from filter(None, parts + [item for key, item in parse_qsl(url.query) if len(item) >= 8])
        elif isinstance(value, SecretStr) and value.get_secret_value():
            yield value.get_secret_value()


def _file_settings() -> dict[str, object]:
    file = Path("tingchao.toml")
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {file}, which must be TOML in UTF-8: {error}") from error


def load_settings(**flags: Any) -> Settings:
    """Raises InputError, naming the setting, when a value cannot be used."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except SettingsError as error:
        raise InputError(f"A TINGCHAO_ variable must hold JSON: {error}") from None
    except ValidationError as error:
        problems = [f"setting {'.'.join(map(str, e['loc']))}{_shown(e)}: {e['msg']}" for e in error.errors()]
        raise InputError("; ".join(problems)) from None


def _shown(problem: Any) -> str:
    """The bad value, unless it may be a secret, as that of a misspelt setting may."""
    field = Settings.model_fields.get(problem["loc"][0])
    is_plain = field and not re.search("Secret|Url|Channel", str(field.annotation))
    return f" = {str(problem['input'])!r}" if is_plain else ""
