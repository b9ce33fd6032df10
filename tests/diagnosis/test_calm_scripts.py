"""A project's own script often fails in a calm paragraph: what is wrong, and then what to do."""

import pytest

from bot.diagnosis import diagnose
from tests.formats.fixture_logs import as_job_log

PARAGRAPHS = [
    (
        "The bundle grew by 38 kB, which is over the budget of 10 kB per",
        "pull request. If this is on purpose, update budgets.json and",
        "say why in the description.",
    ),
    (
        "assets/intro.mp4 takes 48 MB, and the limit for a file in this",
        "repository is 5 MB. Large files belong in the media bucket.",
        "If you think that this should not apply here, write to the",
        "maintainers.",
    ),
    (
        "Two migrations share the number 0042.",
        "Rename one of them so that it comes last.",
        "Thanks!",
    ),
    ("Generated files are stale.", "Run `make generate` and commit the result."),
]


def first_finding(*lines):
    return diagnose(as_job_log("\n".join(lines).encode()), conclusion="failure").findings[0]


@pytest.mark.parametrize("paragraph", PARAGRAPHS, ids=lambda lines: lines[0][:20])
def test_the_paragraph_is_quoted_from_its_beginning(paragraph):
    assert first_finding("Checking the repository", "", *paragraph).headline == paragraph[0]


def test_a_size_beside_a_file_is_not_its_line():
    assert first_finding("main.js 412 kB", "", *PARAGRAPHS[0]).location is None


def test_a_named_error_that_ends_in_a_link_is_no_advice():
    message = "[NoAdapter] Pages rendered on demand need one of https://docs.example/adapters"
    stack = ("Stack trace:", "  at build (/home/runner/work/app/app/src/build.js:4:9)")
    assert first_finding(message, *stack).headline == message
