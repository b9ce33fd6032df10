"""System package managers: apt and dpkg, apk, dnf and yum."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads
from bot.diagnosis.formats.others.reading import first, noise, past
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_UNMET = Pattern(
    r"(?:\S+ : )?(?:(?:Pre)?Depends|Conflicts|Breaks|Recommends): |.* (?:installable|installed)"
    r"(?: or)?$"
)


@reads(r"^The following packages have unmet dependencies:")
def apt_unmet(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _UNMET)
    if end > at + 1:
        end += text_at(lines, end).startswith("E: ")
        yield Block(Role.FAILURE, lines[at + 1], range(at, end), kind="dependency", tool="apt")


_APT_ADVICE = Pattern(r"requested an imposs|distribution that|or been moved|The following inform")


@reads(r"^Some packages could not be installed\.")
def apt_advice(lines: Lines, at: int) -> Iterator[Block]:
    yield noise(lines, at, past(lines, at + 1, _APT_ADVICE, 5))


_FETCH = Pattern(r"E: (?:Failed to fetch|Unable to fetch some|Some index files failed)")


@reads(r"^E: Failed to fetch ")
def apt_fetch(lines: Lines, at: int) -> Iterator[Block]:
    """One stale index or mirror fails many downloads."""
    end = past(lines, at + 1, _FETCH)
    shown = [*lines[at : min(at + 3, end - 1)], lines[end - 1]]
    yield Block(Role.ERROR, lines[at], range(at, end), shown, "network", "apt")


@reads(r"^dpkg: error processing (?:archive |package )?\S+ \(--\w+\):$")
def dpkg(lines: Lines, at: int) -> Iterator[Block]:
    if reason := text_at(lines, at + 1):
        role = Role.WRAPPER if reason.startswith("dependency problems") else Role.ERROR
        yield Block(role, lines[at + 1], range(at, at + 2), kind="dependency", tool="apt")


_APK_DETAIL = Pattern(
    r"\S+(?: \(.*\))?:$|required by: |breaks: |conflicts: |satisfies: |\S+\[\S+\]$"
)


@reads(r"^ERROR: (?:unable to select packages|unsatisfiable constraints):$")
def apk(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _APK_DETAIL, 60)
    headline = lines[at + (end > at + 1)]
    yield Block(Role.FAILURE, headline, range(at, end), kind="dependency", tool="apk")


_DNF_REASON = Pattern(r"- ")
_DNF_DEAD_END = Pattern(r"- nothing provides")


@reads(r"^Problem(?: \d+)?: (?:conflicting requests|package |cannot install)")
def dnf(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _DNF_REASON, 60)
    headline = first(lines[at:end], _DNF_DEAD_END) or lines[at]
    start = at - (text_at(lines, at - 1) == "Error:")
    yield Block(Role.ERROR, headline, range(start, end), kind="dependency", tool="dnf")


FORMATS = (apt_unmet, apt_advice, apt_fetch, dpkg, apk, dnf)
