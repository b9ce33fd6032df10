"""Turn the file into a Config, and decide what still holds when it is broken."""

from dataclasses import dataclass
from difflib import get_close_matches

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from bot.config.model import Config, OwnRule, Skip
from bot.config.reading import ConfigDocument, ConfigError, KeyPath, decode, read_document

CONFIG_PATH = ".github/whyred.yml"
CONFIG_PATHS = (CONFIG_PATH, ".github/whyred.yaml")

_SECTIONS: dict[KeyPath, type[BaseModel]] = {(): Config, ("skip",): Skip, ("rules",): OwnRule}
_REASONS = {
    "missing": "this key is required",
    "bool_type": "must be true or false",
    "string_type": "must be text; put it in single quotes",
    "tuple_type": "must be a list",
    "model_type": "must hold keys and values",
    "string_too_short": "must not be empty",
    "string_too_long": "must be at most {max_length} characters long",
    "too_long": "must have at most {max_length} items",
    "string_pattern_mismatch": "must consist of letters, digits, dots, dashes and underscores",
    "literal_error": "must be one of {expected}",
    "value_error": "{error}",
}
_MEANS_REDACT = ("redact", "secret", "mask", "censor", "scrub")


@dataclass(frozen=True, slots=True)
class LoadedConfig:
    """The config to use, and what is wrong with the file, if anything is."""

    config: Config
    problem: str | None = None
    withhold_log_text: bool = False
    """The file may ask for redactions that cannot be read, so no log text may be posted."""
    blobs: tuple[str, ...] = ()
    """Git's blob ids of the files, if they came from GitHub."""


def parse_config(data: bytes) -> Config:
    """Parse one config file. Raises ConfigError for the first thing that is wrong."""
    return _validated(read_document(decode(data)))


def load_config(data: bytes | None, other: bytes | None = None) -> LoadedConfig:
    """Load the config from the two files at CONFIG_PATHS. Give None for one that is missing.

    A missing or broken file gives the defaults, with its redact patterns if they are valid.
    """
    files = [_load_file(content) for content in (data, other) if content is not None]
    if not files:
        return _load_file(b"")
    if len(files) == 1:
        return files[0]
    first, second = files
    return LoadedConfig(
        first.config.model_copy(update={"redact": first.config.redact + second.config.redact}),
        first.problem or "`whyred.yaml` exists too, and only its `redact` is used; keep one file",
        first.withhold_log_text or second.withhold_log_text,
    )


def _load_file(data: bytes) -> LoadedConfig:
    try:
        text = decode(data)
    except ConfigError as error:
        return LoadedConfig(Config(), str(error), withhold_log_text=True)
    try:
        document = read_document(text)
    except ConfigError as error:
        # The file cannot be parsed, so any word in it that resembles `redact` may be that key.
        words = set(
            "".join(char if char.isalpha() else " " for char in text.replace("\0", "")).split()
        )
        return LoadedConfig(Config(), str(error), any(map(_suggests_redaction, words)))
    try:
        return LoadedConfig(_validated(document))
    except ConfigError as error:
        problem = str(error)
    try:
        fallback = Config.model_validate({"redact": document.values.get("redact", ())})
    except ValidationError:
        return LoadedConfig(Config(), problem, withhold_log_text=True)
    return LoadedConfig(fallback, problem, withhold_log_text=_has_stray_redactions(document))


def _validated(document: ConfigDocument) -> Config:
    errors = list(document.repeated)
    try:
        config = Config.model_validate(document.values)
    except ValidationError as invalid:
        errors += (_config_error_for(error, document) for error in invalid.errors())
    else:
        # An unknown key with nothing after it has no value for the model to refuse.
        errors += (
            ConfigError(_unknown_key_reason(key), key=key, line=line)
            for key, line in document.lines.items()
            if len(key) == 1 and key[0] not in Config.model_fields
        )
        if not errors:
            return config
    # A misspelt key is also reported as missing, and the misspelling is the more useful error.
    raise min(errors, key=lambda error: (_REASONS["missing"] in str(error), error.line or 0))


def _config_error_for(error: ErrorDetails, document: ConfigDocument) -> ConfigError:
    key = error["loc"]
    if error["type"] == "extra_forbidden":
        reason = _unknown_key_reason(key)
    else:
        reason = _REASONS.get(error["type"], "is not valid").format(**error.get("ctx", {}))
    if error["type"] == "literal_error":
        reason = reason.replace("' or '", ", ").replace("'", "")
    return ConfigError(reason, key=key, line=document.line_of(key))


def _unknown_key_reason(key: KeyPath) -> str:
    known = list(_SECTIONS[key[:-1][:1]].model_fields)
    if close := get_close_matches(str(key[-1])[:50].lower(), known, n=1):
        return f"unknown key; did you mean `{close[0]}`?"
    return f"unknown key; the keys here are {', '.join(known)}"


def _has_stray_redactions(document: ConfigDocument) -> bool:
    """Whether a redact key is repeated, misspelt, or indented under something else."""
    if any(error.key == "redact" for error in document.repeated):
        return True
    names = (str(key[-1]) for key in document.lines if key and key != ("redact",))
    return any(map(_suggests_redaction, names))


def _suggests_redaction(word: str) -> bool:
    word = word[:50].lower()
    if word != "redact" and any(word in section.model_fields for section in _SECTIONS.values()):
        return False
    return any(part in word for part in _MEANS_REDACT) or bool(get_close_matches(word, ["redact"]))
