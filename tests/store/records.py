"""Records for the store's tests."""

from bot.diagnosis import Diagnosis, ExcerptLine, Finding, Location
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


async def save(runs, *records):
    for record in records:
        await runs.save(record)
