"""Read through the prefixes that wrappers and loggers put before a tool's own lines."""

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
REPEATS = 3
"""A label that could be the message's own beginning must come this often to count as a prefix."""
_REPEATS_OF: dict[str | None, int] = {"buildkit": 2, "build": 8, "msbuild": 1, "xunit": 1, "ant": 1}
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
"""pnpm and lerna announce a package's script before they label its lines."""
_STAGE = lazy_re(r"#\d{1,4}+ (?:\d{1,5}+\.\d{1,3}+ |\[[a-z\d]|DONE |CACHED|ERROR)")
_RECAP = lazy_re(r"\d{1,5}+\.\d{1,3}+(?: |$)")
"""BuildKit repeats a failed step's last lines, each after the seconds since the step began."""
_TAG = lazy_re(
    r"\[rank\d{1,5}+\]:"
    r"|(?:\[(?:[^\]\s][^\]]{0,79}+)\]:?|\([\w@][^()=]{0,79}+=[^()]{1,80}+\):?"
    r"|[^\W\d][\w.@/-]{0,80}+ {1,60}+(?:[|│┃»▶]|::|[>~]>)"
    r"|@?[a-zA-Z][\w./-]{0,80}+(?::[a-z][\w-]{0,40}+){1,4}+:|@[\w.-]{1,60}+/[\w.-]{1,60}+:)(?: |$)"
)
"""What is shaped like a label: `[rank0]:`, `(Worker pid=7)`, `web-1 |`, `shop:test:`."""
_OPENING = lazy_re(
    r"(?:[^\w\s]{1,8}+ )?+(?:\S{1,80}+ {1,60}+){0,5}?\S{0,80}[^\w\s,.;'\"`=/\\(\[{-](?: |$)"
)
"""The first words of any line, up to a sign that could end a label."""
_WHOLE_LINE = lazy_re(r"[ \t]{1,80}+\D|$|[\w./-]{1,200}+[:(]\d{1,6}+[:,]|Traceback \(")
"""Begins as a line does, not as the rest of a sentence: indented, empty, or with a place."""
_OWN_WORDS = lazy_re(
    r"(?i)(?!\[\d\])[\W\d_]*+$|\S{0,200}\.\w{1,5}+[:(]\d|[\[(]?gw\d|<job_|%%% "
    r"|\[\w+Error\]|[✓✔✗✘✖×▲▶] "
    r"|\S{1,200}\.(?:[cm]?[jt]sx?|vue|svelte) {1,80}+\|"
    r"|[\[(=]? *+(?:npm|e|hint|note|help|err(?:or)?|warn(?:ing)?|at|command|std(?:err|out)"
    r"|fail(?:ed)?|pass(?:ed)?|skip(?:ped)?|run|ok|success|internalerror"
    r"|caused by|found|required|expected|actual|received|got|want)[ \])>:]"
)
"""A tool's own openings, which its readers need: gutters, places, verdicts and kinds of remark."""
_LEVEL_WORD = lazy_re(rf"\b(?:{_LEVEL})\b")
_VARYING = lazy_re(r"[0-9 ]++")
NESTING = 3


class _Opening(NamedTuple):
    text: str
    kind: str
    rest: str


_Finder = Callable[[str], _Opening | None]


def unwrap(rows: Sequence[tuple[int, str]]) -> list[list[Line]]:
    """The lines of a step, by stream: each container, package or build stage has its own.

    A line without a label goes with the line before it, which it often continues.
    """
    wrappers = [_WRAPPER.match(_without_marker(text)[0]) for _, text in rows]
    seen = Counter(_label(found) for found in wrappers if found)
    # PHP, Dart and gdb number their stack frames as BuildKit does its stages.
    stages = Counter(
        _label(found)
        for found in wrappers
        if found and found["buildkit"] and _STAGE.match(found.string)
    )
    buildkit = stages.total() > 1
    seen = Counter({label: n for label, n in seen.items() if label[0] != "#" or buildkit})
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
        elif buildkit and (recap := _RECAP.match(text)):
            text = text[recap.end() :]
        elif ("$ " in text or ": > " in text) and (start := _SCRIPT_START.match(text)):
            label = f"{start[1] or start[2]}:"
            announced = (*announced[-MAX_STREAMS:], label)
        if label and (label in streams or len(streams) < MAX_STREAMS):
            stream = streams.setdefault(label, [])
        stream.append(_line(number, text, level, marked))
    # Most lines pass through each round unchanged, and are matched only once.
    finders = [cache(partial(_opening, pattern)) for pattern in (_TAG, _OPENING)]
    return [part for own in streams.values() if own for part in _unlabelled(own, finders, NESTING)]


def _unlabelled(lines: list[Line], finders: Sequence[_Finder], depth: int) -> list[list[Line]]:
    """Take off the labels that repeat, whatever wrote them, and sort the lines by them."""
    for find in finders if depth else ():
        shaped = find is finders[0]
        # An indented line is a tool's own, unless it begins with a label's very shape.
        found = [find(line.text) if shaped or not line.indent else None for line in lines]
        kinds: dict[str, list[_Opening]] = {}
        for before, one, after in zip([None, *found], found, [*found[1:], None], strict=False):
            # A wrapper labels each line of its child, so labels come in runs.
            if one and (before or after or one.text.endswith("| ")):
                kinds.setdefault(one.kind, []).append(one)
        labels = {kind for kind, ones in kinds.items() if _is_label(ones, shaped)}
        if labels and not shaped:
            labels &= _in_runs(found)
        if not labels:
            continue
        exact = Counter(one.text.strip() for one in found if one and one.kind in labels)
        streams: dict[str, list[Line]] = {"": []}
        stream = streams[""]
        # A container's messages run over lines. A few tags among plain lines interrupt nothing.
        mostly = 2 * sum(len(kinds[kind]) for kind in labels) > len(lines)
        continued = mostly or any(kind.endswith("|") for kind in labels)
        alone = len({one.text.strip() for kind in labels for one in kinds[kind]}) == 1
        for line, one in zip(lines, found, strict=True):
            if one and one.kind in labels:
                # Numbers tell processes apart, unless they count lines or tell the time.
                label = one.text.strip() if exact[one.text.strip()] > 1 else one.kind
                if not alone and (label in streams or len(streams) < MAX_STREAMS):
                    stream = streams.setdefault(label, [])
                said = _LEVEL_WORD.search(one.text)
                level = line.level or (LEVELS[said[0].lower()] if said else "")
                line = _line(line.number, one.rest, level, line.marked)
            elif not continued:
                stream = streams[""]
            stream.append(line)
        parts = (_unlabelled(own, finders, depth - 1) for own in streams.values() if own)
        return list(chain.from_iterable(parts))
    return [lines]


def _opening(pattern: re.Pattern[str], text: str) -> _Opening | None:
    found = pattern.match(text)
    return found and _Opening(found[0], _VARYING.sub("", found[0]), text[found.end() :])


def _is_label(found: list[_Opening], shaped: bool) -> bool:
    """Words of no known shape are a label if whole lines follow them, and not only padding."""
    if len(found) < REPEATS or _OWN_WORDS.match(found[0].text):
        return False
    rests = [one.rest for one in found]
    return shaped or (any(map(_WHOLE_LINE.match, rests)) and any(r[:1].isalpha() for r in rests))


def _in_runs(found: Sequence[_Opening | None]) -> set[str]:
    """The kinds that open several lines in a row. A report's field comes once in each."""
    runs = groupby(found, key=lambda one: one.kind if one else "")
    return {kind for kind, run in runs if kind and len(list(run)) >= REPEATS}


def _label(found: re.Match[str]) -> str:
    return found[found.lastgroup or 0]


def _is_prefix(found: re.Match[str], seen: Counter[str], verbose_tests: set[str]) -> bool:
    label = _label(found)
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
        said = LEVELS.get((logger["tag"] or logger["lead"] or logger["level"] or "").lower(), "")
        level = level if marked else said or level
    bare = text.lstrip()
    indent = len(text[: len(text) - len(bare)].expandtabs(4))
    return Line(number, bare.rstrip(), indent, level, marked)
