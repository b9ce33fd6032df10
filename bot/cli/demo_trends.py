"""`whyred demo --sample trends`: the real command, against the stand-in GitHub."""

import asyncio
from pathlib import Path

from bot.cli.trends import read, show
from bot.demo.fortnight import fortnight
from bot.demo.github import StandIn
from bot.demo.replay import SITE
from bot.github import Client
from bot.trends import DAYS, Trends


def show_trends(output: str, page: Path | None) -> int:
    return show(asyncio.run(_sample()), output, page)


async def _sample() -> Trends:
    async with StandIn(html_url=SITE) as github:
        name = fortnight(github).full_name
        return await read(Client(github.user_token(), github.api_url), name, DAYS, cache=None)
