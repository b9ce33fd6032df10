"""Remove the lines of an excerpt that say nothing about its failure."""

from collections.abc import Collection, Iterator, Sequence
from itertools import dropwhile

from bot.diagnosis.parse.repetition import adds_nothing_to
from bot.diagnosis.parse.spans import is_chatter
from bot.diagnosis.parse.words import ALARMING, FAULTS, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import sign_pattern

_OVERLOAD_LINES = 4
_SELF_CONTAINED_WORDS = 10
_TICKS = tuple("✓✔✅")
_NAME = Pattern(r"\w[\w@-]*(?:[./\\_-]+[\w@-]+)+|[A-Za-z]{6,}")
_SUBJECT = Pattern(r"""['"`‘“]\S+['"`’”]|\w[/\\]\w|[a-z]\.[a-z]{2,4}\b""")
_SIGNAL_EXIT_CODE = Pattern(r"exit code (?:1(?:29|[3-9]\d)|-?\d{4,})\b")
"""Matches an exit code that says how a program died, such as 137 for SIGKILL."""
_RULE_IN_MAKEFILE = Pattern(r"\*\*\* \[\S+:\d+: ")


def without_noise(
    failure: Candidate, lines: Lines, deciding: Lines, candidates: Sequence[Candidate]
) -> list[Line]:
    """Return `lines` without the noise. The headline and the `deciding` lines always stay."""
    block = failure.block
    kept = {block.headline.number, *(line.number for line in deciding)}
    noise = {line for line in lines if line.text and is_chatter(line.text)}
    noise.update(_repeats(failure, lines), _verbose_output(lines))
    if block.kind == "compile":
        noise.update(_details_of_overloads(lines))
    if not failure.is_wrapper and not block.test:
        noise.update(_lines_after_failure(failure, lines, candidates))
    if failure.is_standalone_line:
        noise.update(line for line in lines if _is_filler(line))
    if failure.is_standalone_line and _names_its_subject(block.headline.text):
        noise.update(_unrelated_above(block.headline, lines, noise))
    return [line for line in lines if line.number in kept or line not in noise]


def _is_filler(line: Line) -> bool:
    """Return whether a line is only a ruler, a bracket, or a report of success."""
    went_well = line.text.startswith(_TICKS) and not _reports_fault(line)
    return went_well or not line.text.strip("{}[],=-─━ ")


def _repeats(failure: Candidate, lines: Lines) -> Iterator[Line]:
    """Yield the lines that repeat the failure's message, as exception chains and summaries do.

    The first repeat stays if it is worded differently and is nearer to the fault, that is, above
    the headline or labelled as its cause.
    """
    block = failure.block
    if block.test and block.kind != "exception":
        return
    message = block.message or block.headline.text
    in_frames = {line for frame in block.frames for line in frame.lines}
    others = (line for line in lines if line.number != failure.number and line not in in_frames)
    repeats = (line for line in others if adds_nothing_to(line.text, message))
    # The same message about another place is another failure.
    without_place = (
        line for line in repeats if "place" not in wording_of(line.text.removesuffix(message))
    )
    for index, line in enumerate(without_place):
        is_nearer = line.number < failure.number or line.text.startswith("Caused by")
        is_pointer = line.text.startswith("|") and block.kind == "compile"
        stays = index == 0 and (is_nearer or is_pointer) and line.text != block.headline.text
        if not stays:
            yield line


def _verbose_output(lines: Lines) -> Iterator[Line]:
    heading = sign_pattern("verbose_heading")
    below = dropwhile(lambda line: not heading.match(line.text), lines)
    return (line for line in below if not _reports_fault(line))


def _details_of_overloads(lines: Lines) -> Lines:
    """Return the lines about the overloads that a compiler tried, except the first few names."""
    listed = [line for line in lines if sign_pattern("overload").search(line.text)]
    if len(listed) < 2:
        return ()
    named = listed[:_OVERLOAD_LINES]
    return [line for line in lines[lines.index(listed[0]) :] if line not in named]


def _lines_after_failure(
    failure: Candidate, lines: Lines, candidates: Sequence[Candidate]
) -> Iterator[Line]:
    """Yield the lines in which the programs that ran a tool report its failure and clean up."""
    last = lines[-1].number if lines else 0
    wrappers = {
        wrapper.number
        for wrapper in candidates
        if failure.number < wrapper.number <= last and wrapper.is_wrapper
    }
    tool_has_ended = has_seen_rule = False
    for line in lines:
        if line.number in wrappers:
            # The line of the innermost `make` stays, because it names the rule that ran the tool.
            names_rule = not has_seen_rule and bool(_RULE_IN_MAKEFILE.search(line.text))
            tool_has_ended = True
            if names_rule:
                has_seen_rule = True
            elif not _SIGNAL_EXIT_CODE.search(line.text):
                yield line
        elif tool_has_ended and failure.is_standalone_line and not _reports_fault(line):
            yield line


def _names_its_subject(text: str) -> bool:
    """Return whether a message is clear by itself. `404: Not Found` needs the lines above it."""
    points_back = "points back" in wording_of(text)
    return not points_back and (
        text.count(" ") >= _SELF_CONTAINED_WORDS or bool(_SUBJECT.search(text))
    )


def _unrelated_above(headline: Line, lines: Lines, noise: Collection[Line]) -> Iterator[Line]:
    """Yield the lines above the headline that have nothing to do with it.

    A line stays if it reports a fault, is the command, or shares a name with the error, and so do
    the lines indented under it. The line right above the headline stays too, because it often says
    what was being worked on.
    """
    names = _names_in(headline)
    heading: Line | None = None
    for line in lines:
        if line.number >= headline.number or line in noise:
            continue
        if heading and line.indent > heading.indent:
            continue
        is_command = "echoed command" in wording_of(line.text) and not line.text.endswith(".")
        is_right_above = line.number == headline.number - 1 and " " in line.text
        is_informative = (
            _reports_fault(line) or line.text.endswith(":") or is_command or is_right_above
        )
        if is_informative or not names.isdisjoint(_names_in(line)):
            heading = line
        else:
            heading = None
            yield line


def _reports_fault(line: Line) -> bool:
    wording = wording_of(line.text)
    return line.level == "error" or not (FAULTS | ALARMING).isdisjoint(wording)


def _names_in(line: Line) -> set[str]:
    """Return the line's long words, and the last part of each path in it."""
    names = (name[0].lower().replace("\\", "/") for name in _NAME.finditer(line.text[:400]))
    return {name.rpartition("/")[2] for name in names}
