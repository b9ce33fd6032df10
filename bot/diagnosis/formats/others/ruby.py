"""Ruby: backtraces, rake, Bundler and RuboCop."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.others.reading import (
    BLANK,
    diagnostic,
    first,
    frame_of,
    frames_in,
    noise,
    past,
    past_last,
    places_in,
    until,
    without,
)
from bot.diagnosis.formats.spans import skip_blank, text_at
from bot.diagnosis.patterns import Pattern

FRAME = Pattern(
    r"(?:# |from |\d+: from )?(?P<path>(?:[A-Z]:|<internal:|uri:classloader:)?[^\s:]+)"
    r":(?P<line>\d{1,9})(?::in [`'](?P<function>.*)')?$"
)
_RAISED = Pattern(r"(?P<path>\S+?):(?P<line>\d{1,9}):in [`'](?P<function>[^']*)': (?P<message>.+)")
_CLASS = Pattern(r" \([A-Z][\w:]*\)$")
_CALLER = Pattern(r"(?:\d+: )?from \S+:|\.\.\. \d+ levels")
_CALLER_OR_NEXT = Pattern(r"from \S+:\d+:in |\S+:\d+:in ")
_COMMAND_FAILED = Pattern(r"(?:\w+: )?Command failed with (?:status|exit)")


def backtrace(lines: Lines) -> list[Frame]:
    """The frames among the lines, with Ruby's own and installed gems' marked as libraries."""
    return [_classified(frame) for frame in frames_in(lines, FRAME)]


def _classified(frame: Frame) -> Frame:
    path = frame.path
    installed = path.startswith(("<", "uri:", "org/jruby", "-e")) or "/gems/" in path
    return frame._replace(library=installed or "/lib/ruby/" in path)


def _raised_end(lines: Lines, at: int) -> int:
    """The end of one exception. Its message may run over lines before the callers come."""
    callers = until(lines, at + 1, _CALLER_OR_NEXT, 12)
    if text_at(lines, callers).startswith("from "):
        return past(lines, callers, _CALLER)
    return at + 1


@reads(r"^\S+:\d+:in [`'][^']*': ")
def uncaught(lines: Lines, at: int) -> Iterator[Block]:
    """What the interpreter prints as it dies: the exception, then each of its causes."""
    start, end = at, _raised_end(lines, at)
    raised = _RAISED.match(lines[at].text)
    if not raised or raised["message"].startswith("warning: "):
        return
    deepest = at
    while end > deepest + 1 and end - at < 1000 and (cause := _RAISED.match(text_at(lines, end))):
        deepest, raised, end = end, cause, _raised_end(lines, end)
    frames = backtrace(lines[deepest + 1 : end])
    if text_at(lines, at - 1).startswith("1: from "):  # Ruby 2.5 to 2.7 reverse it on a terminal.
        opening = find_back(lines, at, lambda line: line.text.startswith("Traceback ("), 100)
        start = at if opening is None else opening
        frames = backtrace(lines[start:at])[::-1]
    yield Block(
        Role.FAILURE if _CLASS.search(lines[at].text) else Role.ERROR,
        lines[deepest],
        range(start, end),
        kind="exception",
        tool="ruby",
        frames=[_classified(frame_of(raised)), *frames],
        message=raised["message"],
    )


_RAKE_STOP = Pattern(r"\(See full trace by|Tasks: TOP|\w+ aborted!$")
_SOMETHING_FAILED = Pattern(r"(?i)[^:]*\bfail")
_RAKE_FOOT = Pattern(r"\(See full trace by|Tasks: TOP")


@reads(r"^(?:rake|rails|cap) aborted!$")
def rake(lines: Lines, at: int) -> Iterator[Block]:
    stop = until(lines, at + 1, _RAKE_STOP, 400)
    end = past(lines, stop, _RAKE_FOOT, 2)
    if end == stop:
        stop = end = past(lines, min(at + 2, stop), FRAME)
    body = lines[at + 1 : stop]
    if not (said := without(body, FRAME)):
        return
    causes = [line for n, line in enumerate(said[1:]) if said[n].text == "Caused by:"]
    headline = causes[-1] if causes else said[0]
    if headline.text.endswith(":") and headline is not said[-1]:
        headline = said[said.index(headline) + 1]
    # A task that raises a plain message has often only noticed that its command failed.
    role = Role.ERROR if _SOMETHING_FAILED.match(headline.text) else Role.FAILURE
    yield Block(
        Role.WRAPPER if _COMMAND_FAILED.match(headline.text) else role,
        headline,
        range(at, end),
        lines[at:stop],
        kind="exception",
        tool="rake",
        frames=backtrace([line for line in body if line.number > headline.number]),
    )


_MESSAGE_FIRST = Pattern(
    r"[A-Z][\w:]*(?:Error|Exception|NotFound)\w*: .|.+ \([A-Z]\w+(?:::\w+)*\):?$"
)


@reads(r"^\S+\.rb>?:\d+:in [`'][^']*'$")
def printed_backtrace(lines: Lines, at: int) -> Iterator[Block]:
    """Frames that a program printed itself, below `Class: message` or `message (Class)`."""
    end = block_end(
        lines, at + 1, lambda line: ".feature:" in line.text or not FRAME.match(line.text)
    )
    if not _MESSAGE_FIRST.match(text_at(lines, at - 1)):
        yield noise(lines, at, end)
        return
    died = text_at(lines, at - 2).startswith("bundler: failed to load command")
    yield Block(
        Role.FAILURE if died else Role.ERROR,
        lines[at - 1],
        range(at - 1 - died, end),
        kind="exception",
        tool="ruby",
        frames=backtrace(lines[at:end]),
    )


_GEMFILE_SOURCE = Pattern(r"$|[#>] |[.^]")
_GEMFILE_PLACE = Pattern(r"^# +from (?P<path>\S+):(?P<line>\d{1,9})$")


@reads(r"^\[!\] There was an error (?:parsing|while loading) ")
def gemfile(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _GEMFILE_SOURCE, 20)
    frames = places_in(lines[at:end], _GEMFILE_PLACE)
    yield Block(Role.FAILURE, lines[at], range(at, end), (), "config", "bundler", frames=frames)


_CONFLICT = Pattern(
    r"$|In (?:Gemfile|snapshot)|Current \w+ version|\S+(?: \(.*\))?(?: \S+)?$|.*"
    r"(?:was resolved to|depends on)"
    r"|Running `bundle update|the gems in your|(?:And |So, |Thus, )?[Bb]ecause |and "
    r"|version solving"
)
_VERDICT = Pattern(r"Because |Bundler could not")


@reads(r"^(?:Bundler could not find compatible|Could not find compatible versions$)")
def version_conflict(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _CONFLICT, 40)
    headline = first(lines[at:end], _VERDICT) or lines[at]
    yield Block(Role.FAILURE, headline, range(at, end), kind="dependency", tool="bundler")


_EXTENSION_STOP = Pattern(r"An error occurred while installing|Gem::Ext::BuildError|ERROR: Failed")
_EXTENSION_OVER = Pattern(r"An error occurred while installing|Results logged to ")
_EXTENSION_CAUSE = Pattern(
    r".*(?:\berror: |can't find header|\(\w+Error\)$)|(?:Can't|Cannot|Could not|Unable to) find"
    r"|.* (?:is missing|is required|not found)"
)
_MISSING_FEATURE = Pattern(r"checking for .*\.\.\. no$")


@reads(r"^(?:Gem::\S+: )?ERROR: Failed to build gem native extension")
def native_extension(lines: Lines, at: int) -> Iterator[Block]:
    stop = until(lines, at + 1, _EXTENSION_STOP, 300)
    end = past_last(lines, at, min(stop + 1, len(lines)), _EXTENSION_OVER) or at + 1
    body = lines[at + 1 : end]
    cause = first(body, _EXTENSION_CAUSE) or first(body[::-1], _MISSING_FEATURE)
    shown = [lines[at], *([cause] if cause else []), *body[-1:]]
    yield Block(Role.FAILURE, cause or lines[at], range(at, end), shown, "dependency", "bundler")


@reads(r"^(?:The gemspecs for path gems changed|The dependencies in your gemfile changed)")
def frozen_lockfile(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, skip_blank(lines, until(lines, at + 1, BLANK, 3), limit=3), BLANK, 10)
    yield Block(Role.FAILURE, lines[at], range(at, end), kind="dependency", tool="bundler")


@reads(r"^ERROR: +(?:Error installing \S+:|While executing gem \.\.\. \(\S+\))$")
def gem_install(lines: Lines, at: int) -> Iterator[Block]:
    reason = text_at(lines, at + 1)
    if reason and not reason.startswith("ERROR: "):
        end = at + 2 + (" requires Ruby" in text_at(lines, at + 2))
        yield Block(Role.ERROR, lines[end - 1], range(at, end), kind="dependency", tool="gem")


_OFFENSE = Pattern(
    r"(?P<path>\S+?):(?P<line>\d{1,9}):\d+: [RCWEF]: (?:\[Correct\w+\] )?(?P<message>.+)"
)


@reads(r"^\S+:\d+:\d+: [RCWEF]: ")
def rubocop(lines: Lines, at: int) -> Iterator[Block]:
    if found := _OFFENSE.match(lines[at].text):
        carets = next((n for n in (2, 3) if text_at(lines, at + n).startswith("^")), 0)
        yield Block(
            Role.FAILURE,
            lines[at],
            range(at, at + carets + 1),
            kind="lint",
            tool="rubocop",
            frames=[frame_of(found)],
            message=found["message"],
            reproduce=("bundle", "exec", "rubocop", "--", found["path"]),
        )


syntax_error = diagnostic(
    r"\.rb:\d+: syntax error",
    r"(?:\S+: )?(?P<path>\S+\.rb):(?P<line>\d{1,9}): (?P<message>syntax error.*)",
    "ruby",
    "compile",
    detail=r">? *\d+ \||\||\^",
)

FORMATS = (
    uncaught,
    rake,
    printed_backtrace,
    gemfile,
    version_conflict,
    native_extension,
    frozen_lockfile,
    gem_install,
    rubocop,
    syntax_error,
)
