"""A test's full name, which its banner lacks, from the progress lines and the summary."""

from collections.abc import Iterable, Iterator

from bot.diagnosis.parse.blocks import Block, Role
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.pytest.progress import Verdict, command, has_passed, verdict_in

_PHASE = Pattern(r"^(?:ERROR (?:at \w+ of|collecting) |\[doctest\] )")


def _verdicts(lines: Iterable[Line]) -> Iterator[Verdict]:
    """Of the tests that did not pass."""
    for line in lines:
        verdict = None if has_passed(line.text) else verdict_in(line.text)
        if verdict and verdict.role is not Role.NOISE:
            yield verdict


def finally_failed(lines: Lines) -> set[str]:
    return {verdict.test for verdict in _verdicts(lines) if verdict.role is Role.SUMMARY}


def in_summary_order(blocks: list[Block], after: Lines) -> list[Block]:
    """`--tb=line` names no tests, but the summary lists them in the same order."""
    tests = [verdict.test for verdict in _verdicts(after)]
    if len(tests) != len(blocks):
        return blocks
    return [
        block._replace(test=test, reproduce=command(test))
        for block, test in zip(blocks, tests, strict=True)
    ]


def node_ids(places: Iterable[Iterable[Line]]) -> dict[str, list[str]]:
    """The full names of the tests that did not pass, by the short name that a banner has."""
    names: dict[str, dict[str, None]] = {}
    for lines in places:
        for verdict in _verdicts(lines):
            path, bracket, parameters = verdict.test.partition("::")[2].partition("[")
            short = path.replace("::()", "").replace("::", ".") + bracket + parameters
            names.setdefault(short, {})[verdict.test] = None
    return {short: list(tests) for short, tests in names.items()}


def is_node_id(test: str) -> bool:
    return "::" in test or test.endswith(".py")


def with_listed(blocks: list[Block], listed: list[str]) -> list[str]:
    """The blocks' tests. A plug-in heads its entries as it likes, in the summary's order."""
    tests = [block.test or "" for block in blocks]
    known = set(listed)
    others = [at for at, test in enumerate(tests) if test not in known]
    named = set(tests)
    unnamed = [test for test in listed if test not in named]
    by_order = dict(zip(others, unnamed, strict=True)) if len(others) == len(unnamed) else {}
    return [by_order.get(at, test) for at, test in enumerate(tests)]


def full_name(title: str, block: Block, names: dict[str, list[str]]) -> str:
    short = _PHASE.sub("", title) or title
    if short not in names and (parent := short.partition(" ")[0]) in names:
        # A subtest's banner adds its message or parameters. Only its parent can be run.
        return names[parent][0]
    paths = [frame.path.replace("\\", "/") for frame in block.frames]
    if known := names.get(short):
        in_file = (t for t in known[:50] if any(p.endswith(t.partition("::")[0]) for p in paths))
        name = next(in_file, known[0]) if len(set(paths)) > 1 or len(known) < 2 else known[0]
        if len(known) > 1:  # Tests of one short name are reported in the order of their results.
            known.remove(name)
        return name
    dotted, bracket, parameters = short.partition("[")
    function = dotted.rpartition(".")[2]
    for frame, path in zip(reversed(block.frames), reversed(paths), strict=True):
        if frame.function == function and not path.startswith(("/", "..")) and ":" not in path:
            return f"{path}::{dotted.replace('.', '::')}{bracket}{parameters}"
    return short
