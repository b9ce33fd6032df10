"""Small whole logs, each of a kind that is easy to get wrong. `cases.toml` says what is right."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from bot.cli.formats import render_report
from bot.diagnosis import Job, diagnose
from bot.report.compose.log import build_log_report

FOLDER = Path(__file__).parent / "cases"
CASES = tomllib.loads((FOLDER / "cases.toml").read_text(encoding="utf-8"))


def words(finding):
    return " ".join(f"{finding.message} | {finding.headline}".split())


@pytest.mark.parametrize("name", CASES)
def test_the_case_comes_out_right(name):
    case, job = CASES[name], FOLDER / f"{name}.json"
    diagnosis = diagnose(
        (FOLDER / f"{name}.log").read_bytes(),
        conclusion=case.get("conclusion", "failure"),
        job=Job.from_json(json.loads(job.read_bytes())) if job.exists() else None,
    )
    first = diagnosis.findings[0]
    causes = [one for one in diagnosis.findings if one.fatal and one.confidence != "low"]
    places = {str(at) for one in causes for at in (one.location, *one.places) if at}
    markdown = render_report(build_log_report("job.log", diagnosis, {}), "markdown", colour=False)
    unfolded = re.sub(r"(?s)<details>.*?</details>", "", markdown)
    holds = {
        "text": lambda parts: all(part in unfolded for part in parts),
        "not_text": lambda parts: not any(part in markdown for part in parts),
        "places": lambda count: len(places) == count,
        "not_at": lambda part: not any(part in place for place in places),
        "says": lambda parts: any(part in words(first) for part in parts),
        "all": lambda parts: all(any(part in words(one) for one in causes) for part in parts),
        "excerpt": lambda parts: all(any(x in row.text for row in first.excerpt) for x in parts),
        "causes": lambda count: len(causes) == count,
        "sure_causes": lambda most: sum(one.confidence == "high" for one in causes) <= most,
        "place": lambda place: str(first.location).startswith(place),
        "test": lambda test: test in (first.test or ""),
        "tests": lambda want: all(getattr(diagnosis.tests, key) == n for key, n in want.items()),
        "step_of": lambda steps: all(
            any(part in words(one) and one.step == step for one in causes)
            for part, step in steps.items()
        ),
    }
    wanted = {key: value for key, value in case.items() if key not in ("kind", "conclusion")}
    assert [key for key, value in wanted.items() if not holds[key](value)] == [], case["kind"]
