"""`whyred demo --sample trends`: run the real command against the stand-in GitHub."""

import asyncio
from pathlib import Path

from bot.cli.trends import print_trends, read_trends
from bot.demo.fortnight import add_sample_history
from bot.demo.github import StandIn
from bot.demo.replay import SITE
from bot.github import TokenClient
from bot.trends import DAYS, Trends


def show_sample_trends(output_format: str, html_path: Path | None) -> int:
    return print_trends(asyncio.run(_sample_trends()), output_format, html_path)


async def _sample_trends() -> Trends:
    async with StandIn(html_url=SITE) as github:
        name = add_sample_history(github).full_name
        return await read_trends(
            TokenClient(github.user_token(), github.api_url), name, DAYS, cache=None
        )
