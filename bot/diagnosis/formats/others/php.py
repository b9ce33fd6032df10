"""PHP: fatal errors, Symfony Console's boxes, Composer and the static analysers."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, reads
from bot.diagnosis.formats.others.reading import (
    BLANK,
    diagnostic,
    first,
    frame_of,
    frames_in,
    noise,
    past,
    until,
)
from bot.diagnosis.formats.spans import skip_blank, text_at
from bot.diagnosis.patterns import Pattern

FRAME = Pattern(
    r"(?:#\d+ |\d+ +)?(?P<path>(?:[A-Z]:|phar:)?[^\s:(]+\.ph\w+)[:(](?P<line>\d{1,9})(?:\).*)?$"
)
THROWN = Pattern(
    r"(?P<message>.+?) in (?P<path>\S+?)(?::| on line )(?P<line>\d{1,9})(?: and defined in .*)?$"
)
_LEVEL = Pattern(
    r"[.FESIRWDN]*(?:PHP )?(?P<level>[A-Z][a-z]+(?: fatal)?(?: error)?): +(?P<rest>.*)"
)
_TRACE = Pattern(
    r"(?:PHP )?(?:Stack trace:|Call Stack:|#\d+ |thrown in |Next \S+: |[\d. ]+\d\. \S)"
)
_XDEBUG_FRAME = Pattern(r"(?:PHP )?[\d. ]+\d\. .* (?P<path>\S+):(?P<line>\d{1,9})$")


def _trace_end(lines: Lines, start: int) -> int:
    end = past(lines, start, _TRACE)
    while end - start < 1000 and text_at(lines, end + 1).startswith(("Next ", "Call Stack:")):
        if lines[end].text or (further := past(lines, end + 1, _TRACE)) == end + 1:
            break
        end = further
    return end


@reads(r"(?:^|PHP )(?:(?:Fatal|Parse|Catchable fatal) error|Warning|Notice|Deprecated): .* in \S+")
def engine_error(lines: Lines, at: int) -> Iterator[Block]:
    """PHP prints the deepest cause first, and the exceptions that wrap it after `Next`."""
    level = _LEVEL.match(lines[at].text)
    if not level or not (thrown := THROWN.match(level["rest"])) or ".ph" not in thrown["path"]:
        return
    end = _trace_end(lines, at + 1)
    trace = lines[at + 1 : end]
    syntax = level["level"] == "Parse error"
    yield Block(
        Role.FAILURE if level["level"].endswith("error") else Role.WARNING,
        lines[at],
        range(at, end),
        kind="compile" if syntax else "exception",
        tool="php",
        frames=[frame_of(thrown), *frames_in(trace, FRAME), *frames_in(trace, _XDEBUG_FRAME)[::-1]],
        message=thrown["message"],
    )


@reads(r"^(?:In \S+\.php line \d+:|\[[A-Z][\w\\]*Exception\])$")
def console_exception(lines: Lines, at: int) -> Iterator[Block]:
    """The box in which Composer, artisan and bin/console show an exception."""
    start = skip_blank(lines, at + 1, limit=3)
    end = until(lines, start, BLANK, 15)
    if said := [line for line in lines[start:end] if not line.text.endswith("Exception]")]:
        yield Block(Role.FAILURE, said[0], range(at, end), kind="exception", tool="php")


_PROBLEM = Pattern(r"- ")
_DEAD_END = Pattern(
    r".*(?:does not (?:satisfy|match)|is missing from|could not be found|no matching package"
    r"|conflicts? with|these were not loaded)"
)
_INI_ADVICE = Pattern(
    r"- \S+\.ini$|You can also run `php --ini|Alternatively, you can run Composer"
)


@reads(r"^Problem \d+$")
def composer_problem(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _PROBLEM)
    if reasons := lines[at + 1 : end]:
        opened = text_at(lines, at - 2).startswith(("Your requirements could", "Your lock file"))
        headline = first(reasons, _DEAD_END) or reasons[0]
        yield Block(
            Role.FAILURE,
            headline,
            range(at - 2 * opened, end),
            kind="dependency",
            tool="composer",
            message=headline.text.removeprefix("- "),
        )


@reads(r"^To enable extensions, verify that")
def composer_advice(lines: Lines, at: int) -> Iterator[Block]:
    yield noise(lines, at, past(lines, at + 1, _INI_ADVICE))


_STAN_FILE = Pattern(r"Line +(\S+\.\w+)(?: \(in context of .*)?$")
_STAN_ROW = Pattern(r":?(\d{1,9}) +(\S.*)")
_RULE = Pattern(r"-{4}")


@reads(r"^Line +\S+\.php")
def phpstan(lines: Lines, at: int) -> Iterator[Block]:
    file = _STAN_FILE.match(lines[at].text)
    if not file or not text_at(lines, at + 1).startswith("----"):
        return
    end = until(lines, at + 2, _RULE, 2000)
    rows = [(n, row) for n in range(at + 2, end) if (row := _STAN_ROW.match(lines[n].text))]
    for index, (start, row) in enumerate(rows):
        stop = rows[index + 1][0] if index + 1 < len(rows) else end
        yield Block(
            Role.FAILURE,
            lines[start],
            range(start if index else at, stop),
            [lines[at], *lines[start:stop]],
            kind="lint",
            tool="phpstan",
            frames=[Frame(file[1], int(row[1]))],
            message=row[2],
        )


_SNIFF = Pattern(r"(\d{1,9}) \| (ERROR|WARNING) *\| (?:\[[x ]\] )?(.+)")
_SNIFF_TABLE = Pattern(r"-{4}|FOUND \d|\d+ \| |\| |PHPCBF CAN")
_SNIFF_WRAPPED = Pattern(r"\| ")


@reads(r"^FILE: \S")
def code_sniffer(lines: Lines, at: int) -> Iterator[Block]:
    if not text_at(lines, at + 2).startswith("FOUND "):
        return
    path = lines[at].text.removeprefix("FILE: ")
    end = past(lines, at + 1, _SNIFF_TABLE, 2000)
    rows = [(n, row) for n in range(at, end) if (row := _SNIFF.match(lines[n].text))]
    has_errors = any(row[2] == "ERROR" for _, row in rows)
    for index, (start, row) in enumerate(rows):
        stop = past(lines, start + 1, _SNIFF_WRAPPED)
        yield Block(
            Role.WARNING if has_errors and row[2] == "WARNING" else Role.FAILURE,
            lines[start],
            range(start if index else at, end if index + 1 == len(rows) else stop),
            [lines[at], *lines[start:stop]],
            kind="lint",
            tool="phpcs",
            # A long path is cut from the left, in the middle of a folder's name.
            frames=[Frame(path.partition("/")[2] if path.startswith("...") else path, int(row[1]))],
            message=row[3],
        )


_UNFIXED = Pattern(r"\d+\) (\S+\.php)(?: \([\w, /]+\))?$")
_FIXER_DIFF_STOP = Pattern(r"-+ end diff -+$|\d+\) \S+\.php")


@reads(r"^\d+\) \S+\.php(?:$| \()")
def cs_fixer(lines: Lines, at: int) -> Iterator[Block]:
    if not (found := _UNFIXED.match(lines[at].text)):
        return
    end = at + 1
    if "begin diff" in text_at(lines, end):
        end = until(lines, end, _FIXER_DIFF_STOP, 2000)
    yield Block(
        Role.FAILURE,
        lines[at],
        range(at, end),
        kind="lint",
        tool="php-cs-fixer",
        frames=[Frame(found[1])],
        message=lines[at].text.partition(" ")[2],
    )


psalm = diagnostic(
    r"^(?:ERROR: |INFO: )?[A-Z]\w+ - \S+\.php:\d",
    r"(?:ERROR: |(?P<warning>INFO): )?\w+ - (?P<path>\S+\.php):(?P<line>\d{1,9}):\d+ - "
    r"(?P<message>.+)",
    "psalm",
)

FORMATS = (
    engine_error,
    console_exception,
    composer_problem,
    composer_advice,
    phpstan,
    code_sniffer,
    cs_fixer,
    psalm,
)
