"""Classify a line by its wording, whichever tool printed it."""

from functools import lru_cache

from bot.diagnosis.patterns import Pattern, PatternSet
from bot.diagnosis.read.lines import Line

# A word counts only between these delimiters, so `errors.go`, `error-ex` and `-Werror` do not.
_OPEN = r"""(?:^|[\s\[("'*!])"""
_CLOSE = r"""(?:\.?$|\.\s|[\s:,;!\])"'])"""

WORDING = {
    "error label": (
        r"^(?:\S+[:\]] +|\W+){0,2}(?:fatal error|error|fatal|failed|failure|fail|panic|err!|issue)"
        r"(?: #?\w+)? ?(?:[:!\[(\]]|-[ -])|\w(?:error|exception)(?: \[\w+\])?: |^e: "
        r"|^[\d: .-]*[ef]\d* [\d:. ]*\S+:\d+\] |^(?:\S+ )?\[(?:e::\w+|emerg|crit|alert)\] "
        r"|^(?:\S+ +){1,4}(?:error|fatal) *[:|] \S|^(?:error|fatal|critical)(?: {2,}| [|-] )\S"
        r"|^(?:fata|erro)\[\d|^reason: \w|: (?:fatal )?error [a-z]+\d+: |^\W*error \w+ing .*: \w"
    ),
    "exception": (
        r"^(?:\W{0,3}|caused by: |e +)[\w.$:\\]*[\w.](?:error|exception|failure)(?: \[\w+\])?: \S"
        r"|^\*\* \([\w.]+\) "
    ),
    "assertion": r"\bassert\w*\b|\bexpected\b.*\b(?:but|got|to|actual|found)\b|\bwant\b",
    "error word": (
        rf"{_OPEN}(?:errors?|errored|exception|fatal|panic|crashed|aborted|unhandled){_CLOSE}"
        r"|[a-z]{3}(?:error|exception)\b"
    ),
    "failure word": rf"{_OPEN}fail(?:ed|ures?|ing|s)?{_CLOSE}",
    "cross": r"^[^\s|]{0,3} ?[✗✘✖✕×❌⨯⛔🚫💥‼]|^(?:!|\[!\]) +\w",
    "cannot": r"\b(?:cannot|can ?not|can['’]t|could ?not|couldn['’]t|unable to|failed to) \w"
    r"|n't know how to",
    "absent": (
        r"not (?:be )?found|no such |(?:does not|doesn't) exist|(?:^|: )no \w+ "
        r"|\bno (?:\w+ ){1,3}found|did not find"
        r"|(?:not|n't) (?:installed|available|set|defined|declared|supported|allowed|permitted)"
        r"|not (?:valid|specified|configured|provided|in scope|recogni[sz]ed)"
        r"| is (?:undefined|empty)|\bfound no \w"
        rf"|{_OPEN}(?:missing|undefined|unbound|unknown|unrecogni[sz]ed|unresolved) "
    ),
    "refused": (
        rf"{_OPEN}(?:denied|refused|rejected|forbidden|unauthori[sz]ed|timed out|exceed(?:s|ed)"
        rf"|killed|terminated|disconnected|unreachable|expired|insufficient|refusing|aborting){_CLOSE}"
    ),
    "wrong": (
        rf"{_OPEN}(?:invalid|illegal|unexpected|unsupported|incompatible|incorrect|mismatch|broken"
        rf"|malformed|conflicts?|bad|wrong|duplicate|violations?|outdated|stale|dirty|differs?){_CLOSE}"
        r"|out of (?:date|sync)|too (?:long|large|many|big|wide|low)|already (?:exists|used|in use)"
        r"|out of memory|(?:below|above|over) the (?:required|minimum|maximum|limit|threshold)"
        r"|would reformat |^diff in |incorrectly|not formatted"
        r"|\b(?:issues|problems) (?:were )?(?:found|detected) in "
    ),
    "negation": r"\b(?:is|are|was|were|does|do|did|has|have|will|must|should)(?: not|n't) ",
    "demand": r"\b(?:must|should|requires|required|needs to|expected)\b",
    "warning word": rf"{_OPEN}warn(?:ings?)?{_CLOSE}|\wwarning: |deprecat|^(?:note|hint|info|w):",
    "success word": rf"{_OPEN}(?:ok|pass|passed|succeeded|success\w*){_CLOSE}|[✓✔√✅]"
    r"|\b(?:no|0) (?:\w+ )?(?:errors?|issues?|problems?|vulnerabilities|failures?|rejected)\b",
    "starts with a place": r"^(?:\w+:? )?[\w./\\:-]+\.[a-z]\w*(?::|\(|,? line )\d",
    "a place alone": r"^\S+\.[a-z]\w*:\d+(?::\d+)?:?$",
    "place": r"[\w)\]]\.[a-z]\w*(?::|\(|,? line )\d|\bline \d",
    "count": (
        r"\b\d+ (?:[\w()]+ )?(?:fail\w*|(?:error|problem|issue|warning|violation|test|task)s?"
        r"|passed|broken)\b|\bpassed\s+\d.*\bfailed\s+\d"
        r"|\b\d+ (?:\w+ ){1,2}(?:found|would be)\b|^summary: |^(?:failed|failures|errors) *: +\d+$"
        r"|\b(?:run|checks|tested|pass\w*|errors): +\d+\W+fail\w*: +\d"
    ),
    "exit status": r"\bexit(?:ed|ing)?\b\D*\d|non-?zero|return(?:ed)? (?:code|status)",
    "advice": (
        r"^(?:\w+ err(?:or|!) (?:\w+ )?)?\(?(?:please|try|hint:|help:|tip:|add a|make sure|consider"
        r"|in most cases|did you|see|run|use"
        r"|for more|for (?:further|full|details|help)|to \w+|if you|you can"
        r"|rename|thanks?|(?:the )?full \w+ (?:is|are|can)"
        r"|visit|check|learn|read|more info)\b|\[--?\w.*\] \[--?\w|^(?:\w+: )?usage: "
    ),
    "echoed command": r"^(?:\++ |\$ |> |\[command\]|running:? |executing:? |run )",
    "stack frame": r"^(?:at |from \S+:\d|file \"|#\d+ +(?:0x|/)|\d+: +(?:0x|\w+::)|\.\.\. \d+ "
    r"|(?:\d+:\d+ +)?\d+:? \()",
    "data": (
        r"""^(?:["'{}<|]|[\w-]+=|code: |[\w-]+: (?:true|false|null|\d+|['"{\[].*['"}\[\]]),?$)"""
        r"|[{};]$|^[-dl][-rwxs]{9}|^[═─━=*-]{2,}\W.*[═─━=*-]{4,}$"
    ),
    "progress": (
        r"^(?:\[[\d/ %]+\] )?(?:download|install|compil|build|fetch|check|clean|upload|remov|sav"
        r"|stopp|start|creat|generat|writ|us|leav|enter|wait|process|load|finish)(?:ing|ed)\b"
        r"|^(?:post|send|releas|push|publish|copy|add|clos|shutt|terminat|restor|collect|scann|verify"
        r"|validat|search|look|read|sync|deploy|prepar|resolv|updat|clon|delet|extract|sett|gett"
        r"|compar|analy[sz]|connect|launch|pull|packag|sign|test|try|runn|execut|comput)ing\b"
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
        r"|following \w+ had (?:errors|failures)"
        r"|failures occurred|^\W*(?:error\W+)?(?:\w+ )?(?:issues|problems) (?:detected|found)\W*$"
        r"|^\W*(?:error\W+)?error (?:during|while \w+ing) (?:\w+ )?(?:execution|build)\W*$"
        r"|^\W*(?:\w+ ){1,2}failed after \d\S*$"
        r"|errors were (?:emitted|encountered|found|reported)|^\W*failed (?:suites|tests) \d"
        r"|^\W*error: exception\(|^java\.lang\.(?:runtime)?exception$"
    ),
    "points back": (
        r"\b(?:errors?|output|logs?|messages?|cause|details|exceptions?|traceback|reasons?|see"
        r"|look|printed|logged|reported)(?: \w+){0,2} (?:above|earlier|before this)\b"
        r"|\b(?:compilation error|multiple errors)\W+see (?:the )?logs?\b"
        r"|for the root cause|\babove (?:for|error|output|log)|(?:see|check|of) (?:the )?"
        r"(?:previous|preceding|prior|earlier) (?:error|message|log|output)"
    ),
    "blames a child": (
        r"non-?zero exit|did not execute successfully|didn't exit successfully|^exit status \d"
        r"|(?:exited|failed|finished|terminated) with (?:exit |error |return )?(?:code|status)"
        r"|command failed(?:$|:| with| \()|build script failed|failed waiting for process"
        r"|forked (?:vm|process)|childfailederror|brokenprocesspool|child process exceptions"
        r"|(?:worker|child|subprocess)\S* (?:\S+ ){0,3}(?:crashed|died|exited|failed)"
        r"|terminated (?:abruptly|unexpectedly)|\b(?:bad|child|command) (?:exit|return) code"
        r"|\bprocess (?:exited before|failed to start|died)"
        r"|(?:process|command|script) (?:\S+ )?failed\W*$|\bfailed command"
        r"|(?:compilation|configuration|installation) (?:of \S+ failed at|failed for package)"
    ),
    "ends in failure": r" (?:failed|failure|(?:due to|with|has|had) errors?)[.!]?$",
    "gives a reason": (
        r"(?:\bexit(?:ed)?\b\D*\d+|command failed)\b.*"
        r"\b(?:reason|error|fatal|stderr|output|message): \W*\w+ \w+"
    ),
    "strict": r"warnings? .*(?:-werror|as.errors|fatal-warnings)|too many warnings|due to -werror",
    "will retry": r"\b(?:retry(?:ing)?|trying again|(?:ignor|skipp)(?:ed|ing)|falling back)\b"
    r"|\(optional\)",
}
"""The pattern of each category of wording. It is searched for in the line's lower-case text."""
ALARMING = frozenset(
    ("error label", "error word", "failure word", "cross", "cannot", "absent", "refused", "wrong")
) | {"starts with a place", "exception"}
"""The categories that make a line a candidate wherever it stands."""
MILDLY_ALARMING = frozenset(("negation", "demand", "exit status", "count", "warning word"))
"""The categories that make a line worth looking up in the rules."""
COMPLAINTS = ALARMING - {"error word", "failure word"}
"""The categories that say what is wrong. The word "error" alone occurs in many harmless lines."""
FAULTS = COMPLAINTS | {"assertion", "negation", "demand"}
VAGUE = frozenset(("only failed", "points back", "blames a child"))
"""The categories that say that something failed, but not why."""
_NOT_A_MESSAGE = frozenset(
    ("progress", "success word", "echoed command", "count", "data", "stack frame", "advice")
)

_CATEGORIES = tuple(WORDING)
_CATEGORY_PATTERNS = PatternSet(tuple(WORDING.values()))
_WRAPPED_WIDTHS = range(48, 121)
_ENDS_MID_SENTENCE = Pattern(r"(?: [a-z]+,?){2}$|, [a-z]+$| (?:the|an?|and|of|per|to|in|this)$")
_READ_CHARS = 400
_DELETE_DIGITS = dict.fromkeys(map(ord, "0123456789"))
_HTTP_STATUS = Pattern(r"returned (?:status|code|status code):? [45]\d\d\b")
_ENDS_IN_URL = Pattern(r"https?://\S+$")
_NAMES_THE_PROBLEM = frozenset(("absent", "refused", "wrong", "assertion"))


_EXPECTED = Pattern(
    r"^(?:E +)?(?:[Ee]xpected(?: \w+)?|Regex|want) *: .*"
    r"|\bexpected:? ?<.*?> but|, (?:want|expected) [\"'`].*"
)


def without_expected(text: str) -> str:
    """Return the line without the value that a test expected, since that did not happen."""
    may_have_expected_value = "xpected" in text or "want" in text or "Regex" in text
    return _EXPECTED.sub("", text) if may_have_expected_value else text


@lru_cache(maxsize=1024)
def wording_of(text: str) -> tuple[str, ...]:
    """Return the names of the categories in `WORDING` that the line belongs to."""
    names = [_CATEGORIES[i] for i in _CATEGORY_PATTERNS.matching(text[:_READ_CHARS].lower())]
    if "gives a reason" in names:
        names = [name for name in names if name not in ("exit status", "blames a child")]
    if "only failed" in names and "assertion" in names and "`" in text:
        names.remove("only failed")
    if "exit status" in names and _HTTP_STATUS.search(text):
        names.remove("exit status")
    if "success word" in names and "cannot" in names:
        names.remove("success word")
    if "progress" in names and ("negation" in names or "cannot" in names):
        names.remove("progress")
    # A line that ends in a link points to help, unless it also says what is wrong.
    may_point_to_help = "://" in text and "advice" not in names and COMPLAINTS.isdisjoint(names)
    if may_point_to_help and _ENDS_IN_URL.search(text):
        names.append("advice")
    return tuple(names)


def repeat_key_of(text: str) -> str:
    """Return a cheap key for counting repeats: the start of the line without its digits."""
    return text[:200].translate(_DELETE_DIGITS)


def continues_line_above(line: Line, above: Line) -> bool:
    """Return whether a line continues the wrapped sentence, or the advice, in the line above."""
    if line.number - above.number > 1 or "error label" in wording_of(line.text):
        return False
    if "advice" in wording_of(above.text):
        return "://" not in above.text.rpartition(" ")[2]
    is_wrapped = len(above.text) in _WRAPPED_WIDTHS and bool(_ENDS_MID_SENTENCE.search(above.text))
    return is_wrapped and line.text[0].islower() and ": " not in line.text[:24]


def only_announces(text: str) -> bool:
    """Return whether a line only introduces its details, or ends by saying "failed"."""
    wording = wording_of(text)
    names_the_problem = not _NAMES_THE_PROBLEM.isdisjoint(wording)
    return not names_the_problem and (text.endswith(":") or "ends in failure" in wording)


def is_message_like(text: str) -> bool:
    """Return whether a line is a sentence, and not progress, advice, data or a table row."""
    words = text.split()
    plain_words = sum(word.strip(".,;:!").isalpha() for word in words)
    # A sentence may name a few versions or files.
    dotted_words = min(sum("." in word.strip(".") for word in words), plain_words - 1)
    is_prose = (
        plain_words > 2 and 3 * plain_words >= 2 * (len(words) - dotted_words) and "   " not in text
    )
    return is_prose and not text.endswith("...") and _NOT_A_MESSAGE.isdisjoint(wording_of(text))
