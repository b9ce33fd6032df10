"""Security audits: of npm, Cargo, Bundler, pip and Go packages, Trivy and Gitleaks.

An audit may be run only to inform, so an advisory is an error and not a verdict. Its text speaks
of panics, crashes and errors that did not happen here.
"""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, reads
from bot.diagnosis.formats.others.reading import (
    below,
    capture,
    first,
    past,
    places_in,
    texts,
    until,
)
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern


def _advisory(lines: Lines, span: range, headline: Line, tool: str) -> Block:
    shown = lines[span.start : min(span.stop, span.start + 10)]
    return Block(Role.ERROR, headline, span, shown, "dependency", tool, identity=texts(shown, 1))


_NPM_STOP = Pattern(r"$|Severity: ")


@reads(r"^Severity: (?:info|low|moderate|high|critical)$")
def npm_audit(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, at + 1, _NPM_STOP)
    if at and end > at + 1:
        yield _advisory(lines, range(at - 1, end), lines[at + 1], "npm audit")


_FIELD = Pattern(
    r"(?:Version|Warning|Title|Date|ID|URL|Solution|Severity|CVE|GHSA|Advisory|Criticality):"
)
_TITLE = Pattern(r"Title:")
_TREE = Pattern(r"Dependency tree:|\S+ \d\S*$|[├└│]")


@reads(r"^(?:Crate|Name): +\S+$")
def cargo_or_bundler_audit(lines: Lines, at: int) -> Iterator[Block]:
    fields = past(lines, at + 1, _FIELD, 12)
    if title := first(lines[at:fields], _TITLE):
        tool = "cargo audit" if lines[at].text[0] == "C" else "bundler-audit"
        block = _advisory(lines, range(at, past(lines, fields, _TREE)), title, tool)
        warned = any(line.text.startswith("Warning:") for line in lines[at:fields])
        message = title.text.removeprefix("Title:").strip()
        yield block._replace(role=Role.WARNING if warned else Role.ERROR, message=message)


_DENY_STOP = Pattern(
    r"(?:error|warning)\[|advisories (?:ok|FAILED)|(?:bans|licenses) (?:ok|FAILED)"
)


@reads(
    r"^error\[(?:vulnerability|unmaintained|unsound|yanked|rejected|banned|duplicate|unlicensed)\]"
)
def cargo_deny(lines: Lines, at: int) -> Iterator[Block]:
    span = range(at, until(lines, at + 1, _DENY_STOP, 300))
    yield _advisory(lines, span, lines[at], "cargo deny")._replace(role=Role.FAILURE)


_PIP_ROW = Pattern(r"\S+ +\S+ +(?:PYSEC|GHSA|CVE)-")


@reads(r"^Name +Version +ID +Fix Versions")
def pip_audit(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 2, _PIP_ROW)
    if end > at + 2:
        start = at - text_at(lines, at - 1).startswith("Found ")
        yield _advisory(lines, range(start, end), lines[at + 2], "pip-audit")


_GO_STOP = Pattern(r"Vulnerability #|Your code is affected|=== ")
_GO_TRACE = Pattern(r"^#\d+: (?P<path>\S+\.go):(?P<line>\d{1,9})")


@reads(r"^Vulnerability #\d+: GO-")
def govulncheck(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, at + 1, _GO_STOP)
    block = _advisory(lines, range(at, end), below(lines, at, end), "govulncheck")
    yield block._replace(frames=places_in(lines[at:end], _GO_TRACE))


_BOX = Pattern(r"[┌│├└]|\+-|\| ")
_TRIVY_ROW = Pattern(r".*[│|] (?:CVE|GHSA)-")


@reads(r"^Total: \d+ \((?:UNKNOWN|LOW|MEDIUM|HIGH|CRITICAL): ")
def trivy(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 2, _BOX, 2000)
    rows = [line for line in lines[at:end] if _TRIVY_ROW.match(line.text)]
    if rows:
        block = _advisory(lines, range(at, end), rows[0], "trivy")
        yield block._replace(shown=[lines[at], *rows[:8]], message=rows[0].text.strip("│| "))


_LEAK_FIELD = Pattern(
    r"(?:Secret|RuleID|Entropy|Tags|File|Line|Commit|Author|Email|Date|Fingerprint|Link):"
)
_LEAK_RULE = Pattern(r"RuleID:")
_LEAK_FILE = Pattern(r"File: +(.+)")
_LEAK_LINE = Pattern(r"Line: +(\d{1,9})$")


@reads(r"^Finding:  ")
def gitleaks(lines: Lines, at: int) -> Iterator[Block]:
    """The report quotes the secret itself, so only the rule and the place are shown."""
    end = past(lines, at + 1, _LEAK_FIELD, 15)
    fields = lines[at + 1 : end]
    if rule := first(fields, _LEAK_RULE):
        shown = [
            line
            for line in fields
            if line.text.startswith(("RuleID:", "File:", "Line:", "Commit:"))
        ]
        path, number = capture(fields, _LEAK_FILE), capture(fields, _LEAK_LINE)
        frames = [Frame(path, int(number) if number else None)] if path else []
        yield Block(Role.FAILURE, rule, range(at, end), shown, "policy", "gitleaks", frames=frames)


FORMATS = (gitleaks, npm_audit, cargo_or_bundler_audit, cargo_deny, pip_audit, govulncheck, trivy)
