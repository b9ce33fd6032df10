"""What a line's wording says, whichever tool printed it. Each name is evidence in `weights`."""

from bot.diagnosis.patterns import Pattern, PatternSet

# A word counts only between these, so `errors.go`, `error-ex` and `-Werror` say nothing.
_OPEN = r"""(?:^|[\s\[("'*!])"""
_CLOSE = r"""(?:\.?$|\.\s|[\s:,;!\])"'])"""

WORDING = {
    "error label": (
        r"^(?:\S+[:\]] +|\W+){0,2}(?:fatal error|error|fatal|failed|failure|fail|panic|err!)"
        r"(?: \w+)? ?[:!\[(\]-]|\w(?:error|exception)(?: \[\w+\])?: "
    ),
    "exception": (
        r"^(?:\W{0,3}|caused by: |e +)[\w.$:\\]*\w(?:error|exception|failure)(?: \[\w+\])?: \S"
    ),
    "assertion": r"\bassert\w*\b|\bexpected\b.*\b(?:but|got|to|actual|found)\b|\bgot\b.*\bwant\b",
    "error word": rf"{_OPEN}(?:errors?|errored|exception|fatal|panic|crashed|aborted){_CLOSE}",
    "failure word": rf"{_OPEN}fail(?:ed|ures?|ing|s)?{_CLOSE}",
    "cross": r"^\S{0,3} ?[✗✘✖✕×❌⨯⛔🚫💥‼]",
    "cannot": r"\b(?:cannot|can ?not|can['’]t|could ?not|couldn['’]t|unable to|failed to) \w",
    "absent": (
        r"not (?:be )?found|no such |(?:does not|doesn't) exist|(?:^|: )no \w+ "
        r"|not (?:installed|available|set|defined|supported|allowed|permitted|valid)"
        rf"|{_OPEN}(?:missing|undefined|unknown|unrecogni[sz]ed|unresolved) "
    ),
    "refused": (
        rf"{_OPEN}(?:denied|refused|rejected|forbidden|unauthori[sz]ed|timed out|exceed(?:s|ed)"
        rf"|killed|terminated|disconnected|unreachable|expired|refusing|aborting){_CLOSE}"
    ),
    "wrong": (
        rf"{_OPEN}(?:invalid|illegal|unexpected|unsupported|incompatible|incorrect|mismatch|broken"
        rf"|malformed|conflicts?|bad|wrong|duplicate|violations?|outdated|dirty|differs?){_CLOSE}"
        r"|out of (?:date|sync)|too (?:long|large|many|big|wide|low)|already exists"
    ),
    "negation": r"\b(?:is|are|was|were|does|do|did|has|have|will|must|should)(?: not|n't) ",
    "demand": r"\b(?:must|should|requires|required|needs to|expected)\b",
    "warning word": rf"{_OPEN}warn(?:ings?)?{_CLOSE}|\wwarning: |deprecat|^(?:note|hint|info):",
    "success word": rf"{_OPEN}(?:ok|pass|passed|succeeded|success\w*){_CLOSE}|[✓✔√✅]",
    "starts with a place": r"^(?:\w+:? )?[\w./\\:-]+\.[a-z]\w*(?::|\(|,? line )\d",
    "place": r"[\w)\]]\.[a-z]\w*(?::|\(|,? line )\d|\bline \d",
    "count": r"\b\d+ (?:\w+ )?(?:fail\w*|(?:error|problem|issue|warning|test|task)s?|passed)\b",
    "exit status": r"\bexit(?:ed|ing)?\b\D*\d|non-?zero|return(?:ed)? (?:code|status)",
    "advice": (
        r"^(?:please|try|see|run|use|for more|for (?:further|details|help)|to \w+|if you|you can"
        r"|visit|check|learn|read|more info)\b|https?://\S+$"
    ),
    "echoed command": r"^(?:\++ |\$ |> |\[command\]|running:? |executing:? |run )",
    "stack frame": r"^(?:at |from \S+:\d|file \"|#\d+ +(?:0x|/)|\d+: +(?:0x|\w+::)|\.\.\. \d+ )",
    "data": r"""^(?:["'{}<|]|[\w-]+=|[\w-]+: (?:true|false|null|\d+|['"{\[].*),?$)|[{};]$""",
    "progress": (
        r"^(?:\[[\d/ %]+\] )?(?:download|install|compil|build|fetch|check|clean|upload|remov|sav"
        r"|stopp|start|creat|generat|writ|us|leav|enter|wait|process|load|finish)(?:ing|ed)\b"
        r"|^(?:done|total time|time|duration|elapsed|real|user|sys)\b"
    ),
    "will retry": r"\b(?:retry(?:ing)?|trying again|(?:ignor|skipp)(?:ed|ing)|falling back)\b",
}
ALARMING = frozenset(
    ("error label", "error word", "failure word", "cross", "cannot", "absent", "refused", "wrong")
) | {"starts with a place", "exception"}
"""One of these makes a line a candidate wherever it stands."""
UNEASY = frozenset(("negation", "demand", "exit status", "count", "warning word"))
"""One of these makes it worth looking up in the rules."""

_NAMES = tuple(WORDING)
_SET = PatternSet(tuple(WORDING.values()))
_READ_CHARS = 400


_EXPECTED = Pattern(
    r"^(?:E +)?(?:[Ee]xpected(?: \w+)?|Regex|want) *: .*"
    r"|\bexpected:? ?<.*?> but|, (?:want|expected) [\"'`].*"
)


def without_expected(text: str) -> str:
    """The line without what a test had expected, which is precisely what did not happen."""
    likely = "xpected" in text or "want" in text or "Regex" in text
    return _EXPECTED.sub("", text) if likely else text


def wording_of(text: str) -> list[str]:
    return [_NAMES[at] for at in _SET.matching(text[:_READ_CHARS].lower())]
