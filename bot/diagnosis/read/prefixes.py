"""Remove the prefixes that wrappers and loggers put before a tool's own lines."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain, groupby
from typing import NamedTuple

from bot.diagnosis.patterns import lazy_re
from bot.diagnosis.read.lines import Line

LEVELS = {
    **dict.fromkeys(("error", "err", "fatal", "critical", "severe"), "error"),
    **dict.fromkeys(("warning", "warn"), "warning"),
    **dict.fromkeys(("info", "debug", "trace", "notice"), "info"),
}
MIN_REPEATS = 3
"""A label that could be the message's own beginning must come this often to count as a prefix."""
_MIN_REPEATS_BY_WRAPPER: dict[str | None, int] = {
    "buildkit": 2,
    "build": 8,
    "msbuild": 1,
    "xunit": 1,
    "ant": 1,
}
MAX_STREAMS = 200

_LEVEL = "ERROR|FATAL|CRITICAL|SEVERE|WARNING|WARN|INFO|DEBUG|TRACE|NOTICE"
_CLOCK = r"(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d{1,9}+)?(?:Z|[+-]\d\d:?\d\d)?"
_LOGGER = lazy_re(
    rf" {{0,8}}+(?:\[(?P<tag>(?i:{_LEVEL})) ?\]:?"
    rf"|(?P<lead>{_LEVEL}) {{1,5}}+(?:\d\d-\d\d )?{_CLOCK} \[[\w./]{{1,80}}+:\d{{1,6}}+\]"
    rf"|[\[(]?{_CLOCK}[\])]?:?(?: {{1,3}}+(?:[-|] )?(?P<level>{_LEVEL})(?: {{1,5}}+[-|])?)?)(?: |$)"
)
_WRAPPER = lazy_re(
    r"(?P<buildkit>#\d{1,4}+) (?:\d{1,5}+\.\d{1,3}+(?: |$))?"
    r"| {0,12}+\[(?P<ant>javac|javadoc|java|junit|junitlauncher|exec|testng|ant:\w{1,40}+)\](?: |$)"
    r"| {0,8}+(?P<msbuild>\d{1,3}+>)"
    r"|(?P<build>[a-z][a-z\d-]{1,60}+(?:[\d.]{1,20}+)?) {0,40}+>(?: |$)"
    r"|(?P<ctest>\d{1,4}+:)(?: |$)"
    r"| {0,8}+\[(?P<xunit>xUnit\.net) [\d:.]{1,16}+\] "
)
_SCRIPT_START = lazy_re(r"([\w@./-]{1,100}+ [\w:-]{1,60}+)\$ |([\w.-]{1,60}+): [$>] ")
"""pnpm and lerna announce a package's script with such a line before they label its output."""
_BUILDKIT_STAGE = lazy_re(r"#\d{1,4}+ (?:\d{1,5}+\.\d{1,3}+ |\[[a-z\d]|DONE |CACHED|ERROR)")
_BUILDKIT_RECAP = lazy_re(r"\d{1,5}+\.\d{1,3}+(?: |$)")
"""BuildKit repeats a failed step's last lines, each after the seconds since the step began."""
_TAG = lazy_re(
    r"\[rank\d{1,5}+\]:"
    r"|(?:\[(?:[^\]\s][^\]]{0,79}+)\]:?|\([\w@][^()=]{0,79}+=[^()]{1,80}+\):?"
    r"|[^\W\d][\w.@/-]{0,80}+ {1,60}+(?:[|│┃»▶]|::|[>~]>)"
    r"|@?[a-zA-Z][\w./-]{0,80}+(?::[a-z][\w-]{0,40}+){1,4}+:|@[\w.-]{1,60}+/[\w.-]{1,60}+:)(?: |$)"
)
"""Matches the usual forms of a label: `[rank0]:`, `(Worker pid=7)`, `web-1 |`, `shop:test:`."""
_FIRST_WORDS = lazy_re(
    r"(?:[^\w\s]{1,8}+ )?+(?:\S{1,80}+ {1,60}+){0,5}?\S{0,80}[^\w\s,.;'\"`=/\\(\[{-](?: |$)"
)
"""Matches the first words of any line, up to a punctuation mark that could end a label."""
_LINE_START = lazy_re(r"[ \t]{1,80}+\D|$|[\w./-]{1,200}+[:(]\d{1,6}+[:,]|Traceback \(")
"""Matches text that starts like a line of its own, and not like the rest of a sentence.

Such text is indented or empty, or it starts with a file location or a traceback.
"""
_TOOL_OUTPUT_START = lazy_re(
    r"(?i)(?!\[\d\])[\W\d_]*+$|\S{0,200}\.\w{1,5}+[:(]\d|[\[(]?gw\d|<job_|%%% "
    r"|\[\w+Error\]|[✓✔✗✘✖×▲▶] "
    r"|\S{1,200}\.(?:[cm]?[jt]sx?|vue|svelte) {1,80}+\|"
    r"|[\[(=]? *+(?:npm|e|hint|note|help|err(?:or)?|warn(?:ing)?|at|command|std(?:err|out)"
    r"|fail(?:ed)?|pass(?:ed)?|skip(?:ped)?|run|ok|success|internalerror"
    r"|caused by|found|required|expected|actual|received|got|want)[ \])>:]"
)
"""Matches what a tool itself starts a line with, which its parser needs and so is no label.

These are gutters, file locations, verdicts such as `FAIL`, and severities such as `note:`.
"""
_LEVEL_WORD = lazy_re(rf"\b(?:{_LEVEL})\b")
_DIGITS_AND_SPACES = lazy_re(r"[0-9 ]++")
MAX_LABEL_DEPTH = 3


class _LabelCandidate(NamedTuple):
    """The start of a line, which is a label if enough other lines start in the same way."""

    text: str
    kind: str
    """The text without its digits and spaces, so that `web-1 |` and `web-2 |` count together."""
    rest: str
    """The remainder of the line."""


_CandidateFinder = Callable[[str], _LabelCandidate | None]


def unwrap(rows: Sequence[tuple[int, str]]) -> list[list[Line]]:
    """Split a step's lines into streams, one for each container, package or build stage.

    A line without a label goes with the line before it, which it often continues.
    """
    wrappers = [_WRAPPER.match(_without_marker(text)[0]) for _, text in rows]
    label_counts = Counter(_wrapper_label(wrapper) for wrapper in wrappers if wrapper)
    # PHP, Dart and gdb number their stack frames as BuildKit does its stages.
    stages = Counter(
        _wrapper_label(wrapper)
        for wrapper in wrappers
        if wrapper and wrapper["buildkit"] and _BUILDKIT_STAGE.match(wrapper.string)
    )
    is_buildkit = stages.total() > 1
    label_counts = Counter(
        {label: count for label, count in label_counts.items() if label[0] != "#" or is_buildkit}
    )
    verbose_tests = {
        _wrapper_label(wrapper)
        for wrapper in wrappers
        if wrapper and wrapper.string.startswith("Test command: ", wrapper.end())
    }
    streams: dict[str, list[Line]] = {"": []}
    stream = streams[""]
    announced: tuple[str, ...] = ()
    for (number, raw), wrapper in zip(rows, wrappers, strict=True):
        text, level, marked = _without_marker(raw)
        label = ""
        if announced and text.startswith(announced):
            label = next(prefix for prefix in announced if text.startswith(prefix))
            text = text[len(label) + 1 :]
        elif wrapper and _is_prefix(wrapper, label_counts, verbose_tests):
            label, text = _wrapper_label(wrapper), text[wrapper.end() :]
        elif is_buildkit and (recap := _BUILDKIT_RECAP.match(text)):
            text = text[recap.end() :]
        elif ("$ " in text or ": > " in text) and (start := _SCRIPT_START.match(text)):
            label = f"{start[1] or start[2]}:"
            announced = (*announced[-MAX_STREAMS:], label)
        if label and (label in streams or len(streams) < MAX_STREAMS):
            stream = streams.setdefault(label, [])
        stream.append(_parse_line(number, text, level, marked))
    # Most lines pass through each round unchanged, so the cache lets them be matched only once.
    finders = [cache(partial(_find_candidate, pattern)) for pattern in (_TAG, _FIRST_WORDS)]
    return [
        part
        for lines in streams.values()
        if lines
        for part in _split_by_labels(lines, finders, MAX_LABEL_DEPTH)
    ]


def _split_by_labels(
    lines: list[Line], finders: Sequence[_CandidateFinder], depth: int
) -> list[list[Line]]:
    """Remove the labels that repeat, whatever wrote them, and group the lines by label.

    The first finder matches the usual forms of a label. Labels may be nested `depth` deep.
    """
    if not depth:
        return [lines]
    for find in finders:
        is_usual_form = find is finders[0]
        # An indented line comes straight from a tool, unless it starts with a usual form of label.
        candidates = [
            find(line.text) if is_usual_form or not line.indent else None for line in lines
        ]
        by_kind: dict[str, list[_LabelCandidate]] = {}
        neighbours = zip([None, *candidates], candidates, [*candidates[1:], None], strict=False)
        for before, candidate, after in neighbours:
            # A wrapper labels each line of its child, so labels come in runs.
            if candidate and (before or after or candidate.text.endswith("| ")):
                by_kind.setdefault(candidate.kind, []).append(candidate)
        label_kinds = {kind for kind, group in by_kind.items() if _is_label(group, is_usual_form)}
        if label_kinds and not is_usual_form:
            label_kinds &= _kinds_in_runs(candidates)
        if not label_kinds:
            continue
        text_counts = Counter(
            candidate.text.strip()
            for candidate in candidates
            if candidate and candidate.kind in label_kinds
        )
        streams: dict[str, list[Line]] = {"": []}
        stream = streams[""]
        # A container's message can span lines, so an unlabelled line continues the last stream.
        # But where only a few lines have a tag, the plain lines around them belong together.
        mostly_labelled = 2 * sum(len(by_kind[kind]) for kind in label_kinds) > len(lines)
        unlabelled_continue = mostly_labelled or any(kind.endswith("|") for kind in label_kinds)
        labels = {candidate.text.strip() for kind in label_kinds for candidate in by_kind[kind]}
        has_single_label = len(labels) == 1
        for line, candidate in zip(lines, candidates, strict=True):
            if candidate and candidate.kind in label_kinds:
                label = candidate.text.strip()
                # Numbers tell processes apart, unless they count lines or tell the time.
                if text_counts[label] <= 1:
                    label = candidate.kind
                if not has_single_label and (label in streams or len(streams) < MAX_STREAMS):
                    stream = streams.setdefault(label, [])
                level_word = _LEVEL_WORD.search(candidate.text)
                level = line.level
                if level_word and not level:
                    level = LEVELS[level_word[0].lower()]
                line = _parse_line(line.number, candidate.rest, level, line.marked)
            elif not unlabelled_continue:
                stream = streams[""]
            stream.append(line)
        parts = (_split_by_labels(group, finders, depth - 1) for group in streams.values() if group)
        return list(chain.from_iterable(parts))
    return [lines]


def _find_candidate(pattern: re.Pattern[str], text: str) -> _LabelCandidate | None:
    match = pattern.match(text)
    if not match:
        return None
    return _LabelCandidate(match[0], _DIGITS_AND_SPACES.sub("", match[0]), text[match.end() :])


def _is_label(candidates: list[_LabelCandidate], is_usual_form: bool) -> bool:
    """Return whether candidates of one kind are a label.

    Words of an unusual form are a label only if whole lines follow them, and not only padding.
    """
    if len(candidates) < MIN_REPEATS or _TOOL_OUTPUT_START.match(candidates[0].text):
        return False
    if is_usual_form:
        return True
    rests = [candidate.rest for candidate in candidates]
    return any(map(_LINE_START.match, rests)) and any(rest[:1].isalpha() for rest in rests)


def _kinds_in_runs(candidates: Sequence[_LabelCandidate | None]) -> set[str]:
    """Return the kinds that start several lines in a row, which a report's field names do not."""
    runs = groupby(candidates, key=lambda candidate: candidate.kind if candidate else "")
    return {kind for kind, run in runs if kind and len(list(run)) >= MIN_REPEATS}


def _wrapper_label(wrapper: re.Match[str]) -> str:
    return wrapper[wrapper.lastgroup or 0]


def _is_prefix(wrapper: re.Match[str], label_counts: Counter[str], verbose_tests: set[str]) -> bool:
    label = _wrapper_label(wrapper)
    if wrapper.lastgroup == "ctest":
        return label in verbose_tests
    return label_counts[label] >= _MIN_REPEATS_BY_WRAPPER.get(wrapper.lastgroup, MIN_REPEATS)


def _without_marker(text: str) -> tuple[str, str, bool]:
    """Return the text without its `##[…]` marker, the level, and whether it was `##[error]`."""
    if not text.startswith("##["):
        return text, "", False
    marker, _, rest = text[3:].partition("]")
    if marker in ("command", "group"):
        prefix = "[command]" if marker == "command" else ""
        return prefix + rest, "info", False
    if marker == "endgroup" or marker.startswith(("start-action", "end-action")):
        return "", "", False
    return rest, LEVELS.get(marker, ""), marker == "error"


def _parse_line(number: int, text: str, level: str, marked: bool) -> Line:
    for _ in range(2):
        if not (logger := _LOGGER.match(text)):
            break
        text = text[logger.end() :]
        level_word = logger["tag"] or logger["lead"] or logger["level"] or ""
        logged_level = LEVELS.get(level_word.lower(), "")
        if logged_level and not marked:
            level = logged_level
    unindented = text.lstrip()
    indent = len(text[: len(text) - len(unindented)].expandtabs(4))
    return Line(number, unindented.rstrip(), indent, level, marked)
