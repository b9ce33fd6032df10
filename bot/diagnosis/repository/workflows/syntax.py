"""Find the YAML error behind a run that failed before any job started. The API gives no reason."""

from dataclasses import replace
from itertools import islice

import yaml

from bot.diagnosis.model import Diagnosis, Location
from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.workflows.document import LOADER, MAX_NODES


def with_syntax_error(diagnosis: Diagnosis, snapshot: Snapshot, path: str) -> Diagnosis:
    """Move the findings to the workflow's first YAML error, if it has one. Raises NotLoaded."""
    if (line := _first_bad_line(snapshot.text(path) or "")) is None:
        return diagnosis
    location = Location(path, line)
    hint = "The workflow is not valid YAML. Look at the indentation and quotes here and just above."
    findings = (
        replace(finding, location=location, workflow=location, hint=hint)
        for finding in diagnosis.findings
    )
    return replace(diagnosis, findings=tuple(findings))


def _first_bad_line(text: str) -> int | None:
    try:
        for _ in islice(yaml.parse(text, LOADER), MAX_NODES):
            pass
    except yaml.MarkedYAMLError as error:
        # A quote or a key that is left open is noticed only further down.
        is_left_open = isinstance(error, yaml.scanner.ScannerError)
        mark = (error.context_mark if is_left_open else None) or error.problem_mark
        return min(mark.line + 1, text.rstrip("\n").count("\n") + 1) if mark else None
    except (yaml.YAMLError, ValueError):
        pass
    return None
