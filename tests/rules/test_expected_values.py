"""What a test expected did not happen, so it earns no hint."""

import pytest

from bot.diagnosis.parse.words import without_expected


@pytest.mark.parametrize(
    "line",
    [
        'Expected substring: "No space left on device"',
        "E    Regex: 'No space left on device'",
        "AssertionFailedError: expected: <No space left on device> but was: <ok>",
        'a_test.go:33: got <nil>, want "No space left on device"',
    ],
)
def test_an_expected_value_is_left_out(line):
    assert "No space" not in without_expected(line)


@pytest.mark.parametrize(
    "line",
    [
        'Received: "No space left on device"',
        "AssertionFailedError: expected: <ok> but was: <No space left on device>",
        "Expected no error, but got: No space left on device",
    ],
)
def test_what_happened_stays(line):
    assert "No space" in without_expected(line)
