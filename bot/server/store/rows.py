"""Runs and jobs as rows, and back."""

import time
from dataclasses import fields, replace
from typing import Any, TypeAlias

import sqlalchemy as sa

from bot.diagnosis import Diagnosis
from bot.diagnosis.describe.remedy import with_allowed_commands
from bot.triage.records import JobRecord, Link, RunRecord

Row: TypeAlias = "sa.Row[*tuple[Any, ...]]"

_RUN = [field.name for field in fields(RunRecord) if field.name not in ("jobs", "links")]
_JOB = [field.name for field in fields(JobRecord)]
_LINK = [field.name for field in fields(Link)]


def run_row(run: RunRecord) -> dict[str, Any]:
    return _values(run, _RUN) | {"stored_at": time.time()}


def job_row(run: RunRecord, job: JobRecord) -> dict[str, Any]:
    return _values(job, _JOB) | {"run_id": run.id, "attempt": run.attempt}


def run_of(row: Row, jobs: list[JobRecord], links: list[Link]) -> RunRecord:
    return RunRecord(**_fields(row, _RUN), jobs=tuple(jobs), links=tuple(links))


def job_of(row: Row) -> JobRecord:
    return JobRecord(**_fields(row, _JOB))


def link_of(row: Row) -> Link:
    return Link(**{name: getattr(row, name) for name in _LINK})


def _values(record: RunRecord | JobRecord, names: list[str]) -> dict[str, Any]:
    values = {name: getattr(record, name) for name in names}
    return values | {"diagnosis": record.diagnosis and record.diagnosis.to_json()}


def _fields(row: Row, names: list[str]) -> dict[str, Any]:
    values = {name: getattr(row, name) for name in names}
    return values | {"diagnosis": row.diagnosis and _diagnosis(row.diagnosis)}


def _diagnosis(stored: dict[str, Any]) -> Diagnosis:
    """Read a diagnosis. Its commands are judged again, since an older release allowed more."""
    diagnosis = Diagnosis.from_json(stored)
    return replace(diagnosis, findings=tuple(map(with_allowed_commands, diagnosis.findings)))
