"""Read through the prefixes that wrappers and loggers put before a tool's own lines."""

import re
from collections import Counter
from collections.abc import Sequence

from bot.diagnosis.blocks import Line

LEVELS = {
    **dict.fromkeys(("error", "err", "fatal", "critical", "severe"), "error"),
    **dict.fromkeys(("warning", "warn"), "warning"),
    **dict.fromkeys(("info", "debug", "trace", "notice"), "info"),
}
REPEATS = 3
"""A label that could be the message's own beginning must come this often to count as a prefix."""
_REPEATS_OF: dict[str | None, int] = {"buildkit": 2, "build": 8, "msbuild": 1, "xunit": 1}
MAX_STREAMS = 200

_LEVEL = "ERROR|FATAL|CRITICAL|SEVERE|WARNING|WARN|INFO|DEBUG|TRACE|NOTICE"
_CLOCK = r"(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d{1,9}+)?(?:Z|[+-]\d\d:?\d\d)?"
_LOGGER = re.compile(
    rf" {{0,8}}+(?:\[(?P<tag>(?i:{_LEVEL})) ?\]:?"
    rf"|[\[(]?{_CLOCK}[\])]?:?(?: {{1,3}}+(?:[-|] )?(?P<level>{_LEVEL})(?: {{1,5}}+[-|])?)?)(?: |$)"
)
_WRAPPER = re.compile(
    r"(?P<buildkit>#\d{1,4}+) (?:\d{1,5}+\.\d{1,3}+(?: |$))?"
    r"| {0,30}+(?P<compose>[a-z][\w.-]{0,80}+) {1,60}+\|(?: |$)"
    r"|(?P<turbo>@?[a-zA-Z][\w./-]{0,80}+(?::[a-z][\w-]{0,40}+){1,4}+):(?: |$)"
    r"|(?P<lerna>@[\w.-]{1,60}+/[\w.-]{1,60}+):(?: |$)"
    r"| {0,12}+\[(?P<task>(?!gw\d|command|stderr|stdout)(?:[a-z@][\w:@/.-]{1,60}+|\d))\]:?(?: |$)"
    r"| {0,8}+(?P<msbuild>\d{1,3}+>)"
    r"|(?P<build>[a-z][a-z\d-]{1,60}+(?:[\d.]{1,20}+)?) {0,40}+>(?: |$)"
    r"|(?P<ctest>\d{1,4}+:)(?: |$)"
    r"| {0,8}+\[(?P<xunit>xUnit\.net) [\d:.]{1,16}+\] "
)
_SCRIPT_START = re.compile(r"([\w@./-]{1,100}+ [\w:-]{1,60}+)\$ |([\w.-]{1,60}+): [$>] ")
"""pnpm and lerna announce a package's script before they label its lines."""
_STAGE = re.compile(r"#\d{1,4}+ (?:\d{1,5}+\.\d{1,3}+ |\[[a-z\d]|DONE |CACHED|ERROR)")
_RECAP = re.compile(r"\d{1,5}+\.\d{1,3}+(?: |$)")
"""BuildKit repeats a failed step's last lines, each after the seconds since the step began."""
_ANT_TASKS = frozenset(("javac", "junit", "junitlauncher", "java", "exec", "javadoc", "testng"))


def unwrap(rows: Sequence[tuple[int, str]]) -> list[list[Line]]:
    """The lines of a step, by stream: each container, package or build stage has its own.

    A line without a label goes with the line before it, which it often continues.
    """
    wrappers = [_WRAPPER.match(_without_marker(text)[0]) for _, text in rows]
    seen = Counter(_label(found) for found in wrappers if found)
    # PHP, Dart and gdb number their stack frames as BuildKit does its stages.
    buildkit = any(found["buildkit"] and _STAGE.match(found.string) for found in wrappers if found)
    if not buildkit:
        seen = Counter({label: n for label, n in seen.items() if not label.startswith("#")})
    verbose_tests = {
        _label(found)
        for found in wrappers
        if found and found.string.startswith("Test command: ", found.end())
    }
    streams: dict[str, list[Line]] = {"": []}
    stream = streams[""]
    announced: tuple[str, ...] = ()
    for (number, raw), found in zip(rows, wrappers, strict=True):
        text, level, marked = _without_marker(raw)
        label = ""
        if announced and text.startswith(announced):
            label, text = next(
                (one, text[len(one) + 1 :]) for one in announced if text.startswith(one)
            )
        elif found and _is_prefix(found, seen, verbose_tests):
            label, text = _label(found), text[found.end() :]
            # A container may run turbo or lerna.
            if (inner := _WRAPPER.match(text)) and inner.lastgroup in ("turbo", "lerna"):
                text = text[inner.end() :]
        elif buildkit and (recap := _RECAP.match(text)):
            text = text[recap.end() :]
        elif ("$ " in text or ": > " in text) and (start := _SCRIPT_START.match(text)):
            label = f"{start[1] or start[2]}:"
            announced = (*announced[-MAX_STREAMS:], label)
        if label and (label in streams or len(streams) < MAX_STREAMS):
            stream = streams.setdefault(label, [])
        stream.append(_line(number, text, level, marked))
    return [lines for lines in streams.values() if lines]


def _label(found: re.Match[str]) -> str:
    return found[found.lastgroup or 0]


def _is_prefix(found: re.Match[str], seen: Counter[str], verbose_tests: set[str]) -> bool:
    label = _label(found)
    if found.lastgroup == "task":
        known = label in _ANT_TASKS or label.startswith("ant:")
        return label not in LEVELS and (known or seen[label] >= REPEATS)
    if found.lastgroup == "ctest":
        return label in verbose_tests
    return seen[label] >= _REPEATS_OF.get(found.lastgroup, REPEATS)


def _without_marker(text: str) -> tuple[str, str, bool]:
    if not text.startswith("##["):
        return text, "", False
    marker, _, rest = text[3:].partition("]")
    if marker in ("command", "group"):
        return f"{'[command]' if marker == 'command' else ''}{rest}", "info", False
    if marker == "endgroup" or marker.startswith(("start-action", "end-action")):
        return "", "", False
    return rest, LEVELS.get(marker, ""), marker == "error"


def _line(number: int, text: str, level: str, marked: bool) -> Line:
    for _ in range(2):
        if not (logger := _LOGGER.match(text)):
            break
        text = text[logger.end() :]
        said = LEVELS.get((logger["tag"] or logger["level"] or "").lower(), "")
        level = level if marked else said or level
    bare = text.lstrip()
    indent = len(text[: len(text) - len(bare)].expandtabs(4))
    return Line(number, bare.rstrip(), indent, level, marked)
