"""Maven: Surefire's and Failsafe's tests, failed goals, Enforcer rules and broken POMs."""

from collections.abc import Iterator

from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import non_blank_lines, parse_line_number, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.java.build_messages import as_spotless_failure, is_wrapper_message, kind_of
from bot.diagnosis.tools.java.parser import as_test, chain_block, is_frame, read_chain

_FAILED_TEST = Pattern(r"(.+?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!")
_OLD_NAME = Pattern(r"([^(]+)\(([\w.$]*[A-Z][\w$]*)\)$")
_NEW_NAME = Pattern(r"((?:[a-z_]\w*\.)*[A-Z][\w$]*)(?:[.#]([\w$ ]*[\w$]))?")
_LISTED = Pattern(
    r"(?:Run \d+: )?(?:([\w$]+)(?:\[.*\])?\(([\w.$]+)\)"
    r"|((?:[a-z_]\w*\.)*[A-Z][\w$]*)(?:>[\w$]+)?\.([\w$]+)(?::(\d{1,9}))?)"
)
_GOAL = Pattern(
    r"Failed to execute goal (?:[^\s:]+:([^\s:]+):\S+ (?:\(.*?\) )?)?on project [^:]+: ?"
    r"(?:Execution \S+ of goal \S+ failed[:.] ?)?(.*?)(?::? ?-> \[Help \d+\])?$"
)
_ADVICE = (
    *("To see the full stack trace", "Re-run Maven using", "For more information about the errors"),
    *("[Help ", "-> [Help ", "After correcting the problems", "mvn <", "Please refer to ", "See "),
)
_POM_PLACE = Pattern(r"(?:@ .*?(\S*pom\.xml), |@ )line (\d{1,9}), column")


def _test_name(class_name: str, method: str | None) -> str:
    """Return a test's name without its package, since the list of results has only that form."""
    simple = class_name.rpartition(".")[2]
    return f"{simple}.{method}" if method else simple


def _reproduce_command(class_name: str, method: str | None) -> tuple[str, ...]:
    simple = class_name.rpartition(".")[2]
    test_filter = f"{simple}#{method}" if method else simple
    if simple.endswith(("IT", "ITCase")):
        return (
            "mvn",
            "verify",
            f"-Dit.test={test_filter}",
            "-Dfailsafe.failIfNoSpecifiedTests=false",
        )
    return ("mvn", "test", f"-Dtest={test_filter}", "-Dsurefire.failIfNoSpecifiedTests=false")


def _ends_test(line: Line) -> bool:
    return "Time elapsed: " in line.text or line.text.startswith(
        ("Running ", "Results", "Tests run")
    )


@reads(r"Time elapsed: .*<<< (?:FAILURE|ERROR)!")
def surefire_test(lines: Lines, index: int) -> Iterator[Block]:
    banner = _FAILED_TEST.match(lines[index].text)
    if lines[index].text.startswith("Tests run: "):
        yield Block(Role.WRAPPER, lines[index], range(index, index + 1), kind="test", tool="maven")
        return
    throwable_index = skip_blank(lines, index + 1, 1)
    if not banner or not text_at(lines, throwable_index) or _ends_test(lines[throwable_index]):
        return
    chain = read_chain(lines, throwable_index, _ends_test)
    if old := _OLD_NAME.match(banner[1]):
        class_name, method = old[2], old[1].partition("[")[0]
    elif new := _NEW_NAME.match(banner[1]):
        class_name, method = new[1], new[2]
    else:  # Some versions print the method alone, and then only the stack names its class.
        method = banner[1].partition("{")[0].partition("(")[0].partition("[")[0]
        functions = (frame.function or "" for frame in chain.throwables[0].frames)
        qualified = next((name for name in functions if name.endswith(f".{method}")), "")
        class_name = qualified.rpartition(".")[0]
    block = chain_block(chain, index, Role.FAILURE, test_class=class_name)
    test = _test_name(class_name, method) if class_name else method
    yield as_test(
        block,
        [lines[index]],
        "maven",
        test,
        _reproduce_command(class_name, method) if class_name else (),
    )


_SECTIONS = ("Failures:", "Errors:", "Flakes:", "Failed tests:", "Tests in error:", "Flaked tests:")


@reads(r"^(?:Failures|Errors|Flakes|Failed tests|Tests in error|Flaked tests):$")
def surefire_results(lines: Lines, index: int) -> Iterator[Block]:
    """Read the closing list of tests. Those under `Flakes:` passed when they were run again."""
    end = block_end(
        lines, index + 1, lambda line: line.text in _SECTIONS or line.text.startswith("Tests run: ")
    )
    if end == len(lines) or not _LISTED.match(text_at(lines, index + 1)):
        return
    if not (lines[end].text in _SECTIONS or lines[end].text.startswith("Tests run: ")):
        return
    role = Role.FLAKY if lines[index].text.startswith("Flake") else Role.SUMMARY
    entries = [
        (position, match)
        for position in range(index + 1, end)
        if not lines[position].text.startswith("Run ")
        and (match := _LISTED.match(lines[position].text))
    ]
    stops = [*(position for position, _ in entries[1:]), end]
    for (start, match), stop in zip(entries, stops, strict=False):
        class_name, method = match[2] or match[3], match[1] or match[4]
        shown = non_blank_lines(lines, start, stop)[:8]
        attempts = [line for line in shown if line.text.startswith("Run ")]
        yield Block(
            role,
            (attempts or shown)[0],
            range(index if start == index + 1 else start, stop),
            shown,
            "test",
            "maven",
            _test_name(class_name, method),
            reproduce=_reproduce_command(class_name, method),
        )


def _ends_message(line: Line) -> bool:
    return line.level != "error" or line.text.startswith((*_ADVICE, "Failed to execute goal "))


@reads(r"^Failed to execute goal ")
def failed_goal(lines: Lines, index: int) -> Iterator[Block]:
    """Read a failed goal, which either wraps a compiler's or test's error or is the only report."""
    line = lines[index]
    match = _GOAL.match(line.text)
    plugin, message = (match[1] or "", match[2]) if match else ("", line.text)
    if not message or is_wrapper_message(message):
        yield Block(
            Role.WRAPPER, line, range(index, index + 1), kind=kind_of(message), tool="maven"
        )
        return
    end = index + 1 if "-> [Help " in line.text else block_end(lines, index + 1, _ends_message, 400)
    shown = [detail for detail in non_blank_lines(lines, index, end) if not is_frame(detail.text)][
        :12
    ]
    block = Block(
        Role.FAILURE, line, range(index, end), shown, kind_of(f"{plugin} {message}"), "maven"
    )
    if "format violations" in message:
        yield as_spotless_failure(block._replace(message=message), shown[1:])
    elif (
        len(shown) > 1
        and message.startswith("Could not resolve dependencies")
        and ": " not in message
    ):
        reason = next(
            (detail for detail in shown[1:] if not detail.text.startswith("dependency:")), line
        )
        yield block._replace(headline=reason)
    else:
        yield block._replace(message=message)


@reads(r"^(?:To see the full stack trace of the errors|Re-run Maven using the -X switch)")
def advice(lines: Lines, index: int) -> Iterator[Block]:
    end = block_end(
        lines, index + 1, lambda line: line.text and not line.text.startswith(_ADVICE[:6]), 16
    )
    yield Block(Role.NOISE, lines[index], range(index, end))


@reads(r"^Rule \d+: \S+.* failed with message:$")
def enforcer_rule(lines: Lines, index: int) -> Iterator[Block]:
    def ends(line: Line) -> bool:
        return line.level == "info" or line.text.startswith(("Rule ", *_ADVICE))

    end = block_end(lines, index + 1, ends, 20)
    shown = non_blank_lines(lines, index, end)
    title = lines[index].text
    kind: Kind = "dependency" if "Dependenc" in title or "Deps" in title else "policy"
    yield Block(Role.FAILURE, shown[:2][-1], range(index, end), shown, kind, "maven")


@reads(r"^(?:\[ERROR\] )?Some problems were encountered while processing the POMs:")
def broken_pom(lines: Lines, index: int) -> Iterator[Block]:
    end = block_end(
        lines, index + 1, lambda line: line.text.startswith(("To see the full", "Some pro")), 40
    )
    problems = [line for line in non_blank_lines(lines, index + 1, end) if line.level != "warning"]
    if not problems:
        return
    places = [match for line in problems if (match := _POM_PLACE.search(line.text))]
    project_line = next(
        (line.text for line in problems if line.text.startswith("The project ")), ""
    )
    path = project_line.partition("(")[2].rpartition(")")[0]
    frames = [
        Frame(match[1] or path or "pom.xml", parse_line_number(match[2])) for match in places[:1]
    ]
    kind = kind_of(problems[0].text, "config")
    shown = [lines[index], problems[0]]
    yield Block(Role.FAILURE, problems[0], range(index, end), shown, kind, "maven", frames=frames)
