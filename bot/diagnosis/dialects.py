"""How each CI system marks the start of a step, and a step that failed."""

from typing import NamedTuple

from bot.diagnosis.patterns import BytesPattern


class Dialect(NamedTuple):
    name: str
    signs: tuple[bytes, ...]
    """One of these near the top of a log says that it is this system's."""
    boundaries: tuple[BytesPattern, ...]
    """Found in a step's first line. Each begins with a literal, which RE2 finds fastest."""
    failure: BytesPattern | None = None
    """Found in a step that may have failed. Such steps are the last to be dropped."""


ACTIONS = Dialect(
    "actions",
    (b"##[group]", b"Current runner version"),
    (
        BytesPattern(rb"##\[(?:group\]Run |section\]Starting: )"),
        BytesPattern(rb"Post job cleanup\."),
        BytesPattern(rb"Cleaning up orphan processes"),
    ),
    BytesPattern(rb"##\[error\]"),
)
TRAVIS = Dialect(
    "travis",
    (b"travis_fold:", b"travis_time:", b"Using worker: "),
    # A project's scripts print timers too, but only Travis follows one with the command.
    (BytesPattern(rb"travis_time:start:\w+\r?(?:(?:\x1b|\^\[)\[0K)?\$ "),),
    BytesPattern(rb'" (?:failed and )?exited with [1-9]'),
)
GITLAB = Dialect(
    "gitlab", (b"Running with gitlab-runner",), (BytesPattern(rb"section_start:\d+:"),)
)


def dialect_of(head: bytes) -> Dialect:
    """Actions is the default: a part of its log may begin anywhere, and a plain log is one step."""
    top = head[: 16 << 10]
    known = (ACTIONS, TRAVIS, GITLAB)
    return next((one for one in known if any(sign in top for sign in one.signs)), ACTIONS)
