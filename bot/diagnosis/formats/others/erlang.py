"""Erlang: the compiler and Dialyzer, EUnit and Common Test, alone and under rebar3."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, reads
from bot.diagnosis.formats.others.reading import diagnostic, texts, until, without
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_PLACE = Pattern(
    r'\{file, ?"([^"]+)"\},\s*\{line, ?(\d{1,9})\}|\(?([^\s(]+\.erl)(?:, line |:)(\d{1,9})'
)
_OTP = ("eunit_", "test_server", "ct_", "gen_server.", "gen.", "proc_lib.", "lists.", "erl_eval.")
_OTP_CALL = Pattern(
    r"(?:in call from |\[?\{|%% )(?:eunit_|test_server)|\[\{file,\"(?:eunit_|test_server)|Output:$"
    r"|output:<<\"\">>"
)
_COMPARED = Pattern(r"\{?(?:expression|expected|value|pattern|got)\b")


def _failure(lines: Lines, span: range, said: int, tool: str, test: str) -> Block:
    """A term is wrapped wherever it grows too wide, so places are looked for across lines."""
    report = lines[span.start : span.stop]
    frames = [
        Frame(path, int(found[2] or found[4]), library=path.startswith(_OTP))
        for found in _PLACE.finditer(" ".join(texts(report, 100)))
        if (path := found[1] or found[3])
    ]
    compared = [line for line in report if _COMPARED.match(line.text)]
    shown = without(report, _OTP_CALL)
    return Block(
        Role.FAILURE, lines[said], span, shown, "test", tool, test, frames, None, texts(compared)
    )


_EUNIT_STOP = Pattern(r"$|.*\.\.\.(?:\*failed\*|ok$|\*timed out\*)|={10}")
_EUNIT_REASON = Pattern(r"\*\*(?:error|exit|throw):|::")


@reads(r"\.\.\..*\*(?:failed|timed out)\*$")
def eunit(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, at + 1, _EUNIT_STOP)
    reason = until(lines, at + 1, _EUNIT_REASON, end - at - 1)
    test = lines[at].text.partition("...")[0]
    yield _failure(lines, range(at, end), reason if reason < end else at, "eunit", test)


_NUMBERED_STOP = Pattern(r"$|\d+\) |Finished in ")


@reads(r"^\d+\) [a-z]\w*:[\w'-]+/\d")
def rebar3_eunit(lines: Lines, at: int) -> Iterator[Block]:
    if text_at(lines, at + 1).startswith("Failure/Error: "):
        end = until(lines, at + 2, _NUMBERED_STOP)
        said = (
            at
            + 1
            + (lines[at + 1].text.endswith(("{error,", "{exit,", "{throw,")) and end > at + 2)
        )
        yield _failure(lines, range(at, end), said, "eunit", lines[at].text.partition(" ")[2])


_CASE = Pattern(r"%%% (\S+) ==> (.*): FAILED$")
_CASE_STOP = Pattern(r"$|%%% |\.+$")


@reads(r"^%%% \S+ ==> .*: FAILED$")
def common_test(lines: Lines, at: int) -> Iterator[Block]:
    if case := _CASE.match(lines[at].text):
        said = at + text_at(lines, at + 1).startswith(f"%%% {case[1]} ==>")
        span = range(at, until(lines, said + 1, _CASE_STOP))
        said += lines[said].text.endswith("==>") and said + 1 < span.stop
        block = _failure(lines, span, said, "common_test", f"{case[1]}:{case[2]}")
        yield block._replace(message=lines[said].text.partition(" ==> ")[2] or None)


_LOCATED = Pattern(r"(\w+):(\w+) failed on line (\d{1,9})$")


@reads(r"^\w+:\w+ failed on line \d+$")
def ct_run(lines: Lines, at: int) -> Iterator[Block]:
    if (found := _LOCATED.match(lines[at].text)) and text_at(lines, at + 1).startswith("Reason: "):
        block = _failure(lines, range(at, at + 2), at + 1, "common_test", f"{found[1]}:{found[2]}")
        yield block._replace(frames=[Frame(f"{found[1]}.erl", int(found[3]))])


compiler = diagnostic(
    r"^\S+\.[eh]rl:\d+:(?:\d+:)? ",
    r"(?P<path>\S+\.[eh]rl):(?P<line>\d{1,9}):(?:\d+:)? (?P<message>(?P<warning>Warning: )?.+)",
    "erlc",
    "compile",
    detail=r"% +\d*\|",
)

FORMATS = (eunit, rebar3_eunit, common_test, ct_run, compiler)
