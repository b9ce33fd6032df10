"""Records and a database for the store's tests."""

from contextlib import closing, contextmanager

from bot.diagnosis import Diagnosis, ExcerptLine, Finding, Location
from bot.server.store import retention
from bot.server.store.database import Database
from bot.server.store.migrate import migrate
from bot.triage.records import JobRecord, RunRecord

INSTALLATION, SHOP, NEIGHBOUR = 7, 5_000_000_001, 5_000_000_002
SHA, CAUSE = "a" * 40, "9f2c41d07a6be315"

FINDING = Finding(
    headline="KeyError: 'région' \0",
    fingerprint=CAUSE,
    confidence="high",
    location=Location("shop/tax.py", 41),
    excerpt=(ExcerptLine(3, "rate = RATES[region]"),),
)


@contextmanager
def database_at(url):
    with closing(Database(url)) as database:
        migrate(database)
        with database.transaction() as connection:
            for repository in (SHOP, NEIGHBOUR):
                retention.register(connection, INSTALLATION, repository)
        yield database


def run(id=6_000_000_000, attempt=1, outcome="failed", job_name="test", **fields):
    """With one job of the same outcome, which starts later in each later run and attempt."""
    diagnosis = Diagnosis(verdict="failed", findings=(FINDING,)) if outcome == "failed" else None
    job = JobRecord(
        id=id * 10 + attempt,
        name=job_name,
        outcome="failed" if diagnosis else "passed",
        url=f"https://github.example/job/{id}/{attempt}",
        started_at=id * 10 + attempt,
        diagnosis=diagnosis,
    )
    usual = {"workflow_id": 1, "workflow": "CI", "event": "push", "sha": SHA, "branch": "main"}
    usual |= {"created_at": id, "started_at": 100, "jobs": (job,)}
    return RunRecord(id=id, attempt=attempt, outcome=outcome, **usual | fields)


async def save(store, *records):
    for record in records:
        await store.save_run(record)
