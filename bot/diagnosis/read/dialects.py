"""How each CI system marks the start of a step, and a step that failed."""

from typing import NamedTuple

from bot.diagnosis.patterns import BytesPattern, lazy_re

_RUNNER_TIMESTAMP_END = lazy_re(rb"\.\d{7}Z ")


class Dialect(NamedTuple):
    name: str
    signs: tuple[bytes, ...]
    """A log is attributed to the system that has most of these strings near its top."""
    boundaries: tuple[BytesPattern, ...]
    """These match a step's first line. Each begins with a literal, which RE2 finds fastest."""
    failure: BytesPattern | None = None
    """This matches in a step that may have failed. Such steps are the last to be dropped."""


ACTIONS = Dialect(
    "actions",
    (b"##[", b"Current runner version"),
    (
        BytesPattern(rb"##\[(?:group\]Run |section\]Starting: )"),
        BytesPattern(rb"Post job cleanup\."),
        BytesPattern(rb"Cleaning up orphan processes"),
    ),
    BytesPattern(rb"##\[error\]"),
)
TRAVIS = Dialect(
    "travis",
    (b"travis_fold:", b"travis_time:", b"Using worker: ", b'" exited with '),
    # A project's scripts print timers too, but only Travis follows one with the command.
    (BytesPattern(rb"travis_time:start:\w+\r?(?:(?:\x1b|\^\[)\[0K)?\$ "),),
    BytesPattern(rb'" (?:failed and )?exited with [1-9]'),
)
GITLAB = Dialect(
    "gitlab",
    (b"Running with gitlab-runner", b"section_start:"),
    (BytesPattern(rb"section_start:\d+:"),),
)


def dialect_of(head: bytes) -> Dialect:
    """Return the dialect of the CI system that wrote the log which starts with `head`.

    Actions is the default: a part of its log may begin anywhere, and a plain log is one step.
    """
    top = head[: 16 << 10]
    timestamps = len(_RUNNER_TIMESTAMP_END.findall(top))

    def votes(dialect: Dialect) -> int:
        count = sum(map(top.count, dialect.signs))
        return count + timestamps + 1 if dialect is ACTIONS else count

    return max((ACTIONS, TRAVIS, GITLAB), key=votes)
