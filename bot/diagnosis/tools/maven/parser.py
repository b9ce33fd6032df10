"""Maven: Surefire's and Failsafe's tests, failed goals, Enforcer rules and broken POMs."""

from collections.abc import Iterator

from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import filled, number, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.java.build_messages import kind_of, relays, spotless_files
from bot.diagnosis.tools.java.parser import as_test, explain, is_frame, read_chain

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


def _name(class_name: str, method: str | None) -> str:
    """The short form, which is all that the list of results has."""
    simple = class_name.rpartition(".")[2]
    return f"{simple}.{method}" if method else simple


def _reproduce(class_name: str, method: str | None) -> tuple[str, ...]:
    simple = class_name.rpartition(".")[2]
    chosen = f"{simple}#{method}" if method else simple
    if simple.endswith(("IT", "ITCase")):
        return ("mvn", "verify", f"-Dit.test={chosen}", "-Dfailsafe.failIfNoSpecifiedTests=false")
    return ("mvn", "test", f"-Dtest={chosen}", "-Dsurefire.failIfNoSpecifiedTests=false")


def _ends_test(line: Line) -> bool:
    return "Time elapsed: " in line.text or line.text.startswith(
        ("Running ", "Results", "Tests run")
    )


@reads(r"Time elapsed: .*<<< (?:FAILURE|ERROR)!")
def surefire_test(lines: Lines, at: int) -> Iterator[Block]:
    banner = _FAILED_TEST.match(lines[at].text)
    if lines[at].text.startswith("Tests run: "):
        yield Block(Role.WRAPPER, lines[at], range(at, at + 1), kind="test", tool="maven")
        return
    thrown = skip_blank(lines, at + 1, 1)
    if not banner or not text_at(lines, thrown) or _ends_test(lines[thrown]):
        return
    chain = read_chain(lines, thrown, _ends_test)
    if old := _OLD_NAME.match(banner[1]):
        class_name, method = old[2], old[1].partition("[")[0]
    elif new := _NEW_NAME.match(banner[1]):
        class_name, method = new[1], new[2]
    else:  # Some versions print the method alone, and then only the stack names its class.
        method = banner[1].partition("{")[0].partition("(")[0].partition("[")[0]
        called = (frame.function or "" for frame in chain.throwables[0].frames)
        class_name = next((f for f in called if f.endswith(f".{method}")), "").rpartition(".")[0]
    block = explain(chain, at, Role.FAILURE, test_class=class_name)
    test = _name(class_name, method) if class_name else method
    yield as_test(
        block, [lines[at]], "maven", test, _reproduce(class_name, method) if class_name else ()
    )


_SECTIONS = ("Failures:", "Errors:", "Flakes:", "Failed tests:", "Tests in error:", "Flaked tests:")


@reads(r"^(?:Failures|Errors|Flakes|Failed tests|Tests in error|Flaked tests):$")
def surefire_results(lines: Lines, at: int) -> Iterator[Block]:
    """Each test again, in a line or a few. Those under Flakes passed when they were run again."""
    end = block_end(
        lines, at + 1, lambda x: x.text in _SECTIONS or x.text.startswith("Tests run: ")
    )
    if end == len(lines) or not _LISTED.match(text_at(lines, at + 1)):
        return
    if not (lines[end].text in _SECTIONS or lines[end].text.startswith("Tests run: ")):
        return
    role = Role.FLAKY if lines[at].text.startswith("Flake") else Role.SUMMARY
    entries = [
        (position, found)
        for position in range(at + 1, end)
        if not lines[position].text.startswith("Run ")
        and (found := _LISTED.match(lines[position].text))
    ]
    for (start, found), stop in zip(entries, [*(p for p, _ in entries[1:]), end], strict=False):
        class_name, method = found[2] or found[3], found[1] or found[4]
        shown = filled(lines, start, stop)[:8]
        attempts = [line for line in shown if line.text.startswith("Run ")]
        yield Block(
            role,
            (attempts or shown)[0],
            range(at if start == at + 1 else start, stop),
            shown,
            "test",
            "maven",
            _name(class_name, method),
            reproduce=_reproduce(class_name, method),
        )


def _ends_message(line: Line) -> bool:
    return line.level != "error" or line.text.startswith((*_ADVICE, "Failed to execute goal "))


@reads(r"^Failed to execute goal ")
def failed_goal(lines: Lines, at: int) -> Iterator[Block]:
    """Often it only relays what a compiler or a test said. Otherwise it is all there is."""
    line = lines[at]
    found = _GOAL.match(line.text)
    plugin, message = (found[1] or "", found[2]) if found else ("", line.text)
    if not message or relays(message):
        yield Block(Role.WRAPPER, line, range(at, at + 1), kind=kind_of(message), tool="maven")
        return
    end = at + 1 if "-> [Help " in line.text else block_end(lines, at + 1, _ends_message, 400)
    shown = [each for each in filled(lines, at, end) if not is_frame(each.text)][:12]
    block = Block(
        Role.FAILURE, line, range(at, end), shown, kind_of(f"{plugin} {message}"), "maven"
    )
    if "format violations" in message:
        yield spotless_files(block._replace(message=message), shown[1:])
    elif (
        len(shown) > 1
        and message.startswith("Could not resolve dependencies")
        and ": " not in message
    ):
        reason = next((each for each in shown[1:] if not each.text.startswith("dependency:")), line)
        yield block._replace(headline=reason)
    else:
        yield block._replace(message=message)


@reads(r"^(?:To see the full stack trace of the errors|Re-run Maven using the -X switch)")
def advice(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, lambda x: x.text and not x.text.startswith(_ADVICE[:6]), 16)
    yield Block(Role.NOISE, lines[at], range(at, end))


@reads(r"^Rule \d+: \S+.* failed with message:$")
def enforcer_rule(lines: Lines, at: int) -> Iterator[Block]:
    def ends(line: Line) -> bool:
        return line.level == "info" or line.text.startswith(("Rule ", *_ADVICE))

    end = block_end(lines, at + 1, ends, 20)
    shown = filled(lines, at, end)
    kind: Kind = (
        "dependency" if "Dependenc" in lines[at].text or "Deps" in lines[at].text else "policy"
    )
    yield Block(Role.FAILURE, shown[:2][-1], range(at, end), shown, kind, "maven")


@reads(r"^(?:\[ERROR\] )?Some problems were encountered while processing the POMs:")
def broken_pom(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, lambda x: x.text.startswith(("To see the full", "Some pro")), 40)
    problems = [line for line in filled(lines, at + 1, end) if line.level != "warning"]
    if not problems:
        return
    places = [found for line in problems if (found := _POM_PLACE.search(line.text))]
    named = next((x.text for x in problems if x.text.startswith("The project ")), "")
    path = named.partition("(")[2].rpartition(")")[0]
    frames = [Frame(found[1] or path or "pom.xml", number(found[2])) for found in places[:1]]
    kind = kind_of(problems[0].text, "config")
    shown = [lines[at], problems[0]]
    yield Block(Role.FAILURE, problems[0], range(at, end), shown, kind, "maven", frames=frames)
