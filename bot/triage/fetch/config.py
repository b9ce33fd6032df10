"""Fetching a repository's config, from its default branch only: a pull request cannot change it."""

import asyncio
import hashlib
from dataclasses import replace

from bot.config import CONFIG_PATHS, MAX_CONFIG_BYTES, Config, LoadedConfig, load_config
from bot.github import Forbidden, Repository, TooLarge

CONFIG_FOLDER = ".github"


async def fetch_config(github: Repository) -> LoadedConfig:
    """Fetch and parse the config.

    A file that cannot be fetched may hold redact patterns, so log text is then withheld.
    """
    try:
        files = [await github.file(path, max_bytes=MAX_CONFIG_BYTES) for path in CONFIG_PATHS]
    except TooLarge as error:
        return LoadedConfig(Config(), str(error), withhold_log_text=True)
    except Forbidden:
        problem = "whyred may not read it: the App needs the permission Contents: Read"
        return LoadedConfig(Config(), problem, withhold_log_text=True)
    if any(files):
        loaded = await asyncio.to_thread(load_config, *files)
    else:
        loaded = load_config(*files)  # There is nothing to parse, so a thread is not worth it.
    return replace(loaded, blobs=tuple(_blob_id(file) for file in files if file is not None))


async def config_blobs(github: Repository) -> tuple[str, ...]:
    """Return what `LoadedConfig.blobs` would be if the config were fetched, with only one call."""
    blobs = await github.blobs_in(CONFIG_FOLDER)
    return tuple(blobs[path] for path in CONFIG_PATHS if path in blobs)


def _blob_id(content: bytes) -> str:
    """Return the id that git gives to a file with this content."""
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
