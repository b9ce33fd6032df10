"""The text that a JSON value stands for: output, problems, failed tests or a logger's record."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bot.diagnosis.parse.events.fields import (
    Object,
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
_CLOCKS = frozenset(("time", "ts", "timestamp", "asctime", "datetime", "t"))
_RECORD_MESSAGES = ("msg", "message", "event", "m", "mt")
_ERRORS = ("error", "err", "exception", "cause")
_STACKS = ("stack", "stacktrace", "exception", "excinfo", "traceback", "backtrace", "x")
_DETAILS = (
    *("reason", "detail", "status", "statuscode", "code", "exitcode", "method", "url", "path"),
    *("addr", "address", "port", "table", "field", "variable", "setting", "missing"),
)
"""Only these fields of a record are kept. Any other may be a secret that its name gives away."""
_TEST_NAMES = ("fullname", "fulltitle", "fulldescription", "nodeid", "testname", "name", "test")
_OUTCOMES = ("status", "outcome", "result", "event", "state")
_TEST_REPORTS = ("failuremessages", "longrepr", "failure", "message")
_SET_ASIDE = ("suppressed", "ignored", "children", "related", "fix", "suggestions", "notes")
"""Keys below which a report lists what is no problem, or is part of another."""


class Said(NamedTuple):
    text: str
    """One line or several."""
    level: str = ""
    anchor: str = ""
    """The field's value by which its line is found, where the JSON has many lines."""


class Wording:
    """Reads the values of one stream, in order, since an event may refer to an earlier one."""

    def __init__(self) -> None:
        self._tests: dict[object, str] = {}
        self._speaking: dict[str, str] = {}
        self._printed: set[tuple[str, str]] = set()
        self._parents: set[tuple[str, str]] = set()

    def of_event(self, event: Any) -> list[Said]:
        """Nothing, if the value is of no known kind."""
        if not isinstance(event, dict):
            return self.of_report(event)
        if output := self._output(event):
            return output
        if failure := self._test_event(event):
            return failure
        inner = object_in(event, "diagnostic")
        if level_of(event) and not inner and not _CLOCKS.isdisjoint(event):
            return _record(event)
        return self.of_report(event) or _record(inner or event) or _totals(event)

    def of_report(self, report: Any) -> list[Said]:
        """The problems and the failed tests, wherever in the value they are."""
        return list(dict.fromkeys(_findings(report, "", 0)))

    def _output(self, event: Object) -> list[Said]:
        """Text that the event only carries."""
        if rendered := text_in(object_in(event, "message") or event, ["rendered"]):
            return [Said(rendered)]
        output = event.get("output")
        if not isinstance(output, str) or "action" not in event:
            return []
        stream, test = stream_of(event), text_in(event, ["test"])
        previous, self._speaking[stream] = self._speaking.get(stream, test), test
        marker = output.lstrip()[:8]
        if marker == "--- FAIL":
            self._parents.add((stream, test.rpartition("/")[0]))
            # Events give a test's result after its subtests', where it would be one more failure.
            if (stream, test) in self._parents and (stream, test) not in self._printed:
                return [Said("")]
        elif test and not marker.startswith(("=== ", "--- ")):
            self._printed.add((stream, test))
            # Tests that run in parallel take turns, and only the event says whose turn it is.
            if test != previous:
                output = f"=== NAME  {test}\n{output}"
        return [Said(output.removesuffix("\n"))]

    def _test_event(self, event: Object) -> list[Said]:
        """Some runners name a test when it starts, and afterwards give only its number."""
        started = object_in(event, "test")
        if isinstance(started.get("id"), int):
            self._tests[started["id"]] = text_in(started, ["name"])
        if not isinstance(number := event.get("testid"), int) or number not in self._tests:
            return []
        if error := text_in(event, ["error"]):
            return [_failed_test(self._tests[number], f"{error}\n{_stack(event)}")]
        printed = text_in(event, ["message"])
        return [Said(printed)] if printed else []


def stream_of(event: Any) -> str:
    """The package whose output an event is part of, where several run at once."""
    return text_in(event, ["package"]) if isinstance(event, dict) and "action" in event else ""


def _findings(value: Any, path: str, depth: int) -> Iterator[Said]:
    """`path` is the file that an enclosing object has named."""
    if depth > _MAX_DEPTH:
        return
    if isinstance(value, list):
        for item in value:
            yield from _findings(item, path, depth + 1)
    elif isinstance(value, dict):
        path = file_of(value) or path
        inner = (
            said
            for key, item in value.items()
            if isinstance(item, dict | list) and not key.startswith(_SET_ASIDE)
            for said in _findings(item, key if is_path(key) else path, depth + 1)
        )
        if problem := _problem(value, path):
            yield problem
        else:
            # A suite fails with its tests, and speaks only if none of them does.
            yield from list(inner) or _test(value)


def _problem(fields: Object, path: str) -> Said | None:
    if not (message := message_of(fields)) or _has_outcome(fields):
        return None
    place, level, rule = place_of(fields), level_of(fields), rule_of(fields)
    level = level or level_of({"level": text_in(fields, ("type", "kind"))})
    path = (place.path or path).removeprefix("file://")
    # A review's comment and a search's match have a place and words too.
    judges = level or rule or "severity" in fields or "message" in fields
    if not path or place.line is None or not judges or fields.get("suppressions"):
        return None
    first, _, rest = message.strip().partition("\n")
    if rule:
        first = f"{first.removeprefix(rule).lstrip(': ')} ({rule})"
    text = f"{path}:{place.line}:{place.column or 1}: {_label(level, rule)}{first}"
    details = _indented(f"{rest}\n{text_in(fields, ['detail'])}")
    return Said(text + details, anchor=message)


def _label(level: str, rule: str) -> str:
    """A rule's complaint is no compiler's error, and may fail the run however mild it is."""
    if rule:
        return "" if level in ("", "error") else "warning: "
    return {"error": "error: ", "warning": "warning: ", "info": "note: "}.get(level, "")


def _has_outcome(fields: Object) -> bool:
    return text_in(fields, _OUTCOMES).lower() in ("passed", "failed", "skipped", "pending", "ok")


def _test(fields: Object) -> list[Said]:
    error = object_in(fields, "err", "error", "exception", "errors")
    failed = text_in(fields, _OUTCOMES).lower() in ("failed", "fail", "failure")
    name = text_in(fields, _TEST_NAMES)
    if not name or not (failed or ("fulltitle" in fields and error)):
        return []
    # Deployments and jobs have a name and a status too.
    if fields.get("type") != "test" and fields.keys().isdisjoint(_TEST_NAMES[:5]):
        return []
    if captured := text_in(fields, ["stdout"]):
        return [Said(f"---- {name} stdout ----\n{captured}\nfailures:", anchor=name)]
    reports = (_joined(fields.get(key)) for key in _TEST_REPORTS)
    report = next(filter(None, reports), "") or _thrown(error) or _stack(fields)
    return [_failed_test(name, report)._replace(anchor=name)]


def _failed_test(name: str, report: str) -> Said:
    """Under a banner that belongs to no one runner."""
    return Said(f"[FAIL] {' '.join(name.split())}{_indented(report)}")


def _record(event: Object) -> list[Said]:
    """A structured logger's record. That of a problem keeps the fields that tell why."""
    fields = event | object_in(event, "fields")
    level, message = level_of(fields), text_in(fields, (*_RECORD_MESSAGES, "summary"))
    error = object_in(fields, *_ERRORS)
    reason = text_in(error, ["message"]) or text_in(fields, ("error", "err", "cause", "detail"))
    if not level or not (message or reason):
        return []
    stack = _stack(error) or _stack(fields)
    if stack and reason and reason in stack.partition("\n")[0]:
        # The exception speaks for itself, and the record's words only lead to it.
        return [Said(message), Said(stack, level)]
    said = message if reason in message else f"{message}: {reason}".removeprefix(": ")
    first, _, rest = said.strip().partition("\n")
    details = [
        f"{key}={value}"
        for key in (_DETAILS if level != "info" else ())
        if isinstance(value := fields.get(key), str | int) and _is_detail(str(value), said)
    ]
    lines = [" ".join([first, *details]), rest, stack]
    return [Said("\n".join(filter(None, lines)), level)]


def _is_detail(value: str, said: str) -> bool:
    return len(value) <= _MAX_DETAIL_CHARS and "\n" not in value and value not in said


def _totals(event: Object) -> list[Said]:
    passed, failed = event.get("passed"), event.get("failed")
    if type(passed) is int and type(failed) is int and "event" in event:
        return [Said(f"{failed} failed, {passed} passed")]
    return []


def _thrown(error: Object) -> str:
    message, stack = text_in(error, ["message"]), _stack(error)
    return stack if message.strip() in stack else f"{message}\n{stack}"


def _stack(fields: Object) -> str:
    return next(filter(None, (_joined(fields.get(key)) for key in _STACKS)), "")


def _joined(value: Any) -> str:
    items = value if isinstance(value, list) else [value]
    return "\n".join(item for item in items if isinstance(item, str))


def _indented(text: str) -> str:
    return "".join(f"\n    {line}" for line in text.split("\n") if line.strip())
