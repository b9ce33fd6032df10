"""Outputs of failed steps in invented projects, model-written without a sight of whyred's code.

Each table has the step's `script`, its `output`, and in `says` pieces of the lines that would make
a right headline. Those marked `missed` still come out wrong, and serve only to fit the weights.
"""

import tomllib
from pathlib import Path

from tests.formats.fixture_logs import as_job_log

WRITTEN = {
    f"{file.stem}/{name}": case
    for file in sorted(Path(__file__).with_name("written").glob("*.toml"))
    for name, case in tomllib.loads(file.read_text(encoding="utf-8")).items()
}
_STOPPED = ("The operation was canceled", "has timed out after")


def log_of(case):
    log = as_job_log(case["output"].encode(), case["script"].strip().split("\n"))
    if not any(words in case["output"] for words in _STOPPED):
        return log
    # A step that is stopped has no exit code.
    return b"".join(line for line in log.splitlines(True) if b"Process completed" not in line)


def is_right(case, finding):
    line = log_of(case).split(b"\n")[finding.log_line - 1].decode()
    return any(words in finding.message or words in line for words in case["says"])
