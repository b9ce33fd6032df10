"""JSON events and reports are read as the text that they stand for.

In `events/`, a log whose name does not begin with `written` is a real tool's output.
"""

import json
from pathlib import Path

import pytest

from bot.diagnosis import diagnose
from tests.formats.fixture_logs import as_job_log, gathered_step

EVENTS = Path(__file__).with_name("events")
FIRST_CAUSES = {
    "cargo": ("error[E0308]: mismatched types", "src/lib.rs:1", 2),
    "cargo-long": ("error[E0277]: the trait bound", "src/lib.rs:2", 1),
    "gcc": ("error: ‘x’ undeclared", "a.c:1", 1),
    "libtest": ("assertion `left == right` failed", "src/lib.rs:5", 1),
    "mypy": ('Name "missing" is not defined', "shop/cart.py:4", 2),
    "ruff-gitlab": ("Import block is un-sorted", "shop/cart.py:1", 3),
    "ruff-lines": ("Import block is un-sorted", "shop/cart.py:1", 3),
    "ruff-sarif": ("Import block is un-sorted", "shop/cart.py:1", 3),
    "structlog": ("KeyError: 'region'", "seed.py:2", 1),
    "tf-plan": ("error: Reference to undeclared", "main.tf:2", 1),
    "tf-validate": ("error: Reference to undeclared", "main.tf:2", 1),
    "written-compose": ("upstream refused the order status=503", "", 1),
    "written-dart": ("Expected: <4>", "test/cart_test.dart:6", 1),
    "written-eslint": ("'fare' is not defined.", "src/cart.js:8", 2),
    "written-go-build": ("undefined: rate", "cart/cart.go:9", 1),
    "written-go-parallel": ("Total() = 3, want 4", "a_test.go:9", 1),
    "written-golangci": ("Error return value", "cart/cart.go:14", 1),
    "written-jest": ("Error: expect(received)", "test/cart.test.js:3", 1),
    "written-mocha": ("AssertionError", "test/cart.js:5", 1),
    "written-phpstan": ("Undefined variable", "src/Cart.php:12", 1),
    "written-pino": ("Error: no till is free", "src/till.js:4", 1),
    "written-pylint": ("Undefined variable", "shop/cart.py:4", 1),
    "written-pyright": ('"rate" is not defined', "shop/cart.py:4", 1),
    "written-rspec": ("expected: 4", "spec/cart_spec.rb:5", 1),
    "written-rubocop": ("Prefer single-quoted", "lib/cart.rb:3", 1),
    "written-semgrep": ("Detected the use of eval", "shop/cart.py:4", 1),
    "written-shellcheck": ("warning: Double quote", "tools/pack.sh:4", 1),
    "written-slog": ("cannot read the price list: unexpected EOF", "", 1),
    "written-zap": ('migration failed: relation "carts"', "", 1),
}
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
PASSWORD = "tr0ub4dor-x9"


def diagnosed(*lines):
    output = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    return diagnose(as_job_log(output.encode()), conclusion="failure")


@pytest.mark.parametrize("log", sorted(EVENTS.glob("*.log")), ids=lambda log: log.stem)
def test_the_cause_is_read_from_the_events(log):
    opening, place, count = FIRST_CAUSES[log.stem]
    findings = diagnose(as_job_log(log.read_bytes()), conclusion="failure").findings
    causes = [finding for finding in findings if finding.confidence != "low"]
    assert causes[0].headline.startswith(opening)
    assert (str(causes[0].location or ""), len(causes)) == (place, count)


def test_a_problem_keeps_the_line_of_the_log_that_has_its_message():
    problems = [{"file": "a.py", "line": n, "message": f"bad {x}"} for n, x in enumerate("ab", 1)]
    log = as_job_log(json.dumps(problems, indent=2).encode())
    findings = diagnose(log, conclusion="failure").findings
    quoted = [log.split(b"\n")[finding.log_line - 1] for finding in findings]
    assert [line.rpartition(b": ")[2] for line in quoted] == [b'"bad a"', b'"bad b"']


@pytest.mark.parametrize(
    ("event", "secret"),
    [
        ({"level": "error", "msg": f"cannot push with {TOKEN}"}, TOKEN),
        ({"level": "error", "msg": f"no {TOKEN[:9]}\x1b[0m{TOKEN[9:]}"}, TOKEN[9:]),
        ({"level": "error", "msg": f"{PASSWORD} was refused", "db_pass": PASSWORD}, PASSWORD),
        ({"level": "error", "msg": f"{PASSWORD} is bad", "db": {"password": PASSWORD}}, PASSWORD),
        ({"level": "error", "msg": f"bad settings\npassword: |\n  {PASSWORD}"}, PASSWORD),
        ({"level": "error", "msg": "refused", "url": f"https://a:{PASSWORD}@b.example"}, PASSWORD),
        ({"file": "a.py", "line": 1, "message": f'bad password="{PASSWORD}"'}, PASSWORD),
        ({"level": "error", "msg": "x" * 1_990 + f" {TOKEN} " + "y" * 3_000}, TOKEN[:9]),
    ],
)
def test_a_secret_is_redacted_after_its_event_is_read(event, secret):
    diagnosis = diagnosed(event)
    assert not diagnosis.findings[0].headline.startswith("{")
    assert secret not in repr(diagnosis)


def test_a_secret_that_escapes_had_hidden_is_redacted():
    escaped = "".join(f"\\u{ord(char):04X}" for char in TOKEN)
    diagnosis = diagnosed(f'{{"level":"error","msg":"cannot push with {escaped}"}}')
    assert diagnosis.findings[0].headline == "cannot push with ***"


@pytest.mark.parametrize(
    "line",
    [
        '{"message":"Bad credentials","status":"401"}',
        '{"level":"error","msg":"cut off',
        '[{"path":"a.py","line":3,"body":"Could this be shorter?"}]',
        '{"name":"deploy","status":"failed"}',
        '{"a":' * 600 + "1" + "}" * 600,
        '{"file":["a.py"],"line":{"x":1},"message":7,"level":[],"test":{"id":[]},"testID":{}}',
    ],
)
def test_json_of_no_known_kind_stays_as_it_is(line):
    assert gathered_step(as_job_log(line.encode())).lines[0].text == line


def test_an_unknown_event_that_tells_of_an_error_is_not_dropped():
    known = {"type": "log", "level": "info", "msg": "starting"}
    assert "ENOSPC" in diagnosed(known, {"type": "error", "why": "ENOSPC"}).findings[0].headline


def test_a_value_that_a_test_expected_is_no_event():
    record = '{"level":"error","msg":"no items"}'
    assert gathered_step(as_job_log(f"Expected:\n{record}".encode())).lines[1].text == record


def test_half_a_surrogate_pair_does_not_break_the_diagnosis():
    diagnosis = diagnosed('{"level":"error","msg":"cannot print \\ud83d here"}')
    assert diagnosis.findings[0].headline == "cannot print ? here"


def test_the_excerpt_has_every_line_of_an_event():
    log = as_job_log((EVENTS / "written-jest.log").read_bytes())
    finding = diagnose(log, conclusion="failure").findings[0]
    assert {"Expected: 4", "Received: 3"} <= {row.text.strip() for row in finding.excerpt}
    assert "Received: 3" in finding.message
