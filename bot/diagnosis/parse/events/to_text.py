"""Convert a JSON value to text: a tool's output, problems, failed tests or a log record."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bot.diagnosis.parse.events.fields import (
    JsonObject,
    file_of,
    is_path,
    level_of,
    message_of,
    object_in,
    place_of,
    rule_of,
    text_in,
)

_MAX_DEPTH = 8
_MAX_DETAIL_CHARS = 200
_TIME_KEYS = frozenset(("time", "ts", "timestamp", "asctime", "datetime", "t"))
_RECORD_MESSAGE_KEYS = ("msg", "message", "event", "m", "mt")
_ERROR_KEYS = ("error", "err", "exception", "cause")
_STACK_KEYS = ("stack", "stacktrace", "exception", "excinfo", "traceback", "backtrace", "x")
_DETAIL_KEYS = (
    *("reason", "detail", "status", "statuscode", "code", "exitcode", "method", "url", "path"),
    *("addr", "address", "port", "table", "field", "variable", "setting", "missing"),
)
"""The only extra fields of a log record that are kept. Any other may be a secret that can be
recognised only by its field's name."""
_TEST_ONLY_NAME_KEYS = ("fullname", "fulltitle", "fulldescription", "nodeid", "testname")
_TEST_NAME_KEYS = (*_TEST_ONLY_NAME_KEYS, "name", "test")
_OUTCOME_KEYS = ("status", "outcome", "result", "event", "state")
_TEST_REPORT_KEYS = ("failuremessages", "longrepr", "failure", "message")
_SKIPPED_KEYS = ("suppressed", "ignored", "children", "related", "fix", "suggestions", "notes")
"""The keys below which a report lists things that are not problems, or are parts of another."""


class EventText(NamedTuple):
    """A piece of text that takes the place of a JSON value."""

    text: str
    """One line or several."""
    level: str = ""
    anchor: str = ""
    """A field's value by which to find the text's log line, if the JSON spans many lines."""


class EventConverter:
    """Converts the JSON values of one stream in order, as an event may refer to an earlier one."""

    def __init__(self) -> None:
        self._test_names_by_id: dict[object, str] = {}
        self._current_test_by_package: dict[str, str] = {}
        # Both sets hold (package, test) pairs.
        self._tests_with_output: set[tuple[str, str]] = set()
        self._tests_with_failed_subtests: set[tuple[str, str]] = set()

    def convert_event(self, event: Any) -> list[EventText]:
        """Return the text for a one-line JSON value, or nothing if it is of no known kind."""
        if not isinstance(event, dict):
            return self.convert_report(event)
        if output := self._wrapped_output(event):
            return output
        if failure := self._numbered_test_text(event):
            return failure
        diagnostic = object_in(event, "diagnostic")
        if level_of(event) and not diagnostic and not _TIME_KEYS.isdisjoint(event):
            return _log_record_text(event)
        return (
            self.convert_report(event)
            or _log_record_text(diagnostic or event)
            or _totals_text(event)
        )

    def convert_report(self, report: Any) -> list[EventText]:
        """Return the text for the problems and the failed tests anywhere in the value."""
        return list(dict.fromkeys(_problems_and_failed_tests(report, "", 0)))

    def _wrapped_output(self, event: JsonObject) -> list[EventText]:
        """Return the tool's ordinary output, if the event is only a wrapper around it."""
        if rendered := text_in(object_in(event, "message") or event, ["rendered"]):
            return [EventText(rendered)]
        output = event.get("output")
        if not isinstance(output, str) or "action" not in event:
            return []
        package, test = package_of(event), text_in(event, ["test"])
        previous_test = self._current_test_by_package.get(package, test)
        self._current_test_by_package[package] = test
        marker = output.lstrip()[:8]
        if marker == "--- FAIL":
            self._tests_with_failed_subtests.add((package, test.rpartition("/")[0]))
            # A test's result comes after those of its subtests, and would read as another failure.
            has_failed_subtest = (package, test) in self._tests_with_failed_subtests
            if has_failed_subtest and (package, test) not in self._tests_with_output:
                return [EventText("")]
        elif test and not marker.startswith(("=== ", "--- ")):
            self._tests_with_output.add((package, test))
            # The output of parallel tests is interleaved, and only the event says whose it is.
            if test != previous_test:
                output = f"=== NAME  {test}\n{output}"
        return [EventText(output.removesuffix("\n"))]

    def _numbered_test_text(self, event: JsonObject) -> list[EventText]:
        """Return the error or the output in an event that refers to a test by its id.

        Some runners name a test when it starts, and afterwards give only its id.
        """
        started = object_in(event, "test")
        if isinstance(started.get("id"), int):
            self._test_names_by_id[started["id"]] = text_in(started, ["name"])
        test_id = event.get("testid")
        if not isinstance(test_id, int) or test_id not in self._test_names_by_id:
            return []
        if error := text_in(event, ["error"]):
            name = self._test_names_by_id[test_id]
            return [_failed_test_text(name, f"{error}\n{_stack_of(event)}")]
        printed = text_in(event, ["message"])
        return [EventText(printed)] if printed else []


def package_of(event: Any) -> str:
    """Return the package whose output an event belongs to, as several may run at once."""
    return text_in(event, ["package"]) if isinstance(event, dict) and "action" in event else ""


def _problems_and_failed_tests(value: Any, path: str, depth: int) -> Iterator[EventText]:
    """Yield the text of each problem and failed test in a value.

    `path` is the file that an enclosing object has named.
    """
    if depth > _MAX_DEPTH:
        return
    if isinstance(value, list):
        for item in value:
            yield from _problems_and_failed_tests(item, path, depth + 1)
    elif isinstance(value, dict):
        path = file_of(value) or path
        nested = (
            text
            for key, item in value.items()
            if isinstance(item, dict | list) and not key.startswith(_SKIPPED_KEYS)
            for text in _problems_and_failed_tests(item, key if is_path(key) else path, depth + 1)
        )
        if problem := _problem_text(value, path):
            yield problem
        else:
            # A suite fails when its tests do, so it is reported only if none of them is.
            yield from list(nested) or _test_result_text(value)


def _problem_text(fields: JsonObject, path: str) -> EventText | None:
    """Return the object as a `path:line:column: message` diagnostic, if it describes a problem."""
    if not (message := message_of(fields)) or _has_outcome(fields):
        return None
    place, level, rule = place_of(fields), level_of(fields), rule_of(fields)
    level = level or level_of({"level": text_in(fields, ("type", "kind"))})
    path = (place.path or path).removeprefix("file://")
    # A review comment and a search match have a place and a text too, but none of these fields.
    is_complaint = level or rule or "severity" in fields or "message" in fields
    if not path or place.line is None or not is_complaint or fields.get("suppressions"):
        return None
    first_line, _, rest = message.strip().partition("\n")
    if rule:
        first_line = f"{first_line.removeprefix(rule).lstrip(': ')} ({rule})"
    text = f"{path}:{place.line}:{place.column or 1}: {_severity_label(level, rule)}{first_line}"
    details = _indented(f"{rest}\n{text_in(fields, ['detail'])}")
    return EventText(text + details, anchor=message)


def _severity_label(level: str, rule: str) -> str:
    """Return the severity to print before a problem's message.

    A rule's complaint gets no `error:`, since it is not a compiler's error. It gets no `note:`
    either, since it may fail the run however mild it is.
    """
    if rule:
        return "" if level in ("", "error") else "warning: "
    return {"error": "error: ", "warning": "warning: ", "info": "note: "}.get(level, "")


def _has_outcome(fields: JsonObject) -> bool:
    outcome = text_in(fields, _OUTCOME_KEYS).lower()
    return outcome in ("passed", "failed", "skipped", "pending", "ok")


def _test_result_text(fields: JsonObject) -> list[EventText]:
    """Return the test's report, if the object describes a failed test."""
    error = object_in(fields, "err", "error", "exception", "errors")
    failed = text_in(fields, _OUTCOME_KEYS).lower() in ("failed", "fail", "failure")
    name = text_in(fields, _TEST_NAME_KEYS)
    if not name or not (failed or ("fulltitle" in fields and error)):
        return []
    # Deployments and jobs have a name and a status too.
    if fields.get("type") != "test" and fields.keys().isdisjoint(_TEST_ONLY_NAME_KEYS):
        return []
    if captured := text_in(fields, ["stdout"]):
        return [EventText(f"---- {name} stdout ----\n{captured}\nfailures:", anchor=name)]
    reports = (_joined_strings(fields.get(key)) for key in _TEST_REPORT_KEYS)
    report = next(filter(None, reports), "") or _exception_text(error) or _stack_of(fields)
    return [_failed_test_text(name, report)._replace(anchor=name)]


def _failed_test_text(name: str, report: str) -> EventText:
    """Return a test's report under a generic `[FAIL]` banner that belongs to no one runner."""
    return EventText(f"[FAIL] {' '.join(name.split())}{_indented(report)}")


def _log_record_text(event: JsonObject) -> list[EventText]:
    """Return a structured log record as text. An error or a warning keeps its detail fields."""
    fields = event | object_in(event, "fields")
    level, message = level_of(fields), text_in(fields, (*_RECORD_MESSAGE_KEYS, "summary"))
    error = object_in(fields, *_ERROR_KEYS)
    reason = text_in(error, ["message"]) or text_in(fields, ("error", "err", "cause", "detail"))
    if not level or not (message or reason):
        return []
    stack = _stack_of(error) or _stack_of(fields)
    if stack and reason and reason in stack.partition("\n")[0]:
        # The exception is the error, and the record's message only introduces it.
        return [EventText(message), EventText(stack, level)]
    text = message if reason in message else f"{message}: {reason}".removeprefix(": ")
    first_line, _, rest = text.strip().partition("\n")
    details = []
    if level != "info":
        for key in _DETAIL_KEYS:
            value = fields.get(key)
            if isinstance(value, str | int) and _is_useful_detail(str(value), text):
                details.append(f"{key}={value}")
    lines = [" ".join([first_line, *details]), rest, stack]
    return [EventText("\n".join(filter(None, lines)), level)]


def _is_useful_detail(value: str, message: str) -> bool:
    return len(value) <= _MAX_DETAIL_CHARS and "\n" not in value and value not in message


def _totals_text(event: JsonObject) -> list[EventText]:
    passed, failed = event.get("passed"), event.get("failed")
    if type(passed) is int and type(failed) is int and "event" in event:
        return [EventText(f"{failed} failed, {passed} passed")]
    return []


def _exception_text(error: JsonObject) -> str:
    message, stack = text_in(error, ["message"]), _stack_of(error)
    return stack if message.strip() in stack else f"{message}\n{stack}"


def _stack_of(fields: JsonObject) -> str:
    return next(filter(None, (_joined_strings(fields.get(key)) for key in _STACK_KEYS)), "")


def _joined_strings(value: Any) -> str:
    items = value if isinstance(value, list) else [value]
    return "\n".join(item for item in items if isinstance(item, str))


def _indented(text: str) -> str:
    return "".join(f"\n    {line}" for line in text.split("\n") if line.strip())
