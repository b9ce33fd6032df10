"""`go test`, plain and verbose, and gotestsum.

Plain output puts what a test logged under its result. Verbose output puts it earlier, in
stretches that begin with `=== RUN`, `=== CONT` or `=== NAME` and may interleave.
"""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import MAX_BLOCK_LINES, Block, Role, block_end, find_back, reads
from bot.diagnosis.parse.spans import text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.go.messages import ENTRY, explain, reproduce

_RESULTS = ("--- FAIL: ", "--- PASS: ", "--- SKIP: ")
_MARKERS = ("=== RUN ", "=== CONT ", "=== NAME ", "=== PAUSE ")
_PACKAGE_ENDS = ("FAIL\t", "FAIL ", "ok ", "ok\t", "? ", "exit status ", "coverage: ", "DONE ")
_CRASHES = ("panic: ", "fatal error: ", "==================")
_FAILED_PACKAGE = Pattern(r"FAIL\s+([\w.~/-]+)\s+[\d(\[]")
_GOTESTSUM = Pattern(r"=== FAIL: (\S+) (\S+) \(")
_RUNS = Pattern(r"DONE (\d{1,4}) runs, ")
_SUMMARY_LINES = 1_000
_RESULTS_PASSED = 20
"""A parallel test's output is looked for above this many other results at most."""


def _ends_output(line: Line) -> bool:
    return line.text in ("FAIL", "PASS") or line.text.startswith(
        (*_RESULTS, "=== ", *_PACKAGE_ENDS, *_CRASHES)
    )


def _is_report(line: Line) -> bool:
    return line.text.startswith(("--- FAIL: ", "WARNING: DATA RACE"))


def _name(text: str) -> str:
    return "".join(text.split(None, 3)[2:3])


def _output_below(lines: Lines, at: int) -> int:
    """Where the output under the result at `at` ends."""
    first = text_at(lines, at + 1)
    if not (first == "got:" or "Error Trace:" in first or ENTRY.match(first)):
        return at + 1
    indented = lines[at + 1].indent > 0
    return block_end(
        lines, at + 1, lambda x: _ends_output(x) or (indented and x.text and not x.indent)
    )


def _stretches_above(lines: Lines, at: int, top: str, others: int) -> dict[str, list[range]]:
    """Where a test and its subtests printed, looking past some `others` tests' results."""
    stretches: dict[str, list[range]] = {}
    end = at
    for above in range(at - 1, max(at - MAX_BLOCK_LINES, 0) - 1, -1):
        text = lines[above].text
        if text.startswith(_MARKERS):
            name = _name(text)
            if name.partition("/")[0] == top:
                stretches.setdefault(name, []).insert(0, range(above, end))
            if name == top and text.startswith("=== RUN"):
                break
            end = above
        elif text.startswith(_RESULTS):
            end, others = above, others - 1
            if others < 0:
                break
        elif text in ("PASS", "FAIL") or text.startswith(("ok  \t", "FAIL\t")):
            break
    return stretches


def _package_below(lines: Lines, at: int) -> str:
    end = block_end(lines, at, lambda line: line.text.startswith(("FAIL\t", "FAIL  ", "ok  ")), 100)
    found = _FAILED_PACKAGE.match(text_at(lines, end))
    return found[1] if found else ""


def _summary(lines: Lines, at: int, test: str, package: str) -> Block:
    span, run = range(at, at + 1), reproduce(test, package)
    return Block(Role.SUMMARY, lines[at], span, (), "test", "go", test, reproduce=run)


@reads(r"^--- (?:FAIL|PASS|SKIP): \S")
def results(lines: Lines, at: int) -> Iterator[Block]:
    """The result of a test, and under it those of its subtests."""
    top = _name(lines[at].text).partition("/")[0]
    found = [(at, _output_below(lines, at))]
    while (end := found[-1][1]) - at < MAX_BLOCK_LINES and text_at(lines, end).startswith(_RESULTS):
        if not _name(lines[end].text).startswith(f"{top}/"):
            break
        found.append((end, _output_below(lines, end)))
    failed = {_name(lines[p].text) for p, _ in found if lines[p].text.startswith("--- FAIL")}
    parents = {name.rpartition("/")[0] for name in failed}
    stretches = _stretches_above(lines, at, top, _RESULTS_PASSED if failed else 0)
    package = _package_below(lines, end) if failed else ""
    # A span replaces the blocks that it covers, so none reaches above another report.
    earliest = min((spans[0].start for spans in stretches.values()), default=at)
    floor = find_back(lines, at, _is_report, at - earliest) or 0

    for position, stop in found:
        banner, below = lines[position], range(position, stop)
        name = _name(banner.text)
        above = stretches.get(name, [])
        excused = name in parents or text_at(lines, end).startswith("panic: ")
        if name not in failed:
            yield from (
                Block(Role.NOISE, lines[span.start], span)
                for span in (*above, below)
                if span.start >= floor
            )
        elif block := explain(
            banner, name, package, lines[position + 1 : stop], below, excused=excused
        ):
            yield block
        elif block := _explain_verbose(lines, banner, package, above, excused=excused):
            yield block if block.span.start >= floor else block._replace(span=below)
            yield Block(Role.NOISE, banner, below)
        elif excused:
            yield Block(Role.NOISE, banner, below)
        else:
            yield _summary(lines, position, name, package)._replace(span=below)


def _explain_verbose(
    lines: Lines, banner: Line, package: str, above: list[range], *, excused: bool
) -> Block | None:
    output = [lines[position] for span in above for position in span[1:]]
    if not (
        block := explain(banner, _name(banner.text), package, output, range(0), excused=excused)
    ):
        return None
    headline = block.headline
    span = next(span for span in above if headline in lines[span.start : span.stop])
    return block._replace(span=span)


def _passed_on_rerun(lines: Lines, at: int, heading: str) -> bool:
    """Each run repeats what failed in the one before, so only a failure in the last one stands."""
    same = lines[at].text
    done = block_end(lines, at + 1, lambda x: x.text.startswith(("DONE ", same)), _SUMMARY_LINES)
    if not (runs := _RUNS.match(text_at(lines, done))):
        return False
    last = f"{heading}(re-run {int(runs[1]) - 1})"
    return not any(x.text.startswith((last, "ERROR rerun aborted")) for x in lines[at : done + 3])


@reads(r"^=== (?:FAIL: |SKIP: |Failed$|Skipped$)")
def gotestsum(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, lambda x: _ends_output(x) and not x.text.startswith(_RESULTS))
    if not (found := _GOTESTSUM.match(lines[at].text)):
        if lines[at].text.startswith(("=== SKIP", "=== Skipped", "=== Failed")):
            yield Block(Role.NOISE, lines[at], range(at, end))
        return
    package = found[1] if found[1] == "." or "." in found[1].partition("/")[0] else f"./{found[1]}"
    output = [line for line in lines[at + 1 : end] if not line.text.startswith(_RESULTS)]
    block = explain(lines[at], found[2], package, output, range(at, end))
    if _passed_on_rerun(lines, at, f"=== FAIL: {found[1]} {found[2]} "):
        block = block or _summary(lines, at, found[2], package)
        yield block._replace(role=Role.FLAKY, span=range(at, end))
    elif block:
        yield block
    elif any(line.text for line in output):
        yield _summary(lines, at, found[2], package)
    else:  # The parent of a failed subtest, or a test whose panic follows.
        yield Block(Role.WRAPPER, lines[at], range(at, end), kind="test", tool="go")


@reads(r"^[✓✖∅]  [\w./-]+ \(")
def gotestsum_package(lines: Lines, at: int) -> Iterator[Block]:
    role = Role.WRAPPER if lines[at].text.startswith("✖") else Role.NOISE
    yield Block(role, lines[at], range(at, at + 1), kind="test", tool="go")
