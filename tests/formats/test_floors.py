"""The two benchmarks that need no corpus stay above `benchmarks/floors.toml`."""

import tomllib
from pathlib import Path

from benchmarks import composed, unknown_tools

FLOORS = tomllib.loads(Path(composed.__file__).with_name("floors.toml").read_text(encoding="utf-8"))


def test_a_tool_without_its_folder_is_still_understood():
    figures = {name: 100 * kept / total for name, (kept, total) in unknown_tools.measure().items()}
    assert {name: x for name, x in figures.items() if x < FLOORS["unknown tools"][name]} == {}


def test_every_failure_of_a_composed_log_is_reported_and_nothing_else():
    right, total = map(sum, zip(*composed.measure(300).values(), strict=True))
    assert 100 * right / total >= FLOORS["composed"]["right"]
