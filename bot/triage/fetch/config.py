"""Fetching a repository's config, from its default branch only: a pull request cannot change it."""

import asyncio
import hashlib
from dataclasses import replace

from bot.config import CONFIG_PATHS, MAX_CONFIG_BYTES, Config, LoadedConfig, load_config
from bot.github import Forbidden, Repository, TooLarge

CONFIG_FOLDER = ".github"


async def fetch_config(github: Repository) -> LoadedConfig:
    """A file that cannot be fetched may hold redact patterns, so log text is then withheld."""
    try:
        files = [await github.file(path, max_bytes=MAX_CONFIG_BYTES) for path in CONFIG_PATHS]
    except TooLarge as error:
        return LoadedConfig(Config(), str(error), withhold_log_text=True)
    except Forbidden:
        problem = "whyred may not read it: the App needs the permission Contents: Read"
        return LoadedConfig(Config(), problem, withhold_log_text=True)
    loaded = await asyncio.to_thread(load_config, *files) if any(files) else load_config(*files)
    return replace(loaded, blobs=tuple(_blob_id(file) for file in files if file is not None))


async def config_blobs(github: Repository) -> tuple[str, ...]:
    """What `LoadedConfig.blobs` would be now, for one call."""
    blobs = await github.blobs_in(CONFIG_FOLDER)
    return tuple(blobs[path] for path in CONFIG_PATHS if path in blobs)


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
