"""The rule files as written, with their examples."""

import tomllib
from pathlib import Path

from bot.diagnosis import rules

ENTRIES = [
    entry
    for file in sorted(Path(rules.__file__).parent.glob("*.toml"))
    for entry in tomllib.loads(file.read_text(encoding="utf-8"))["rule"]
]
