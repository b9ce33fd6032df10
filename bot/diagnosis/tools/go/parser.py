"""`go test`, plain and verbose, and gotestsum.

Plain output puts what a test logged under its result. Verbose output puts it earlier, in
stretches that begin with `=== RUN`, `=== CONT` or `=== NAME` and may interleave.
"""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import MAX_BLOCK_LINES, Block, Role, block_end, find_back, reads
from bot.diagnosis.parse.spans import text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.go.messages import ENTRY, failure_block, reproduce_command

_RESULTS = ("--- FAIL: ", "--- PASS: ", "--- SKIP: ")
_MARKERS = ("=== RUN ", "=== CONT ", "=== NAME ", "=== PAUSE ")
_PACKAGE_ENDS = ("FAIL\t", "FAIL ", "ok ", "ok\t", "? ", "exit status ", "coverage: ", "DONE ")
_CRASHES = ("panic: ", "fatal error: ", "==================")
_FAILED_PACKAGE = Pattern(r"FAIL\s+([\w.~/-]+)\s+[\d(\[]")
_GOTESTSUM = Pattern(r"=== FAIL: (\S+) (\S+) \(")
_RUNS = Pattern(r"DONE (\d{1,4}) runs, ")
_SUMMARY_LINES = 1_000
_MAX_OTHER_RESULTS = 20
"""The search for a parallel test's output goes back past at most this many other results."""


def _ends_output(line: Line) -> bool:
    return line.text in ("FAIL", "PASS") or line.text.startswith(
        (*_RESULTS, "=== ", *_PACKAGE_ENDS, *_CRASHES)
    )


def _is_report(line: Line) -> bool:
    return line.text.startswith(("--- FAIL: ", "WARNING: DATA RACE"))


def _test_name(text: str) -> str:
    return "".join(text.split(None, 3)[2:3])


def _output_end(lines: Lines, index: int) -> int:
    """Return the index at which the output under the result at `index` ends."""
    first = text_at(lines, index + 1)
    if not (first == "got:" or "Error Trace:" in first or ENTRY.match(first)):
        return index + 1
    indented = lines[index + 1].indent > 0
    return block_end(
        lines,
        index + 1,
        lambda line: _ends_output(line) or (indented and line.text and not line.indent),
    )


def _output_above(
    lines: Lines, index: int, top_test: str, other_results: int
) -> dict[str, list[range]]:
    """Return the spans in which a test and its subtests printed, by test name.

    The search goes back past at most `other_results` results of other tests.
    """
    stretches: dict[str, list[range]] = {}
    end = index
    for above in range(index - 1, max(index - MAX_BLOCK_LINES, 0) - 1, -1):
        text = lines[above].text
        if text.startswith(_MARKERS):
            name = _test_name(text)
            if name.partition("/")[0] == top_test:
                stretches.setdefault(name, []).insert(0, range(above, end))
            if name == top_test and text.startswith("=== RUN"):
                break
            end = above
        elif text.startswith(_RESULTS):
            end, other_results = above, other_results - 1
            if other_results < 0:
                break
        elif text in ("PASS", "FAIL") or text.startswith(("ok  \t", "FAIL\t")):
            break
    return stretches


def _package_below(lines: Lines, index: int) -> str:
    end = block_end(
        lines, index, lambda line: line.text.startswith(("FAIL\t", "FAIL  ", "ok  ")), 100
    )
    match = _FAILED_PACKAGE.match(text_at(lines, end))
    return match[1] if match else ""


def _summary_block(lines: Lines, index: int, test: str, package: str) -> Block:
    span, rerun = range(index, index + 1), reproduce_command(test, package)
    return Block(Role.SUMMARY, lines[index], span, (), "test", "go", test, reproduce=rerun)


@reads(r"^--- (?:FAIL|PASS|SKIP): \S")
def results(lines: Lines, index: int) -> Iterator[Block]:
    """Read the result of a test, and under it those of its subtests."""
    top_test = _test_name(lines[index].text).partition("/")[0]
    end = _output_end(lines, index)
    result_spans = [range(index, end)]
    while end - index < MAX_BLOCK_LINES and text_at(lines, end).startswith(_RESULTS):
        if not _test_name(lines[end].text).startswith(f"{top_test}/"):
            break
        start, end = end, _output_end(lines, end)
        result_spans.append(range(start, end))
    banners = (lines[span.start].text for span in result_spans)
    failed = {_test_name(text) for text in banners if text.startswith("--- FAIL")}
    parents = {name.rpartition("/")[0] for name in failed}
    stretches = _output_above(lines, index, top_test, _MAX_OTHER_RESULTS if failed else 0)
    package = _package_below(lines, end) if failed else ""
    # A span replaces the blocks that it covers, so no span may reach above another report.
    earliest = min((spans[0].start for spans in stretches.values()), default=index)
    previous_report = find_back(lines, index, _is_report, index - earliest) or 0

    for below in result_spans:
        banner = lines[below.start]
        name = _test_name(banner.text)
        above = stretches.get(name, [])
        if name not in failed:
            yield from (
                Block(Role.NOISE, lines[span.start], span)
                for span in (*above, below)
                if span.start >= previous_report
            )
            continue
        caused_elsewhere = name in parents or text_at(lines, end).startswith("panic: ")
        output = lines[below.start + 1 : below.stop]
        if block := failure_block(
            banner, name, package, output, below, assertions_only=caused_elsewhere
        ):
            yield block
        elif block := _verbose_failure_block(
            lines, banner, package, above, assertions_only=caused_elsewhere
        ):
            yield block if block.span.start >= previous_report else block._replace(span=below)
            yield Block(Role.NOISE, banner, below)
        elif caused_elsewhere:
            yield Block(Role.NOISE, banner, below)
        else:
            yield _summary_block(lines, below.start, name, package)._replace(span=below)


def _verbose_failure_block(
    lines: Lines, banner: Line, package: str, above: list[range], *, assertions_only: bool
) -> Block | None:
    output = [lines[position] for span in above for position in span[1:]]
    test = _test_name(banner.text)
    block = failure_block(banner, test, package, output, range(0), assertions_only=assertions_only)
    if not block:
        return None
    headline = block.headline
    span = next(span for span in above if headline in lines[span.start : span.stop])
    return block._replace(span=span)


def _passed_on_rerun(lines: Lines, index: int, heading: str) -> bool:
    """Whether gotestsum reran a failed test and it passed.

    Each run repeats what failed in the one before, so only a failure in the last run counts.
    """
    title = lines[index].text
    done = block_end(
        lines, index + 1, lambda line: line.text.startswith(("DONE ", title)), _SUMMARY_LINES
    )
    if not (runs := _RUNS.match(text_at(lines, done))):
        return False
    last_run_title = f"{heading}(re-run {int(runs[1]) - 1})"
    return not any(
        line.text.startswith((last_run_title, "ERROR rerun aborted"))
        for line in lines[index : done + 3]
    )


@reads(r"^=== (?:FAIL: |SKIP: |Failed$|Skipped$)")
def gotestsum(lines: Lines, index: int) -> Iterator[Block]:
    end = block_end(
        lines, index + 1, lambda line: _ends_output(line) and not line.text.startswith(_RESULTS)
    )
    if not (match := _GOTESTSUM.match(lines[index].text)):
        if lines[index].text.startswith(("=== SKIP", "=== Skipped", "=== Failed")):
            yield Block(Role.NOISE, lines[index], range(index, end))
        return
    package = match[1] if match[1] == "." or "." in match[1].partition("/")[0] else f"./{match[1]}"
    output = [line for line in lines[index + 1 : end] if not line.text.startswith(_RESULTS)]
    block = failure_block(lines[index], match[2], package, output, range(index, end))
    if _passed_on_rerun(lines, index, f"=== FAIL: {match[1]} {match[2]} "):
        block = block or _summary_block(lines, index, match[2], package)
        yield block._replace(role=Role.FLAKY, span=range(index, end))
    elif block:
        yield block
    elif any(line.text for line in output):
        yield _summary_block(lines, index, match[2], package)
    else:  # This is the parent of a failed subtest, or a test whose panic follows.
        yield Block(Role.WRAPPER, lines[index], range(index, end), kind="test", tool="go")


@reads(r"^[✓✖∅]  [\w./-]+ \(")
def gotestsum_package(lines: Lines, index: int) -> Iterator[Block]:
    role = Role.WRAPPER if lines[index].text.startswith("✖") else Role.NOISE
    yield Block(role, lines[index], range(index, index + 1), kind="test", tool="go")
