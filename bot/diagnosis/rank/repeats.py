"""A failure that a tool reports more than once: in a retry, a summary or an annotation."""

from collections.abc import Iterator, Sequence

from bot.diagnosis.parse.blocks import Block, Role
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate

_ONLY_SUBTESTS = Pattern(
    r"\W*(?:contains \d+ failed subtests?|\d+ subtests? failed|failed \d+ subtests?)\W*$"
)


def without_repeats(found: list[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """Leave out the copies of failures, and split off the tests whose last word is FLAKY."""
    found = _without_parents(_without_annotations(found))
    last_word = {
        block.test: block.role
        for block in (candidate.block for candidate in found)
        if block.test and block.role in (Role.FLAKY, Role.FAILURE, Role.SUMMARY)
    }
    is_summary = _summaries_of_others([candidate.block for candidate in found])
    standing, flaky = [], []
    for candidate, repeats in zip(found, is_summary, strict=True):
        if last_word.get(candidate.block.test or "") is Role.FLAKY:
            flaky.append(candidate)
        elif candidate.block.role is not Role.FLAKY and not repeats:
            standing.append(candidate)
    return standing, flaky


def _without_annotations(found: list[Candidate]) -> list[Candidate]:
    """An annotation yields to the tool's own report of the same failure, which says more."""
    reports = [
        candidate for candidate in found if candidate.reported or candidate.block.role is Role.FLAKY
    ]
    annotations = {id(report) for report in reports if _is_annotation(report)}
    if not annotations:
        return found
    own = (report.block for report in reports if id(report) not in annotations)
    told = {mark for block in own if block.role is not Role.SUMMARY for mark in _marks(block)}
    return [
        candidate
        for candidate in found
        if id(candidate) not in annotations or told.isdisjoint(_marks_of_copy(candidate.block))
    ]


def _is_annotation(candidate: Candidate) -> bool:
    return candidate.stream[max(candidate.block.span.start, 0)].marked


def _marks(block: Block) -> list[tuple[object, ...]]:
    """All that a copy of the failure may keep of it."""
    message, place = block.message or block.headline.text, _place(block)
    return [
        (message, place, block.test and _short_name(block.test)),
        (message, place, None),
        (message, None, None),
        (block.tool, place, block.test),
        (block.test,),
    ]


def _marks_of_copy(block: Block) -> Iterator[tuple[object, ...]]:
    yield _marks(block)[0]
    # A tool may word its annotation otherwise, or annotate each attempt at a test.
    if block.tool and (place := _place(block)) and place[1]:
        yield block.tool, place, block.test
    if block.test and not block.headline.marked:
        yield (block.test,)


def _place(block: Block) -> tuple[str, int | None] | None:
    """An annotation's path is from the workspace, and a report's from where the tool ran."""
    return next(((frame.path.rpartition("/")[2], frame.line) for frame in block.frames), None)


def _without_parents(found: list[Candidate]) -> list[Candidate]:
    """A test that says only that its subtests failed, where one of them is reported."""
    tests = [candidate for candidate in found if candidate.block.test and candidate.reported]
    parents = {id(test) for test in tests if _counts_subtests(test.block)}
    if not any(id(test) not in parents and _has_reason(test.block) for test in tests):
        return found
    return [candidate for candidate in found if id(candidate) not in parents]


def _counts_subtests(block: Block) -> bool:
    message = block.message or block.headline.text
    return "subtest" in message and bool(_ONLY_SUBTESTS.match(message))


def _has_reason(block: Block) -> bool:
    return bool(block.message) or block.role is Role.FAILURE


def _summaries_of_others(blocks: Sequence[Block]) -> Iterator[bool]:
    """For each block, whether it only lists a test of which another block says more."""
    tests = [block for block in blocks if block.test]
    detailed = {block.test for block in tests if block.role is Role.FAILURE}
    # A shape cannot know how a runner spells one test's name in its list and in its report.
    short = {_short_name(test) for test in detailed if test}
    told = [block for block in tests if _has_reason(block)]
    listed_with_reason = {block.test for block in told if block.role is Role.SUMMARY}
    # A tool may also list, by another spelling, the tests that its runner gave a reason for.
    tools = {(block.folder, _short_name(block.test or "")): block.tool for block in told}
    for block in blocks:
        if block.role is not Role.SUMMARY or not block.test:
            yield False
            continue
        name = _short_name(block.test)
        by_another_tool = tools.get((block.folder, name), block.tool) != block.tool
        yield (
            block.test in detailed
            or (not block.folder and name in short)
            or (not block.message and (block.test in listed_with_reason or by_another_tool))
        )


def _short_name(test: str) -> str:
    words = test.partition("[")[0].partition(" (")[0].replace("::", " ").replace(".", " ").split()
    return words[-1] if words else test
