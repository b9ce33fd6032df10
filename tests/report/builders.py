"""Small states for the report's tests."""

from bot.diagnosis.model import Diagnosis, ExcerptLine, Finding, Location
from bot.report.state import CommitState, Evidence, FailedJob, RunState

SHA = "a1b2c3d4" * 5
OLD_SHA = "0f9e8d7c" * 5
REPOSITORY = "https://github.example/acme/shop"
RUN_URL = f"{REPOSITORY}/actions/runs/1"
JOB_URL = f"{RUN_URL}/job/2"
BASE_URL = f"{REPOSITORY}/actions/runs/9/job/9"
TAX = Location("shop/tax.py", 41)
TOKEN = "ghp" + "_" + "Zq7Lm2Xv9Kd4Rt8Wb3Nc6Hy1Pf5Gj0SaUe4T"


def finding(headline="KeyError: 'region'", **fields):
    defaults = {
        "fingerprint": headline,
        "confidence": "high",
        "log_line": 12,
        "excerpt": excerpt("    rate = RATES[order['region']]", headline, first=11),
    }
    return Finding(headline=headline, **defaults | fields)


def excerpt(*texts, first=1):
    return tuple(ExcerptLine(number, text) for number, text in enumerate(texts, first))


def failed(*findings, **fields):
    return Diagnosis(verdict="failed", findings=findings, **fields)


def job(name="test", *findings, evidence=(), **fields):
    findings = findings or (finding(),)
    shown = tuple(Evidence(kind=kind, url=BASE_URL, branch="main") for kind in evidence)
    defaults = {
        "url": JOB_URL,
        "diagnosis": failed(*findings),
        "evidence": {findings[0].fingerprint: shown},
    }
    return FailedJob(name=name, **defaults | fields)


def run(*jobs, workflow="CI", status="failed", **fields):
    return RunState(workflow=workflow, status=status, jobs=jobs, **{"url": RUN_URL} | fields)


def head(*runs, **fields):
    return CommitState(**{"sha": SHA, "repository_url": REPOSITORY, "runs": runs} | fields)


def largest(filler="x"):
    """256 failed jobs with 5,120 failed tests, each with a cause of its own and long lines."""

    def cause(shard, number):
        name = f"tests/test_module_{shard}.py::test_case_{number}"
        headline = f"AssertionError: total {shard}-{number} is off: {filler * 300}"
        rows = excerpt(*[f"    step({n}, '{filler * 380}')" for n in range(29)], headline)
        place = Location(f"tests/test_module_{shard}.py", number + 1)
        return finding(headline, test=name, location=place, excerpt=rows, log_line=30)

    jobs = [job(f"test ({n})", *(cause(n, case) for case in range(20))) for n in range(256)]
    places = {f.location: f.location for each in jobs for f in each.diagnosis.findings}
    return head(run(*jobs), places=places, check_url=f"{REPOSITORY}/runs/5")
