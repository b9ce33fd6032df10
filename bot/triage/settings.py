"""Fetching a repository's config, from its default branch only: a pull request cannot change it."""

import asyncio

from bot.config import CONFIG_PATHS, MAX_CONFIG_BYTES, Config, LoadedConfig, load_config
from bot.github import Forbidden, Repository, TooLarge


async def read_settings(github: Repository) -> LoadedConfig:
    """A file that cannot be fetched may hold redact patterns, so log text is then withheld."""
    try:
        files = [await github.file(path, max_bytes=MAX_CONFIG_BYTES) for path in CONFIG_PATHS]
    except TooLarge as error:
        return LoadedConfig(Config(), str(error), withhold_log_text=True)
    except Forbidden:
        problem = "whyred may not read it: the App needs the permission Contents: Read"
        return LoadedConfig(Config(), problem, withhold_log_text=True)
    return await asyncio.to_thread(load_config, *files) if any(files) else load_config(*files)
