"""A failure that a tool reports more than once: in a retry, a summary or an annotation."""

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.candidates import Candidate


def without_repeats(found: list[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """Split off the tests whose last word is FLAKY, and the summaries of failures read in full."""
    last_word = {
        one.block.test: one.block.role
        for one in found
        if one.block.test and one.block.role in (Role.FLAKY, Role.FAILURE, Role.SUMMARY)
    }
    detailed = {one.block.test for one in found if one.block.role is Role.FAILURE} - {None}
    # A shape cannot know how a runner spells one test's name in its list and in its report.
    short = {_short_name(test) for test in detailed if test}
    unnamed = (one.block.test for one in found if not one.block.folder)
    detailed.update(test for test in unnamed if test and _short_name(test) in short)
    # A tool may also list, by another spelling, the tests that its runner gave a reason for.
    told = (one.block for one in found if one.block.message or one.block.role is Role.FAILURE)
    reasons = {(one.folder, _short_name(one.test)): one.tool for one in told if one.test}
    detailed.update(
        block.test
        for block in (one.block for one in found)
        if block.test
        and not block.message
        and reasons.get((block.folder, _short_name(block.test)), block.tool) != block.tool
    )
    flaky = [one for one in found if last_word.get(one.block.test or "") is Role.FLAKY]
    standing = [
        one
        for one in found
        if one.block.role is not Role.FLAKY
        and last_word.get(one.block.test or "") is not Role.FLAKY
        and not (one.block.role is Role.SUMMARY and one.block.test in detailed)
    ]
    return standing, flaky


def _short_name(test: str) -> str:
    words = test.partition("[")[0].partition(" (")[0].replace("::", " ").replace(".", " ").split()
    return words[-1] if words else test
