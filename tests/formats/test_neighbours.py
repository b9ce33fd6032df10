"""Two tools fail in one step, and neither one's report hides the other's."""

import pytest

from benchmarks.composed import causes_of
from tests.formats.fixture_logs import FIXTURES, as_job_log

PAIRS = {
    "a table of an unknown linter": ("rust/tests", "tables/code-after-line"),
    "a list with no places": ("bun/test", "knip/depcheck"),
    "numbered results after another runner": ("r/testthat", "meson/test"),
    "numbered results after a compiler": ("maven/compile", "ctest/segfault"),
    "two linters on one line": ("eslint/stylish", "biome/lint"),
    "a place that leads in, below totals": ("stylelint/errors", "ocaml/type"),
    "a last report with no blank line after it": ("lua/busted", "go/example"),
    "a stack below a Python exception": ("unittest/trial", "node-test/uvu"),
    "a stack below another runner's totals": ("gradle/full", "bun/test"),
}


def headlines(*names):
    output = b"\n".join((FIXTURES / f"{name}.log").read_bytes().rstrip() for name in names)
    return sorted(one.headline for one in causes_of(as_job_log(output)))


@pytest.mark.parametrize(("first", "second"), PAIRS.values(), ids=PAIRS)
def test_both_are_reported(first, second):
    assert headlines(first, second) == sorted(headlines(first) + headlines(second))
