"""Perl: die and warn, Carp's backtraces, Perl::Critic and cpanm."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads
from bot.diagnosis.formats.others.reading import diagnostic, frame_of, frames_in, past
from bot.diagnosis.patterns import Pattern

_DIED = Pattern(
    r"(?P<message>.+?) at (?P<path>\S+|\(eval \d+\)) line (?P<line>\d{1,9})"
    r"(?:\.$|, <\S*> (?:line|chunk) \d+\.$|, near |, at (?:EOF|end of line)|$)"
)
_FOLLOW_ON = Pattern(
    r"BEGIN failed--|Compilation failed in require|Execution of \S+ aborted"
    r"|.* called at \S.* line \d"
    r"|\S+ had compilation errors|\.\.\.propagated at "
)
_FOLLOW_ON_PLACE = Pattern(
    r"(?:(?P<function>[\w:]+)\(.*|.*) at (?P<path>\S+) line (?P<line>\d{1,9})"
)
_WARNING = Pattern(
    r"(?i)Use of uninit|Useless use|Wide character|Odd number of|warning|Argument .* isn't numeric"
    r"|.*(?:deprecated|is experimental|redefined|used only once|masks earlier|in void context)"
)
_PERL_FILE = Pattern(r".*(?:\.(?:p[lm]|PL|t|cgi|psgi)|/[^./]+)$|-e$")
_INSTALLED = ("/site_perl/", "/vendor_perl/", "/perl5/", "/share/perl", "(eval")


@reads(r" at \S+ line \d+(?:[.,]|$)")
def died(lines: Lines, at: int) -> Iterator[Block]:
    """`die` and `warn` print alike. Only what follows, or the wording, tells them apart."""
    found = _DIED.match(lines[at].text)
    if not found or not _PERL_FILE.match(found["path"]):
        return
    end = past(lines, at + 1, _FOLLOW_ON)
    below = lines[at + 1 : end]
    aborted = any(" called at " not in line.text for line in below)
    if _FOLLOW_ON.match(lines[at].text):
        role = Role.WRAPPER
    elif _WARNING.match(lines[at].text):
        role = Role.WARNING
    else:
        role = Role.FAILURE if aborted or found["message"] == "syntax error" else Role.ERROR
    frames = [frame_of(found), *frames_in(below, _FOLLOW_ON_PLACE)]
    missing = found["message"].startswith("Can't locate ") and " in @INC" in found["message"]
    yield Block(
        role,
        lines[at],
        range(at, end),
        kind="dependency" if missing else "compile" if aborted else "exception",
        tool="perl",
        frames=[
            frame._replace(library=any(part in frame.path for part in _INSTALLED))
            for frame in frames
        ],
        message=None if ", near " in lines[at].text else found["message"].partition(" (@INC ")[0],
    )


_CPANM_FOLLOW_ON = Pattern(r"! (?:Installing the dependencies failed|Bailing out the installation)")


@reads(r"^! (?:Installing|Configure failed|Couldn't find module|Bailing out|Testing \S+ failed)")
def cpanm(lines: Lines, at: int) -> Iterator[Block]:
    role = Role.WRAPPER if lines[at].text.startswith("! Bailing") else Role.ERROR
    end = past(lines, at + 1, _CPANM_FOLLOW_ON, 10)
    message = lines[at].text[2:].partition(" See /")[0]
    yield Block(role, lines[at], range(at, end), (), "dependency", "cpanm", message=message)


critic = diagnostic(
    r"\(Severity: \d\)$",
    r"(?:(?P<path>[^\s:]+): )?(?P<message>.+) at line (?P<line>\d{1,9}), column \d+\.",
    "perlcritic",
)

FORMATS = (critic, died, cpanm)
