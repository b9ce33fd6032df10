"""What the tools' folders know, as the data that `make index` writes. Every stage may read it."""

import json
from functools import cache
from pkgutil import get_data
from typing import Any


@cache
def tool_index() -> dict[str, Any]:
    index: dict[str, Any] = json.loads(get_data("bot.diagnosis.tools", "index.json") or b"")
    return index
