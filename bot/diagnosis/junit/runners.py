"""Tell which runner wrote a report's test, and write its failure as that runner would print it.

The parsers that read the runner's log can then read the report too.
"""

from itertools import groupby
from typing import NamedTuple

from bot.diagnosis.describe.paths import Workspace, is_absolute
from bot.diagnosis.junit.results import ReportedCase
from bot.diagnosis.model import Diagnosis
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.cleaning import text_lines
from bot.diagnosis.read.retention import LogPiece
from bot.diagnosis.tools.node.frames import SOURCE_FILE

LINES_AT_EACH_END = 500
"""A very long failure loses its middle. A JVM stack ends with its root cause."""

_JVM_FRAME = Pattern(r"(?m)^\s*at \S.*\([\w$-]+\.(?:java|kt|groovy|scala)(?::\d+)?\)")
_JVM_THROWABLE = Pattern(r"\s*(?:java|org|kotlin|junit)\.[\w.$]+(?::|$)")
_JVM_CLASS = Pattern(r"(?:[a-z_]\w*\.)*[A-Z][\w$]*$")
_JVM_RUNNERS = {
    "gradle": Pattern(r"\bgradlew?\b"),
    "maven": Pattern(r"\b(?:maven|mvnw?|surefire)\b"),
}
_PYTEST_ENTRY = Pattern(r"(?m)^\s*E   |^\s*\S+\.py:\d+: ")
_PYTHON_MODULE = Pattern(r"[^\s/:]+$")
_GO_TEST = Pattern(r"(?:Test|Example|Fuzz|Benchmark)\S*$")
_GO_OUTPUT = Pattern(r"\.go:\d|--- FAIL: ")
_GO_PACKAGE = Pattern(r"[\w-]+\.[a-z]+/[\w./-]+$")
_GO_MARKERS = ("=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "--- FAIL: ")
_SCRIPT_FRAME = Pattern(rf"(?m)^\s*(?:at|❯) .*{SOURCE_FILE}:\d+:\d+")
_SCRIPT_FILE = Pattern(rf"\S+{SOURCE_FILE}$")
_SCRIPT_TEST_FILE = Pattern(rf"([^\s()]*(?:[._](?:test|spec)|__tests__[^\s()]*){SOURCE_FILE}):\d")
_EMPTY_MESSAGES = ("", "failed", "failure", "error", "test failure", "collection failure")


class PrintedCase(NamedTuple):
    test: str
    """The test's name as its runner prints it."""
    tool: str | None
    banner: list[str]
    """The lines that the runner prints above a failure. There are none for an unknown runner."""
    body: list[str]
    ending: str = ""

    @property
    def clean_name(self) -> str:
        return " ".join(cleaned_lines(self.test)) or "(no name)"


class RunnerStyles:
    """Writes the tests of one job's reports."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        tools = (finding.tool or "" for finding in diagnosis.findings)
        clues = " ".join([*tools, *(step.command or "" for step in diagnosis.steps)])
        self._jvm_runner = _jvm_runner_in(clues)
        self._workspace = Workspace(b"", (), ())

    def printed(self, case: ReportedCase) -> PrintedCase:
        body = _body_of(case)
        text = "\n".join(body)
        jvm_runner = case.runner or self._jvm_runner
        has_jvm_error = _JVM_FRAME.search(text) or _JVM_THROWABLE.match(text)
        is_jvm = (
            has_jvm_error or case.runner == "maven" or (jvm_runner in _JVM_RUNNERS and not text)
        )
        if is_jvm and _JVM_CLASS.match(case.classname):
            return _as_jvm(case, body, jvm_runner or _jvm_runner_in(text))
        is_pytest = case.runner == "pytest" or _PYTEST_ENTRY.search(text)
        if is_pytest and _PYTHON_MODULE.match(case.classname or case.name):
            return _as_pytest(case, body)
        package = case.classname or case.suite
        if _GO_TEST.match(case.name) and (_GO_OUTPUT.search(text) or _GO_PACKAGE.match(package)):
            lines = [line for line in body if not line.lstrip().startswith(_GO_MARKERS)]
            ending = f"FAIL\t{package}\t0.0s"
            return PrintedCase(case.name, "go", [f"--- FAIL: {case.name} (0.00s)"], lines, ending)
        if (case.runner == "vitest" or " ❯ " in text) and _SCRIPT_FILE.match(case.classname):
            if case.name == case.classname:
                return PrintedCase(case.name, "vitest", [f"FAIL {case.name} [ file ]"], body)
            test = f"{case.classname} > {case.name}"
            return PrintedCase(test, "vitest", [f"FAIL {test}"], body)
        if _SCRIPT_FRAME.search(text):
            return self._as_jest(case, body, text)
        return PrintedCase(_joined_name(case), None, [], body)

    def _as_jest(self, case: ReportedCase, body: list[str], text: str) -> PrintedCase:
        """Write a JavaScript error as Jest does, whose parser also suits the other runners'."""
        name = _joined_name(case)
        if case.runner != "jest" and "jest" not in text and "expect(received)" not in text:
            return PrintedCase(name, None, [f"● {name}", ""], body)
        in_stack = [match[1] for match in _SCRIPT_TEST_FILE.finditer(text)][-1:]
        named = filter(_SCRIPT_FILE.match, (case.file, case.suite, *in_stack))
        paths = (self._workspace.relative(path) for path in named)
        path = next((path for path in paths if path and not is_absolute(path)), None)
        body = [line.replace("Error: expect(", "expect(", 1) for line in body]
        if not path:
            return PrintedCase(name, "jest", [f"● {name}", ""], body)
        return PrintedCase(f"{path} › {name}", "jest", [f"FAIL {path}", f"● {name}", ""], body)


def cleaned_lines(text: str) -> list[str]:
    """Return the lines of a report's text, cleaned and cut as a log's are."""
    text = text.strip("\n").rstrip()
    if text.count("\n") > 2 * LINES_AT_EACH_END:
        first = text.split("\n", LINES_AT_EACH_END)[:-1]
        text = "\n".join([*first, *text.rsplit("\n", LINES_AT_EACH_END)[1:]])
    piece = LogPiece(1, f"{text}\n".encode(errors="replace"), 0)
    return [line for _, line in text_lines([piece])] if text else []


def _body_of(case: ReportedCase) -> list[str]:
    """Return the failure's text, under its message if the text does not repeat that."""
    lines = cleaned_lines(case.text)
    is_empty = case.message[:100].strip().lower() in _EMPTY_MESSAGES
    message = [] if is_empty or case.message in case.text else cleaned_lines(case.message)
    first_words = "".join(message[:1]).strip()[:100]
    if any(first_words in line or line.startswith("E ") for line in lines):
        return lines
    if case.error_type.endswith(("Error", "Exception")) and case.error_type not in first_words:
        message[:1] = [": ".join([*cleaned_lines(case.error_type), *message[:1]])]
    return [*message, *lines]


def _jvm_runner_in(text: str) -> str | None:
    return next((tool for tool, pattern in _JVM_RUNNERS.items() if pattern.search(text)), None)


def _as_jvm(case: ReportedCase, body: list[str], tool: str | None) -> PrintedCase:
    simple_class = case.classname.rpartition(".")[2]
    body = _without_runner_frames(body, case.classname)
    if tool == "gradle":
        test = f"{simple_class.replace('$', ' > ')} > {case.name}"
        return PrintedCase(test, tool, [f"{test} FAILED"], body)
    # Maven cannot select a test by its display name, so the banner then names only the class.
    selected = f"{case.classname}.{case.method}" if case.method.isidentifier() else case.classname
    banner = f"{selected} -- Time elapsed: 0 s <<< FAILURE!"
    return PrintedCase(f"{simple_class}.{case.name}".rstrip("."), tool or "junit", [banner], body)


def _without_runner_frames(body: list[str], classname: str) -> list[str]:
    """Drop the libraries' frames below each stack's last frame in the test's class.

    They are nine tenths of a Gradle report, and parsing them would take most of its time.
    """
    test_class = classname.partition("$")[0]
    project = ".".join(test_class.split(".")[:-1][:2]) or test_class
    kept: list[str] = []
    for is_stack, group in groupby(body, key=lambda line: line.lstrip().startswith("at ")):
        lines = list(group)
        own = [index for index, line in enumerate(lines) if is_stack and test_class in line]
        end = own[-1] + 1 if own else len(lines)
        kept += [*lines[:end], *(line for line in lines[end:] if f"{project}." in line)]
    return kept


def _as_pytest(case: ReportedCase, body: list[str]) -> PrintedCase:
    """Rebuild the node id. A report joins the module's path and the classes with dots."""
    parts = (case.classname or case.name).split(".")
    classes: list[str] = []
    while len(parts) > 1 and parts[-1][:1].isupper():
        classes.insert(0, parts.pop())
    names = [*classes, case.name] if case.classname else []
    test = "::".join(["/".join(parts) + ".py", *names])
    title = ".".join(names) or f"ERROR collecting {test}"
    banner = [f"{test} FAILED", "=== FAILURES ===", f"___ {title} ___"]
    return PrintedCase(test, "pytest", banner, body)


def _joined_name(case: ReportedCase) -> str:
    if not case.classname or case.classname in case.name:
        return case.name or case.suite
    separator = " " if " " in case.classname + case.name else "."
    return f"{case.classname}{separator}{case.name}".rstrip(". ")
