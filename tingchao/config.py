"""Settings: a flag, then `TINGCHAO_*`, then `tingchao.toml`, then the default."""

import tomllib
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import DirectoryPath, Field, FilePath, ValidationError, field_validator
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from tingchao.errors import InputError

MethodName = Literal["fused", "glmtopic"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TINGCHAO_", env_ignore_empty=True)

    data: Path = Path("tingchao-data")
    timezone: ZoneInfo = ZoneInfo("Asia/Shanghai")
    model_folder: DirectoryPath | None = None
    user_dict: FilePath | None = None
    stop_words: FilePath | None = None

    # A data directory remembers these. None means "as before", or the default in a new directory.
    encoder: str | None = None
    dimensions: int | None = Field(default=None, ge=16)
    method: MethodName | None = None
    min_authors: int | None = Field(default=None, ge=1, le=20)

    @field_validator("encoder")
    @classmethod
    def _preset_in_any_case(cls, name: str | None) -> str | None:
        return name.lower() if name and name.lower() in ("static", "acge", "none") else name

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


def _file_settings() -> dict[str, object]:
    file = Path("tingchao.toml")
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {file}, which must be TOML in UTF-8: {error}") from error


def load_settings(**flags: object) -> Settings:
    """Raises InputError, naming the setting, when a value cannot be used."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})  # type: ignore[arg-type]
    except ValidationError as error:
        problems = [f"setting {e['loc'][0]} = {str(e['input'])!r}: {e['msg']}" for e in error.errors()]
        raise InputError("; ".join(problems)) from error
