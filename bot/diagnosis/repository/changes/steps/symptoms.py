"""The traits of an error that a step's edits are compared with: its words and its likely origin."""

from collections.abc import Iterable
from functools import cached_property

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.steps.statements import words_in
from bot.diagnosis.repository.messages.kinds import is_from_outside
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.signs import signs

MIN_PART_CHARS = 4

_TRANSIENT = Pattern(
    r"(?i)(?:error|status|code|HTTP\S*|response)\W+(?:429|50[0234])\b|bad gateway|gateway time"
    r"|service unavailable|internal server error|rate.?limit|too ?many ?requests|ECONNRESET"
    r"|connection reset|EAI_AGAIN|temporary failure|handshake time|ETIMEDOUT|i/o timeout|quota"
    r"|read timed out|socket hang up"
)
_ABSENT = Pattern(
    r"(?i)not found|no such|no module named|not installed|not recognized|ENOENT|is missing|not set"
    r"|(?:cannot|can't|could not|couldn't|unable to) (?:find|locate|resolve|open|load)|KeyError"
    r"|does(?: not|n't) exist|not supplied|unbound variable|missing|required|no makefile"
)
_OF_COMMITTED_FILES = Pattern(
    r"(?i)lock ?file|\.lock\b|-lock\.(?:json|yaml)|ERESOLVE|ResolutionImpossible|conflicting dep"
    r"|vulnerabilit|\bCVE-\d|\bGHSA-"
)
_WORKSPACE = Pattern(
    r"(?:/home/runner/work|/Users/runner/work|/__w|\w:[/\\]a)[/\\][^/\\]+[/\\][^/\\]+"
)
_UNCLOSED = Pattern(r"""expecting "(done|fi|esac)"|looking for matching `(.)'""")
_OPENERS = {"done": ("while ", "for ", "until "), "fi": ("if ",), "esac": ("case ",)}
_PART = Pattern(r"[a-z0-9]+")
_PROGRAM = Pattern(r"(?:^|: )([\w.+-]+): ")
_NAME_LIKE = Pattern(
    r"""['"`‘]([\w.@/+-]+)['"`’]|(\w+[\d._/@-][\w.@/+-]*)| ([A-Z]\w+)"""
    r"|(?:named|module|package|command|program|executable|for name):? ([\w-]+)"
)
_COMMON_WORDS = frozenset(
    """
    the and for not with from was are has have this that you your all any can cannot could does
    did but into out off use using used set get add new old one only when then else elif done
    true false null none yes error errors fatal warning warn fail failed failure fails exception
    exit code status process completed command file files directory folder path paths found such
    line lines name value version versions latest test tests spec check checks build run runs
    running install installed update upgrade setup config configuration module modules package
    packages dependency dependencies script scripts src lib bin app apps dist main master index
    home runner work tmp usr local github actions action workflow workflows step steps job jobs
    echo sudo bash env var secrets outputs output inputs input matrix http https www com org json
    yml yaml txt log logs node python java npm npx pip git docker make type data default expected
    missing required invalid unable unknown please try see more info debug release server result
    results report reports project list start create read write open load find user key token
    """.split()  # noqa: SIM905
)


def distinctive_words(words: Iterable[str]) -> set[str]:
    """Return the words and their parts, without those that any error or script may have."""
    whole = set(words)
    whole.update([word.rpartition("/")[2] for word in whole])
    parts = {match[0] for word in whole if not word.isalnum() for match in _PART.finditer(word)}
    parts = {part for part in parts if len(part) >= MIN_PART_CHARS}
    long = (word for word in whole | parts if len(word) >= (4 if word.isdecimal() else 3))
    return set(long) - _COMMON_WORDS


class Symptoms:
    def __init__(self, subject: FailureInContext) -> None:
        self._subject, self.finding = subject, subject.finding
        self.message = (
            "" if self.finding.exit_code_only else _WORKSPACE.sub("", self.finding.message)
        )

    @cached_property
    def programs(self) -> set[str]:
        """The programs that may have printed the error, as in `tar: …`, or that were not found."""
        return {match[1].lower() for match in _PROGRAM.finditer(self.message.replace(": ", ": : "))}

    @cached_property
    def words(self) -> set[str]:
        return distinctive_words(words_in(self.message)) | self.file_names

    @cached_property
    def file_names(self) -> set[str]:
        """The path and the base name of the failing file."""
        path = self.finding.location.path.lower() if self.finding.location else ""
        return {path, path.rpartition("/")[2]} - {""}

    @cached_property
    def names(self) -> set[str]:
        """The words that look like names, judging by their quotes, capitals or punctuation."""
        names = (
            "".join(filter(None, match.groups())) for match in _NAME_LIKE.finditer(self.message)
        )
        return distinctive_words(words_in(" ".join(names)) | self.programs)

    def is_left_open(self, line: str) -> bool:
        """Return whether the line opens a loop, condition or quote whose end the shell missed."""
        if not (match := _UNCLOSED.search(self.message)):
            return False
        keyword, quote = match[1], match[2]
        if keyword:
            return line.startswith(_OPENERS[keyword])
        return line.count(quote) % 2 == 1

    @cached_property
    def is_transient(self) -> bool:
        """Whether the error may go away on another attempt, whatever the step contains."""
        if self.finding.transient:
            return True
        # A tool that names an address often gives the server's answer on a line of its own.
        excerpt = [row.text for row in self.finding.excerpt] if "://" in self.message else []
        has_transient_wording = any(map(_TRANSIENT.search, [self.message, *excerpt]))
        return has_transient_wording or self.finding.kind in ("resource", "cancelled")

    @cached_property
    def is_from_outside(self) -> bool:
        return is_from_outside(self.finding)

    @cached_property
    def is_about_absence(self) -> bool:
        return bool(_ABSENT.search(self.message))

    @cached_property
    def is_single_file_lint(self) -> bool:
        """Whether this is a linter's finding, which no change to another file can have caused."""
        finding = self.finding
        is_style = finding.kind == "lint" and finding.tool not in signs("type_checker")
        return is_style and finding.location is not None

    @cached_property
    def is_fault_in_code(self) -> bool:
        """Whether the fault is in the repository's files, so any step running the tool fails."""
        finding, place = self.finding, self.finding.location
        if finding.kind == "dependency":
            return bool(_OF_COMMITTED_FILES.search(self.message))
        if finding.kind in ("test", "lint"):
            return True
        if not place or self._subject.snapshot.tree.lacks(place.path):
            return False
        is_script = place.path.startswith(".github/") or place.path.endswith((".sh", ".bash"))
        return not is_script and finding.kind not in ("permission", "network")
