"""The server's settings, which are read from the environment and then from `.env`."""

import codecs
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.explain.settings import ModelSettings
from bot.server.keys import normalise_key, read_key
from bot.server.store.database import parse_url

ENV_FILE = Path(".env")
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Days = Annotated[float, Field(gt=0, le=36_500)]
Workers = Annotated[int, Field(ge=1, le=256)]


class ServerSettingsError(Exception):
    """Some settings are missing or malformed. Each has one line, which never repeats its value."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class DatabaseSettings(BaseSettings):
    """All that the commands which only open the database need."""

    model_config = SettingsConfigDict(
        extra="ignore", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    database_url: str = Field("sqlite:///whyred.db", repr=False)

    @field_validator("database_url")
    @classmethod
    def _names_a_database(cls, url: str) -> str:
        parse_url(url.strip())
        return url.strip()

    @classmethod
    def load(cls, env_file: Path = ENV_FILE) -> Self:
        """Read and validate the settings. Raises `ServerSettingsError`."""
        return _load(cls, env_file)


class Settings(DatabaseSettings, ModelSettings):
    model_config = DatabaseSettings.model_config

    app_id: int = Field(gt=0)
    # The path is declared first, because the key's validator needs it.
    private_key_path: Path | None = None
    private_key: SecretStr = SecretStr("")
    """After validation, a clean PEM, from whichever of the two settings was given."""
    webhook_secret: SecretStr
    github_api_url: str = "https://api.github.com"

    host: str = "127.0.0.1"
    port: int = Field(3000, ge=0, le=65_535)
    log_level: Literal["debug", "info", "warning", "error", "critical"] = "info"
    log_format: Literal["json", "text"] = "json"

    workers: Workers = 16
    analysis_workers: Workers = 16
    max_log_megabytes: int = Field(4096, ge=1)
    max_jobs_per_run: int = Field(500, ge=1)
    github_timeout_seconds: Seconds = 15
    writes_per_minute: int = Field(80, ge=1)
    writes_per_hour: int = Field(500, ge=1)
    task_timeout_seconds: Seconds = 1800
    task_attempts: int = Field(40, ge=1)
    retry_delay_seconds: Seconds = 2
    shutdown_timeout_seconds: Seconds = 20
    replica_timeout_seconds: Seconds = 30
    redelivery_interval_seconds: float = Field(300, ge=0, le=86_400)
    retention_days: Days = 30
    queue_retention_days: Days = 10

    @field_validator("private_key")
    @classmethod
    def _is_a_key(cls, key: SecretStr, info: ValidationInfo) -> SecretStr:
        path = info.data.get("private_key_path")
        if key.get_secret_value() and path:
            raise ValueError("and PRIVATE_KEY_PATH are both set; keep one")
        if path:
            try:
                return SecretStr(read_key(path))
            except ValueError as error:
                raise _OtherSettingError(f"PRIVATE_KEY_PATH {error}") from None
        if not key.get_secret_value():
            raise ValueError("or PRIVATE_KEY_PATH must be set, to the App's private key")
        return SecretStr(normalise_key(key.get_secret_value()))

    @field_validator("webhook_secret")
    @classmethod
    def _is_not_blank(cls, secret: SecretStr) -> SecretStr:
        # A secret that is mounted from a file often ends in the file's last line break.
        text = secret.get_secret_value().rstrip("\r\n")
        if not text.strip():
            raise ValueError("is blank")
        return SecretStr(text)

    @field_validator("github_api_url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        try:
            parts = urlsplit(url.strip())
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or parts.username or parts.query or parts.fragment:
            raise ValueError("must look like https://api.github.com or https://HOST/api/v3")
        return url.strip().rstrip("/")

    @field_validator("log_level", "log_format", mode="before")
    @classmethod
    def _in_any_case(cls, word: object) -> object:
        if not isinstance(word, str):
            return word
        word = word.strip().lower()
        return {"warn": "warning", "console": "text"}.get(word, word)


class _OtherSettingError(ValueError):
    """A validator found a fault in another setting than its own. The message names that setting."""


S = TypeVar("S", bound=BaseSettings)


def _load(settings_class: type[S], env_file: Path) -> S:
    try:
        return settings_class(_env_file=env_file, _env_file_encoding=_encoding_of(env_file))
    except ValidationError as error:
        raise ServerSettingsError(
            [_problem_message(problem) for problem in error.errors()]
        ) from None
    except OSError as error:
        raise ServerSettingsError([f"{env_file} cannot be read: {error.strerror}"]) from None
    except UnicodeError:
        raise ServerSettingsError([f"{env_file} is not text; save it as UTF-8"]) from None


def _encoding_of(path: Path) -> str:
    """Return the file's encoding. PowerShell's `>` writes UTF-16, and Notepad may add a BOM."""
    if path.is_file() and path.read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8-sig"


def _problem_message(problem: ErrorDetails) -> str:
    name = str(problem["loc"][0]).upper()
    cause = problem.get("ctx", {}).get("error")
    if problem["type"] == "missing":
        return f"{name} is not set"
    if isinstance(cause, _OtherSettingError):
        return str(cause)
    if isinstance(cause, ValueError):
        return f"{name} {cause}"
    return f"{name} {problem['msg'].removeprefix('Input ').partition(', unable')[0]}"
