"""Find a test's full name, which its banner lacks, in the progress lines and the summary."""

from collections.abc import Iterable, Iterator

from bot.diagnosis.parse.blocks import Block, Role
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.pytest.progress import (
    PytestResult,
    has_passed,
    reproduce_command,
    result_in,
)

_PHASE = Pattern(r"^(?:ERROR (?:at \w+ of|collecting) |\[doctest\] )")


def _unsuccessful_results(lines: Iterable[Line]) -> Iterator[PytestResult]:
    for line in lines:
        result = None if has_passed(line.text) else result_in(line.text)
        if result and result.role is not Role.NOISE:
            yield result


def failed_tests_in(lines: Lines) -> set[str]:
    return {result.test for result in _unsuccessful_results(lines) if result.role is Role.SUMMARY}


def with_names_from_summary(blocks: list[Block], after: Lines) -> list[Block]:
    """Name the blocks' tests. `--tb=line` names none, but the summary lists them in order."""
    tests = [result.test for result in _unsuccessful_results(after)]
    if len(tests) != len(blocks):
        return blocks
    return [
        block._replace(test=test, reproduce=reproduce_command(test))
        for block, test in zip(blocks, tests, strict=True)
    ]


def node_ids(regions: Iterable[Iterable[Line]]) -> dict[str, list[str]]:
    """Return the full names of the tests that did not pass, by the short name in their banners."""
    names: dict[str, dict[str, None]] = {}
    for lines in regions:
        for result in _unsuccessful_results(lines):
            path, bracket, parameters = result.test.partition("::")[2].partition("[")
            short = path.replace("::()", "").replace("::", ".") + bracket + parameters
            names.setdefault(short, {})[result.test] = None
    return {short: list(tests) for short, tests in names.items()}


def is_node_id(test: str) -> bool:
    return "::" in test or test.endswith(".py")


def listed_names_of(blocks: list[Block], listed: list[str]) -> list[str]:
    """Return the name of each block's test, as the summary lists it if possible.

    A plug-in may title its entries as it likes, but keeps the order of the summary.
    """
    tests = [block.test or "" for block in blocks]
    known = set(listed)
    unlisted = [index for index, test in enumerate(tests) if test not in known]
    named = set(tests)
    unnamed = [test for test in listed if test not in named]
    by_order = dict(zip(unlisted, unnamed, strict=True)) if len(unlisted) == len(unnamed) else {}
    return [by_order.get(index, test) for index, test in enumerate(tests)]


def full_name(title: str, block: Block, names: dict[str, list[str]]) -> str:
    short = _PHASE.sub("", title) or title
    if short not in names and (parent := short.partition(" ")[0]) in names:
        # A subtest's banner adds its message or parameters. Only its parent can be run.
        return names[parent][0]
    paths = [frame.path.replace("\\", "/") for frame in block.frames]
    if known := names.get(short):
        name = known[0]
        if len(set(paths)) > 1 or len(known) < 2:
            in_stack = (
                test
                for test in known[:50]
                if any(path.endswith(test.partition("::")[0]) for path in paths)
            )
            name = next(in_stack, name)
        if len(known) > 1:  # Tests of one short name are reported in the order of their results.
            known.remove(name)
        return name
    dotted, bracket, parameters = short.partition("[")
    function = dotted.rpartition(".")[2]
    for frame, path in zip(reversed(block.frames), reversed(paths), strict=True):
        if frame.function == function and not path.startswith(("/", "..")) and ":" not in path:
            return f"{path}::{dotted.replace('.', '::')}{bracket}{parameters}"
    return short
