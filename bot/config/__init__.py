"""A repository's `.github/whyred.yml`."""

from bot.config.loading import CONFIG_PATH, CONFIG_PATHS, LoadedConfig, load_config, parse_config
from bot.config.model import Config
from bot.config.reading import MAX_CONFIG_BYTES, ConfigError

__all__ = [
    "CONFIG_PATH",
    "CONFIG_PATHS",
    "MAX_CONFIG_BYTES",
    "Config",
    "ConfigError",
    "LoadedConfig",
    "load_config",
    "parse_config",
]
