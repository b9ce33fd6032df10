"""A repository's runs, with their jobs and diagnoses."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import sqlalchemy as sa

from bot.diagnosis import FINGERPRINT_VERSION, Diagnosis
from bot.store.records import PULL_TARGET, Flake, JobRecord, RunRecord
from bot.store.scope import Scope, transaction
from bot.store.tables import fingerprints, jobs, links, pulls, runs

_RUN_COLUMNS = [field.name for field in fields(RunRecord) if field.name != "jobs"]
_JOB_COLUMNS = [field.name for field in fields(JobRecord)]
_NEWEST_FIRST = (runs.c.created_at.desc(), runs.c.id.desc(), runs.c.attempt.desc())


class Runs(Scope):
    @transaction
    def save(
        self, connection: sa.Connection, run: RunRecord, comparable: Mapping[int, Collection[str]]
    ) -> None:
        """Store an attempt in place of what was known of it, unless it has been forgotten.

        `comparable` gives, by job id, the fingerprints that `flakes` may find.
        """
        if not self._put(connection, runs, _run_row(run), where=runs.c.outcome != "forgotten"):
            return
        connection.execute(jobs.delete().where(self._own(jobs, run_id=run.id, attempt=run.attempt)))
        key = self._row(run_id=run.id, attempt=run.attempt)
        job_rows = [key | _values(job, _JOB_COLUMNS) for job in run.jobs]
        index_rows = [
            key | {"job_id": job_id, "fingerprint": fingerprint}
            for job_id, found in comparable.items()
            for fingerprint in found
        ]
        for table, rows in ((jobs, job_rows), (fingerprints, index_rows)):
            if rows:
                connection.execute(table.insert(), rows)

    @transaction
    def attempts(self, connection: sa.Connection, run_id: int) -> list[RunRecord]:
        """Oldest first, as are all lists of runs."""
        return self._load(connection, runs.c.id == run_id)

    @transaction
    def at(self, connection: sa.Connection, sha: str, pull: int | None = None) -> list[RunRecord]:
        """The attempts on a commit, and those that tested it for `pull` on another commit.

        Without `pull` the merge queue's are left out: they have a commit of their own.
        """
        linked = sa.select(links.c.run_id).where(self._own(links, head_sha=sha))
        if pull is not None:
            linked = linked.where(links.c.pull == pull)
        elsewhere = runs.c.id.in_(linked) & (runs.c.sha != sha)
        if pull is None:
            elsewhere &= runs.c.event == PULL_TARGET
        return self._load(connection, runs.c.sha == sha) + self._load(connection, elsewhere)

    @transaction
    def latest_on(
        self, connection: sa.Connection, branch: str, workflow_id: int
    ) -> RunRecord | None:
        """The workflow's latest run that speaks for a branch of this repository."""
        latest = connection.execute(
            sa.select(runs.c.id, runs.c.attempt)
            .where(self._own(runs, branch=branch, workflow_id=workflow_id, trusted=True))
            .where(runs.c.outcome != "silent")
            .order_by(*_NEWEST_FIRST)
            .limit(1)
        ).first()
        if latest is None:
            return None
        found = self._load(connection, self._own(runs, id=latest.id, attempt=latest.attempt))
        return found[0] if found else None

    @transaction
    def any_failed_at(self, connection: sa.Connection, sha: str) -> bool:
        failed = sa.exists().where(self._own(runs, sha=sha, outcome="failed"))
        return bool(connection.scalar(sa.select(failed)))

    @transaction
    def branch_was_red(self, connection: sa.Connection, run: RunRecord) -> bool:
        """Whether a pull request from the run's branch may have a comment, or be due one."""
        branch = {"branch": run.branch, "head_repository_id": run.head_repository_id}
        failed = sa.exists().where(self._own(runs, outcome="failed", **branch))
        commented = sa.exists().where(self._own(pulls, **branch))
        return bool(connection.scalar(sa.select(failed | commented)))

    @transaction
    def flakes(
        self, connection: sa.Connection, among: Collection[str], since: float
    ) -> list[Flake]:
        """The times that one of these causes failed a job which then passed, oldest first.

        Two runs for a pull request test different merges, so there only a re-run counts.
        """
        red, green = runs.alias("red"), runs.alias("green")
        failed, passed = jobs.alias("failed"), jobs.alias("passed")
        index = fingerprints.c
        same_tree = (green.c.id == red.c.id) | (green.c.trusted & red.c.trusted)
        query = (
            sa.select(index.fingerprint, red.c.sha, passed.c.url, passed.c.started_at)
            .where(
                self._own(fingerprints),
                index.fingerprint.in_(among),
                self._own(failed, run_id=index.run_id, attempt=index.attempt, id=index.job_id),
                self._own(red, id=index.run_id, attempt=index.attempt),
                red.c.fingerprint_version == FINGERPRINT_VERSION,
                red.c.started_at >= since,
                self._own(green, sha=red.c.sha, workflow_id=red.c.workflow_id, event=red.c.event),
                green.c.branch == red.c.branch,
                same_tree,
                sa.tuple_(green.c.id, green.c.attempt) > sa.tuple_(red.c.id, red.c.attempt),
                self._own(passed, run_id=green.c.id, attempt=green.c.attempt, name=failed.c.name),
                passed.c.outcome == "passed",
                # A job that a partial re-run only carried over started no later.
                passed.c.started_at > failed.c.started_at,
            )
            .distinct()
            .order_by(passed.c.started_at, passed.c.url)
        )
        return [
            Flake(fingerprint=row.fingerprint, sha=row.sha, url=row.url)
            for row in connection.execute(query)
        ]

    @transaction
    def forget(self, connection: sa.Connection, pull: int, live: Sequence[RunRecord]) -> list[str]:
        """Delete the findings of a pull request's runs, and return the commits that show them.

        Each attempt stays behind, marked, so that no late event has it analysed again. `live`
        names attempts that may not be stored yet.
        """
        for run in live:
            self._put(connection, runs, _run_row(replace(run, outcome="forgotten")), update=())
        linked = sa.select(links.c.run_id).where(self._own(links, pull=pull))
        chosen = self._own(runs) & (runs.c.id.in_(linked) | runs.c.id.in_([r.id for r in live]))
        connection.execute(
            runs.update()
            .where(chosen, runs.c.outcome.in_(["failed", "silent"]))
            .values(outcome="forgotten", diagnosis=None, stored_at=time.time())
        )
        run_ids = sa.select(runs.c.id).where(chosen)
        connection.execute(jobs.delete().where(self._own(jobs), jobs.c.run_id.in_(run_ids)))
        ran_on = sa.select(runs.c.sha).where(chosen, runs.c.event != PULL_TARGET)
        heads = sa.select(links.c.head_sha).where(self._own(links, pull=pull))
        return sorted(connection.scalars(sa.union(ran_on, heads)))

    @transaction
    def allow_again(self, connection: sa.Connection, run_ids: Collection[int]) -> None:
        """Let forgotten runs be analysed anew."""
        forgotten = self._own(runs, outcome="forgotten")
        connection.execute(runs.delete().where(forgotten, runs.c.id.in_(run_ids)))

    def _load(self, connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[RunRecord]:
        chosen = self._own(runs) & which
        run_rows = connection.execute(
            sa.select(runs).where(chosen).order_by(runs.c.id, runs.c.attempt)
        ).all()
        jobs_of = defaultdict(list)
        for row in connection.execute(sa.select(jobs).join(runs).where(chosen).order_by(jobs.c.id)):
            jobs_of[row.run_id, row.attempt].append(JobRecord(**_fields(row, _JOB_COLUMNS)))
        return [
            RunRecord(**_fields(row, _RUN_COLUMNS), jobs=tuple(jobs_of[row.id, row.attempt]))
            for row in run_rows
        ]


def _run_row(run: RunRecord) -> dict[str, Any]:
    return _values(run, _RUN_COLUMNS) | {"stored_at": time.time()}


def _values(record: RunRecord | JobRecord, names: list[str]) -> dict[str, Any]:
    values = {name: getattr(record, name) for name in names}
    return values | {"diagnosis": record.diagnosis and record.diagnosis.to_json()}


def _fields(row: sa.Row[Any], names: list[str]) -> dict[str, Any]:
    values = {name: getattr(row, name) for name in names}
    return values | {"diagnosis": row.diagnosis and Diagnosis.from_json(row.diagnosis)}
