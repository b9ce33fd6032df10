"""A repository's runs, with their jobs and diagnoses. `Store` says what each method does.

The statements are built once: building one costs several times as much as running it.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from bot.server.store.rows import job_of, job_row, link_of, run_of, run_row
from bot.server.store.scope import RepositoryQueries, parameter, rows_of_repository, transaction
from bot.server.store.tables import fingerprints, jobs, links, pulls, runs, turns
from bot.triage.flakes import JobResult, code_under_test
from bot.triage.records import JobRecord, Link, RunRecord
from bot.triage.store import ReportsAffected
from bot.triage.tasks import PublishCheck

CLOCK_SECONDS = 60
"""By how much GitHub's clock may differ from ours."""

_NEWEST_FIRST = (runs.c.created_at.desc(), runs.c.id.desc(), runs.c.attempt.desc())
_NOT_FORGOTTEN, _PENDING = runs.c.outcome != "forgotten", runs.c.outcome == "pending"
_OF_THE_RUN = (links.c.repository_id == runs.c.repository_id) & (links.c.run_id == runs.c.id)

_RUN_IDS: sa.BindParameter[list[int]] = sa.bindparam("run_ids", expanding=True)
_JOBS = (
    sa.select(jobs).where(rows_of_repository(jobs), jobs.c.run_id.in_(_RUN_IDS)).order_by(jobs.c.id)
)
_LINKS = (
    sa.select(links)
    .where(rows_of_repository(links), links.c.run_id.in_(_RUN_IDS))
    .order_by(links.c.pull)
)
_ATTEMPTS = sa.select(runs).where(rows_of_repository(runs, "id")).order_by(runs.c.attempt)
_OUTCOME = (
    sa.select(runs.c.outcome).where(rows_of_repository(runs, "id", "attempt")).with_for_update()
)
_JOB = sa.select(jobs).where(rows_of_repository(jobs, "run_id", "attempt", "id"))
_DROP_JOB = jobs.delete().where(rows_of_repository(jobs, "run_id", "attempt", "id"))
_DROP_JOBS = jobs.delete().where(rows_of_repository(jobs, "run_id", "attempt"))
_DROP_UNREAD = _DROP_JOBS.where(jobs.c.read_at == 0)
_JOB_IDS = sa.select(jobs.c.id).where(rows_of_repository(jobs, "run_id", "attempt"))
_ADD_JOBS, _ADD_FINGERPRINTS = jobs.insert(), fingerprints.insert()
_HISTORY = (
    sa.select(runs)
    .where(
        rows_of_repository(runs, "branch", "workflow_id"),
        runs.c.trusted,
        runs.c.outcome != "silent",
        ~_PENDING,
    )
    .order_by(*_NEWEST_FIRST)
    .limit(parameter("limit"))
)
_FAILURES_AGAINST = (
    sa.select(runs)
    .where(rows_of_repository(runs, "workflow_id"), (runs.c.outcome == "failed") | _PENDING)
    .where(sa.exists().where(_OF_THE_RUN, links.c.base_ref == parameter("branch")))
    .order_by(*_NEWEST_FIRST)
    .limit(parameter("limit"))
)


def _runs_at_commit() -> sa.Executable:
    """Select the runs on a commit, and those on other commits that a link ties to it."""
    tested = sa.select(links.c.run_id).where(
        rows_of_repository(links), links.c.head_sha == parameter("sha")
    )
    elsewhere = (rows_of_repository(runs), runs.c.id.in_(tested), runs.c.sha != parameter("sha"))
    return sa.union_all(
        sa.select(runs).where(rows_of_repository(runs, "sha")), sa.select(runs).where(*elsewhere)
    )


def _reports_affected() -> sa.Executable:
    """Select whether a run's branch or commit has had a comment, and its commit a check run."""
    source = ("branch", "head_repository_id")
    linked = [
        sa.exists().where(rows_of_repository(runs, *same), _OF_THE_RUN)
        for same in (source, ("sha",))
    ]
    failed = sa.exists().where(
        rows_of_repository(runs, "sha", "workflow_id"), runs.c.outcome == "failed"
    )
    # A check run that was written while a run went on has said so, or shown its early failures.
    written = sa.exists().where(
        rows_of_repository(turns, "subject"), turns.c.published_at >= parameter("since")
    )
    return sa.select(
        sa.or_(*linked, sa.exists().where(rows_of_repository(pulls, *source))), failed | written
    )


def _failures() -> "sa.Select[*tuple[Any, ...]]":
    """Select the jobs that failed with given fingerprints, once for each fingerprint.

    The joins are outer ones, here and below, which SQLite may not reorder. It takes a repository's
    rows to be few, and would read all of its jobs. A plain comparison in WHERE would let it turn
    them into inner joins, hence `coalesce`.
    """
    index = fingerprints.c
    job = rows_of_repository(jobs, run_id=index.run_id, attempt=index.attempt, id=index.job_id)
    run = rows_of_repository(runs, id=index.run_id, attempt=index.attempt)
    return (
        sa.select(index.fingerprint, *_result_columns(runs, jobs))
        .select_from(fingerprints.outerjoin(jobs, job).outerjoin(runs, run))
        .where(rows_of_repository(fingerprints))
        .where(index.fingerprint.in_(sa.bindparam("among", expanding=True)))
        .where(sa.func.coalesce(runs.c.started_at, 0) >= parameter("since"))
    )


def _passes_beside_failures() -> sa.Executable:
    """Select the jobs that passed under the name of one of `_failures`, on its commit."""
    failed = _failures().with_only_columns(runs.c.sha, jobs.c.name).distinct().subquery()
    run, job = runs.alias("later_run"), jobs.alias("later_job")
    same_name = rows_of_repository(job, run_id=run.c.id, attempt=run.c.attempt, name=failed.c.name)
    return (
        sa.select(*_result_columns(run, job))
        .select_from(failed)
        .outerjoin(run, rows_of_repository(run, sha=failed.c.sha))
        .outerjoin(job, same_name)
        .where(sa.func.coalesce(job.c.outcome, "") == "passed")
    )


def _result_columns(run: sa.FromClause, job: sa.FromClause) -> list[sa.ColumnElement[Any]]:
    of_run = (run.c.id, run.c.workflow_id, run.c.event, run.c.branch, run.c.sha, run.c.trusted)
    return [*of_run, job.c.name, job.c.started_at, job.c.url]


def _job_result(values: Sequence[Any], *, passed: bool) -> JobResult:
    """Read the values of `_result_columns`."""
    run_id, workflow_id, event, branch, sha, trusted, name, started_at, url = values
    code = code_under_test(run_id, workflow_id, event, branch, sha, trusted=trusted)
    return JobResult(code, name, started_at, url, passed)


_RUNS_AT_COMMIT = _runs_at_commit()
_REPORTS_AFFECTED = _reports_affected()
_FAILURES = _failures()
_PASSES_BESIDE_FAILURES = _passes_beside_failures()


class RunQueries(RepositoryQueries):
    @transaction
    def save_run(self, connection: sa.Connection, run: RunRecord) -> None:
        is_pending = run.outcome == "pending"
        if self._upsert(
            connection, runs, run_row(run), where=_PENDING if is_pending else _NOT_FORGOTTEN
        ):
            key = {"run_id": run.id, "attempt": run.attempt}
            self._execute(connection, _DROP_UNREAD if is_pending else _DROP_JOBS, **key)
            read = set(self._execute(connection, _JOB_IDS, **key).scalars()) if is_pending else ()
            self._add_jobs(connection, run, [job for job in run.jobs if job.id not in read])

    @transaction
    def save_job(self, connection: sa.Connection, run: RunRecord, job: JobRecord) -> None:
        if self._upsert(connection, runs, run_row(run), update=()):
            self._add_jobs(connection, run, run.with_jobs([job]).jobs)
            return
        outcome = self._execute(connection, _OUTCOME, id=run.id, attempt=run.attempt).scalar()
        if outcome in ("pending", "failed", job.outcome):
            self._execute(connection, _DROP_JOB, run_id=run.id, attempt=run.attempt, id=job.id)
            self._add_jobs(connection, run, [job])

    @transaction
    def save_links(self, connection: sa.Connection, new: Sequence[Link], /) -> None:
        for link in new:
            self._upsert(connection, links, asdict(link), update=("base_ref",))

    @transaction
    def job(self, connection: sa.Connection, run: RunRecord, job_id: int) -> JobRecord | None:
        row = self._execute(connection, _JOB, run_id=run.id, attempt=run.attempt, id=job_id).first()
        return job_of(row) if row else None

    @transaction
    def attempts(self, connection: sa.Connection, run_id: int) -> list[RunRecord]:
        return self._load(connection, _ATTEMPTS, id=run_id)

    @transaction
    def runs_at(self, connection: sa.Connection, sha: str) -> list[RunRecord]:
        # They are sorted here, because with ORDER BY SQLite reads all of the repository's runs.
        return sorted(
            self._load(connection, _RUNS_AT_COMMIT, sha=sha), key=lambda run: (run.id, run.attempt)
        )

    @transaction
    def branch_history(
        self, connection: sa.Connection, branch: str, workflow_id: int, limit: int
    ) -> list[RunRecord]:
        return self._load(connection, _HISTORY, branch=branch, workflow_id=workflow_id, limit=limit)

    @transaction
    def failures_against(
        self, connection: sa.Connection, branch: str, workflow_id: int, limit: int
    ) -> list[RunRecord]:
        values = {"branch": branch, "workflow_id": workflow_id, "limit": limit}
        return self._load(connection, _FAILURES_AGAINST, **values)

    @transaction
    def reports_affected_by(self, connection: sa.Connection, run: RunRecord) -> ReportsAffected:
        comment, check = self._execute(
            connection,
            _REPORTS_AFFECTED,
            branch=run.branch,
            head_repository_id=run.head_repository_id,
            sha=run.sha,
            workflow_id=run.workflow_id,
            subject=PublishCheck(sha=run.sha).subject,
            since=run.started_at - CLOCK_SECONDS,
        ).one()
        return ReportsAffected(comment=bool(comment), check_run=bool(check))

    @transaction
    def job_results(
        self, connection: sa.Connection, fingerprints: Collection[str], since: float
    ) -> list[JobResult]:
        wanted = {"among": list(fingerprints), "since": since}
        rows = self._execute(connection, _PASSES_BESIDE_FAILURES, **wanted)
        passes = [_job_result(row, passed=True) for row in rows]
        if not passes:
            return []  # This is the usual case, and it spares loading the failures.
        causes: dict[JobResult, set[str]] = defaultdict(set)
        for fingerprint, *values in self._execute(connection, _FAILURES, **wanted):
            causes[_job_result(values, passed=False)].add(fingerprint)
        failures = (job._replace(fingerprints=frozenset(found)) for job, found in causes.items())
        return [*failures, *passes]

    def _add_jobs(
        self, connection: sa.Connection, run: RunRecord, new: Sequence[JobRecord]
    ) -> None:
        key = self._row(run_id=run.id, attempt=run.attempt)
        index = [
            key | {"job_id": job.id, "fingerprint": fingerprint}
            for job in new
            for fingerprint in {finding.fingerprint for finding in job.comparable_findings}
        ]
        if new:
            connection.execute(_ADD_JOBS, [key | job_row(run, job) for job in new])
        if index:
            connection.execute(_ADD_FINGERPRINTS, index)

    def _load(
        self, connection: sa.Connection, statement: sa.Executable, **values: Any
    ) -> list[RunRecord]:
        if not (found := self._execute(connection, statement, **values).all()):
            return []
        run_ids = list({row.id for row in found})
        jobs_of, links_of = defaultdict(list), defaultdict(list)
        for row in self._execute(connection, _JOBS, run_ids=run_ids):
            jobs_of[row.run_id, row.attempt].append(job_of(row))
        for row in self._execute(connection, _LINKS, run_ids=run_ids):
            links_of[row.run_id].append(link_of(row))
        return [run_of(row, jobs_of[row.id, row.attempt], links_of[row.id]) for row in found]
