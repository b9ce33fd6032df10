"""The Action reads the repository as the App does, from its saved findings too."""

from dataclasses import replace

import pytest

from bot.action.saved import SavedCommit, saved_in
from bot.triage.load import inspection
from tests.action.site import report_on
from tests.harness.jobs import failed
from tests.harness.renamed import PACK, PACK_LINE, TESTS, TESTS_LINE, WORKFLOW, open_rename, reads


async def test_a_report_that_is_written_again_keeps_what_the_repository_added(site):
    pull = open_rename(site.repo)
    await site.run(pull, TESTS, PACK)
    first = report_on(pull)
    site.wait()
    later = await site.run(pull, failed("lint"), workflow="Lint")

    assert sum(call.path.endswith("/logs") for call in later.calls) == 1
    for body in (first, report_on(pull)):
        assert "shop/invoice.py#L7" in body and "+    rate = tax.vat_percent(order)" in body
        assert f"{WORKFLOW}#L{TESTS_LINE}" in body and "`tools/Pack.sh`" in body
    notes = site.check(pull.head_sha).annotations
    assert (WORKFLOW, PACK_LINE) in [(note["path"], note["start_line"]) for note in notes]


@pytest.mark.parametrize("jobs", [1, 20])
async def test_the_repository_is_read_once_however_many_jobs_fail(site, jobs):
    pull = open_rename(site.repo)
    job = await site.run(pull, *(replace(TESTS, name=f"test ({i})") for i in range(jobs)))

    assert len(reads(job.calls)) == len(set(reads(job.calls))) <= 4


async def test_findings_that_were_saved_without_their_jobs_facts_still_open(site):
    pull = open_rename(site.repo)
    await site.run(pull, TESTS)
    data = saved_in(site.check(pull.head_sha).summary).model_dump(mode="json")
    del data["runs"][0]["jobs"][0]["diagnosis"]["job"]

    [job] = SavedCommit.model_validate(data).runs[0].jobs
    assert "rate_for" in job.diagnosis.findings[0].message and not job.diagnosis.job.steps


async def test_a_bug_of_ours_costs_only_what_the_repository_adds(site, monkeypatch):
    monkeypatch.setattr(inspection, "Inspector", lambda *_: 1 / 0)
    pull = open_rename(site.repo)
    await site.run(pull, TESTS)

    body = report_on(pull)
    assert "has no attribute 'rate_for'" in body and "shop/cart.py#L8" in body
    assert "ZeroDivisionError" in body
