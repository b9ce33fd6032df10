"""The trends as one JSON object, with every cause and test."""

import json
from dataclasses import asdict

from bot.trends.model import Trends

SCHEMA = 1


def render_json(trends: Trends) -> str:
    return json.dumps({"schema": SCHEMA, **asdict(trends)}, default=lambda time: time.isoformat())
