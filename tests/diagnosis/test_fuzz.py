"""Whatever the bytes, the reader and the formats give a sound diagnosis or a clear refusal."""

import json
import os
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.diagnosis import NotALogError, diagnose

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "250"))
FIXTURES = [
    path.read_bytes().split(b"\n")
    for path in sorted((Path(__file__).parents[1] / "formats" / "fixtures").glob("*/*.log"))
]
STRUCTURE = [
    b"##[group]Run make", b"shell: bash", b"##[endgroup]", b"##[error]", b"Post job cleanup.",
    b"##[error]Process completed with exit code 1.", b"Cleaning up orphan processes", b"",
    b"travis_time:start:0a\r$ make", b'The command "make" exited with 2.', b"\r", b"\x1b[",
    b"2026-01-02T03:04:05.1234567Z", b"a\tb\t2026-01-02T03:04:05.1234567Z x", b"#3 0.1 ",
    b"\xe2\x80\xa8", b"\xc2\x85", b"\xd9\xa3", b"\xc2\xb2", b"9" * 5_000,
]  # fmt: skip


@st.composite
def damaged_output(draw):
    lines = draw(st.sampled_from(FIXTURES))
    start = draw(st.integers(0, len(lines) - 1))
    lines = lines[start : draw(st.integers(start + 1, len(lines)))]
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(lines) - 1))
        cut = draw(st.integers(0, len(lines[at])))
        other = draw(st.sampled_from(STRUCTURE) | st.binary(max_size=4))
        line = lines[at]
        lines[at] = draw(
            st.sampled_from([line[:cut], line[cut:], other, line[:cut] + other + line[cut:]])
        )
    return lines


@settings(max_examples=EXAMPLES)
@given(
    parts=st.lists(
        damaged_output() | st.lists(st.sampled_from(STRUCTURE) | st.binary()), max_size=4
    ),
    line_end=st.sampled_from([b"\n", b"\n", b"\r\n", b" "]),
    conclusion=st.sampled_from(["failure", "success", None]),
)
def test_any_log_is_diagnosed_or_refused(parts, line_end, conclusion):
    try:
        diagnosis = diagnose(
            line_end.join(line for part in parts for line in part), conclusion=conclusion
        )
    except NotALogError as error:
        assert "log" in str(error)
        return
    assert not [note for note in diagnosis.notes if "parser" in note]
    assert json.loads(json.dumps(diagnosis.to_json())) == diagnosis.to_json()
    assert len({finding.fingerprint for finding in diagnosis.findings}) == len(diagnosis.findings)
    for finding in diagnosis.findings:
        assert finding.headline and "\n" not in finding.headline and "\x1b" not in finding.headline
        assert len(finding.excerpt) <= 30
        assert finding.log_line in [row.log_line for row in finding.excerpt]
        assert finding.fatal <= (diagnosis.verdict == "failed")


def test_a_blank_line_where_a_message_should_be():
    log = b"Error in load(1) :\n\n  object 'tax' not found\nExecution halted\n"
    assert diagnose(log, conclusion="failure").findings[0].headline == "object 'tax' not found"
