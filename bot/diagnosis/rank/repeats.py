"""Drop the copies of a failure that a tool repeats in a retry, a summary or an annotation."""

from collections.abc import Iterator, Sequence

from bot.diagnosis.parse.blocks import Block, Role
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate

_ONLY_SUBTESTS = Pattern(
    r"\W*(?:contains \d+ failed subtests?|\d+ subtests? failed|failed \d+ subtests?)\W*$"
)


def without_repeats(candidates: list[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """Return the distinct candidates, and separately those of tests whose last result is FLAKY."""
    candidates = _without_parents(_without_annotations(candidates))
    last_role = {
        block.test: block.role
        for block in (candidate.block for candidate in candidates)
        if block.test and block.role in (Role.FLAKY, Role.FAILURE, Role.SUMMARY)
    }
    redundant = _flag_redundant_summaries([candidate.block for candidate in candidates])
    distinct, flaky = [], []
    for candidate, is_redundant in zip(candidates, redundant, strict=True):
        if last_role.get(candidate.block.test or "") is Role.FLAKY:
            flaky.append(candidate)
        elif candidate.block.role is not Role.FLAKY and not is_redundant:
            distinct.append(candidate)
    return distinct, flaky


def _without_annotations(candidates: list[Candidate]) -> list[Candidate]:
    """Drop each annotation for which the tool printed its own, fuller report of the failure."""
    reports = [
        candidate
        for candidate in candidates
        if candidate.in_failure_report or candidate.block.role is Role.FLAKY
    ]
    annotations = {id(report) for report in reports if _is_annotation(report)}
    if not annotations:
        return candidates
    tool_blocks = (report.block for report in reports if id(report) not in annotations)
    reported_keys = {
        key for block in tool_blocks if block.role is not Role.SUMMARY for key in _match_keys(block)
    }
    return [
        candidate
        for candidate in candidates
        if id(candidate) not in annotations
        or reported_keys.isdisjoint(_annotation_keys(candidate.block))
    ]


def _is_annotation(candidate: Candidate) -> bool:
    return candidate.stream[max(candidate.block.span.start, 0)].marked


def _match_keys(block: Block) -> list[tuple[object, ...]]:
    """Return a key for each combination of a failure's details that a copy of it may keep."""
    message, place = block.message or block.headline.text, _file_and_line(block)
    return [
        (message, place, block.test and _short_name(block.test)),
        (message, place, None),
        (message, None, None),
        (block.tool, place, block.test),
        (block.test,),
    ]


def _annotation_keys(block: Block) -> Iterator[tuple[object, ...]]:
    yield _match_keys(block)[0]
    # A tool may word its annotation differently, or annotate each attempt at a test.
    if block.tool and (place := _file_and_line(block)) and place[1]:
        yield block.tool, place, block.test
    if block.test and not block.headline.marked:
        yield (block.test,)


def _file_and_line(block: Block) -> tuple[str, int | None] | None:
    """Return the first frame's file name and line.

    Folders are left out because an annotation's path is relative to the workspace, and a report's
    to where the tool ran.
    """
    return next(((frame.path.rpartition("/")[2], frame.line) for frame in block.frames), None)


def _without_parents(candidates: list[Candidate]) -> list[Candidate]:
    """Drop the tests that say only that subtests failed, if another test gives a reason."""
    tests = [
        candidate
        for candidate in candidates
        if candidate.block.test and candidate.in_failure_report
    ]
    parents = {id(test) for test in tests if _counts_subtests(test.block)}
    if not any(id(test) not in parents and _has_reason(test.block) for test in tests):
        return candidates
    return [candidate for candidate in candidates if id(candidate) not in parents]


def _counts_subtests(block: Block) -> bool:
    message = block.message or block.headline.text
    return "subtest" in message and bool(_ONLY_SUBTESTS.match(message))


def _has_reason(block: Block) -> bool:
    return bool(block.message) or block.role is Role.FAILURE


def _flag_redundant_summaries(blocks: Sequence[Block]) -> Iterator[bool]:
    """Yield for each block whether it only lists a test about which another block says more."""
    tests = [block for block in blocks if block.test]
    detailed = {block.test for block in tests if block.role is Role.FAILURE}
    # A shape cannot know how a runner spells one test's name in its list and in its report.
    detailed_short_names = {_short_name(test) for test in detailed if test}
    with_reason = [block for block in tests if _has_reason(block)]
    listed_with_reason = {block.test for block in with_reason if block.role is Role.SUMMARY}
    # A tool may also list, by another spelling, the tests that its runner gave a reason for.
    tools = {(block.folder, _short_name(block.test or "")): block.tool for block in with_reason}
    for block in blocks:
        if block.role is not Role.SUMMARY or not block.test:
            yield False
            continue
        name = _short_name(block.test)
        by_another_tool = tools.get((block.folder, name), block.tool) != block.tool
        yield (
            block.test in detailed
            or (not block.folder and name in detailed_short_names)
            or (not block.message and (block.test in listed_with_reason or by_another_tool))
        )


def _short_name(test: str) -> str:
    words = test.partition("[")[0].partition(" (")[0].replace("::", " ").replace(".", " ").split()
    return words[-1] if words else test
