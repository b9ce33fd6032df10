"""The operator's settings for the model. With no EXPLAIN_URL, nothing is ever sent."""

from collections.abc import Mapping
from typing import Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)


class ModelSettingsError(ValueError):
    """A setting is invalid. The message names the setting, and never repeats its value."""


class ModelSettings(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    explain_url: str = ""
    explain_model: str = Field("", validate_default=True)
    explain_api_key: SecretStr = SecretStr("")
    explain_timeout_seconds: float = Field(60, gt=0, le=3600)
    explain_calls_per_day: int = Field(200, ge=0)
    explain_calls_per_repository: int = Field(50, ge=0)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        """Read the settings. An empty variable counts as unset, as a missing secret gives one."""
        variables = {name: environment.get(name.upper(), "").strip() for name in cls.model_fields}
        try:
            return cls.model_validate({name: text for name, text in variables.items() if text})
        except ValidationError as error:
            problem = error.errors()[0]
            message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            name = str(problem["loc"][0]).upper()
            raise ModelSettingsError(f"{name} {message.partition(', unable')[0]}") from None

    @field_validator("explain_url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        url = url.strip().rstrip("/")
        try:
            parts = urlsplit(url)
            is_http_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_http_url = False
        if url and (not is_http_url or parts.username or parts.query or not url.isprintable()):
            raise ValueError("must look like https://HOST/v1")
        return url.removesuffix("/chat/completions")

    @field_validator("explain_model")
    @classmethod
    def _check_model(cls, model: str, info: ValidationInfo) -> str:
        if info.data.get("explain_url") and not model.strip():
            raise ValueError("must name a model when EXPLAIN_URL is set")
        return model.strip()

    @field_validator("explain_api_key")
    @classmethod
    def _check_api_key(cls, key: SecretStr) -> SecretStr:
        text = key.get_secret_value().strip()
        if not (text.isascii() and text.isprintable()):
            raise ValueError("holds characters that no key has")
        return SecretStr(text)
