"""What a line's wording says, whichever tool printed it. Each name is evidence in `weights`."""

from functools import lru_cache

from bot.diagnosis.patterns import Pattern, PatternSet

# A word counts only between these, so `errors.go`, `error-ex` and `-Werror` say nothing.
_OPEN = r"""(?:^|[\s\[("'*!])"""
_CLOSE = r"""(?:\.?$|\.\s|[\s:,;!\])"'])"""

WORDING = {
    "error label": (
        r"^(?:\S+[:\]] +|\W+){0,2}(?:fatal error|error|fatal|failed|failure|fail|panic|err!|issue)"
        r"(?: \w+)? ?[:!\[(\]-]|\w(?:error|exception)(?: \[\w+\])?: |^e: "
        r"|^[\d: .-]*[ef]\d* [\d:. ]*\S+:\d+\] "
    ),
    "exception": (
        r"^(?:\W{0,3}|caused by: |e +)[\w.$:\\]*[\w.](?:error|exception|failure)(?: \[\w+\])?: \S"
    ),
    "assertion": r"\bassert\w*\b|\bexpected\b.*\b(?:but|got|to|actual|found)\b|\bwant\b",
    "error word": (
        rf"{_OPEN}(?:errors?|errored|exception|fatal|panic|crashed|aborted|unhandled){_CLOSE}"
    ),
    "failure word": rf"{_OPEN}fail(?:ed|ures?|ing|s)?{_CLOSE}",
    "cross": r"^\S{0,3} ?[✗✘✖✕×❌⨯⛔🚫💥‼]|^(?:!|\[!\]) +\w",
    "cannot": r"\b(?:cannot|can ?not|can['’]t|could ?not|couldn['’]t|unable to|failed to) \w"
    r"|n't know how to",
    "absent": (
        r"not (?:be )?found|no such |(?:does not|doesn't) exist|(?:^|: )no \w+ "
        r"|\bno (?:\w+ ){1,3}found|did not find"
        r"|not (?:installed|available|set|defined|supported|allowed|permitted|valid)| is undefined"
        rf"|{_OPEN}(?:missing|undefined|unbound|unknown|unrecogni[sz]ed|unresolved) "
    ),
    "refused": (
        rf"{_OPEN}(?:denied|refused|rejected|forbidden|unauthori[sz]ed|timed out|exceed(?:s|ed)"
        rf"|killed|terminated|disconnected|unreachable|expired|insufficient|refusing|aborting){_CLOSE}"
    ),
    "wrong": (
        rf"{_OPEN}(?:invalid|illegal|unexpected|unsupported|incompatible|incorrect|mismatch|broken"
        rf"|malformed|conflicts?|bad|wrong|duplicate|violations?|outdated|stale|dirty|differs?){_CLOSE}"
        r"|out of (?:date|sync)|too (?:long|large|many|big|wide|low)|already exists"
        r"|would reformat |^diff in |incorrectly|not formatted"
    ),
    "negation": r"\b(?:is|are|was|were|does|do|did|has|have|will|must|should)(?: not|n't) ",
    "demand": r"\b(?:must|should|requires|required|needs to|expected)\b",
    "warning word": rf"{_OPEN}warn(?:ings?)?{_CLOSE}|\wwarning: |deprecat|^(?:note|hint|info):",
    "success word": rf"{_OPEN}(?:ok|pass|passed|succeeded|success\w*){_CLOSE}|[✓✔√✅]",
    "starts with a place": r"^(?:\w+:? )?[\w./\\:-]+\.[a-z]\w*(?::|\(|,? line )\d",
    "a place alone": r"^\S+\.[a-z]\w*:\d+(?::\d+)?:?$",
    "place": r"[\w)\]]\.[a-z]\w*(?::|\(|,? line )\d|\bline \d",
    "count": (
        r"\b\d+ (?:[\w()]+ )?(?:fail\w*|(?:error|problem|issue|warning|violation|test|task)s?"
        r"|passed|broken)\b|\bpassed\s+\d.*\bfailed\s+\d"
        r"|\b\d+ (?:\w+ ){1,2}(?:found|would be)\b|^summary: "
        r"|\b(?:run|checks|tested|pass\w*): +\d+\W+fail\w*: +\d"
    ),
    "exit status": r"\bexit(?:ed|ing)?\b\D*\d|non-?zero|return(?:ed)? (?:code|status)",
    "advice": (
        r"^(?:\w+ err(?:or|!) (?:\w+ )?)?\(?(?:please|try|hint:|help:|add a|make sure|consider"
        r"|in most cases|did you|see|run|use"
        r"|for more|for (?:further|details|help)|to \w+|if you|you can"
        r"|rename|thanks?|(?:the )?full \w+ (?:is|are|can)"
        r"|visit|check|learn|read|more info)\b|\[--?\w.*\] \[--?\w"
    ),
    "echoed command": r"^(?:\++ |\$ |> |\[command\]|running:? |executing:? |run )",
    "stack frame": r"^(?:at |from \S+:\d|file \"|#\d+ +(?:0x|/)|\d+: +(?:0x|\w+::)|\.\.\. \d+ "
    r"|(?:\d+:\d+ +)?\d+:? \()",
    "data": r"""^(?:["'{}<|]|[\w-]+=|[\w-]+: (?:true|false|null|\d+|['"{\[].*),?$)|[{};]$""",
    "progress": (
        r"^(?:\[[\d/ %]+\] )?(?:download|install|compil|build|fetch|check|clean|upload|remov|sav"
        r"|stopp|start|creat|generat|writ|us|leav|enter|wait|process|load|finish)(?:ing|ed)\b"
        r"|^(?:done|total time|time|duration|elapsed|real|user|sys)\b"
    ),
    "only failed": (
        r"^\W*(?:(?:error|fatal|failure|\w+exception)\W+)?(?:[\w./@'`\"!:·=-]+ ){0,4}"
        r"(?:has |have |was |were )?(?:fail(?:ed|ure)(?: with (?:an exception|errors?)"
        r"| to (?:run|compile|execute|complete))?|unsuccessful|aborted"
        r"|went wrong|(?:an error|errors) occurred)\W*"
        r"(?: in [\dms. ]+(?:econds)?\W*"
        r"|(?:please )?(?:check|see|review) (?:\w+ ){0,2}(?:log|output).*)?$"
        r"|^\W*(?:error\W+)?(?:failed \w+ing \w+(?:: |\W*$))+$|compiled with \d+ error"
        r"|(?:aborted|failed) due to (?:\w+ )?(?:errors|warnings)|fatal error occurred"
        r"|failures occurred|^\W*(?:error\W+)?(?:\w+ )?(?:issues|problems) (?:detected|found)\W*$"
        r"|^\W*(?:error\W+)?error during (?:\w+ )?(?:execution|build)\W*$"
        r"|errors were (?:emitted|encountered|found|reported)|^\W*failed (?:suites|tests) \d"
        r"|^\W*error: exception\(|^java\.lang\.(?:runtime)?exception$"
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
_DIGITS = dict.fromkeys(map(ord, "0123456789"))
_LINK = Pattern(r"https?://\S+$")
_STATES = ALARMING - {"error word", "failure word"}


_EXPECTED = Pattern(
    r"^(?:E +)?(?:[Ee]xpected(?: \w+)?|Regex|want) *: .*"
    r"|\bexpected:? ?<.*?> but|, (?:want|expected) [\"'`].*"
)


def without_expected(text: str) -> str:
    """The line without what a test had expected, which is precisely what did not happen."""
    likely = "xpected" in text or "want" in text or "Regex" in text
    return _EXPECTED.sub("", text) if likely else text


@lru_cache(maxsize=1024)
def wording_of(text: str) -> tuple[str, ...]:
    names = [_NAMES[at] for at in _SET.matching(text[:_READ_CHARS].lower())]
    # A line that ends in a link points to help, unless it says itself what is wrong.
    calm = "://" in text and "advice" not in names and _STATES.isdisjoint(names)
    return (*names, "advice") if calm and _LINK.search(text) else tuple(names)


def likeness_of(text: str) -> str:
    """A cheap and coarse likeness of lines, for counting repeats."""
    return text[:200].translate(_DIGITS)
