"""Links to what a failed job uploaded, and the failed tests in its JUnit reports."""

import io
import zipfile
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.demo.github import FakeArtifact
from bot.demo.github.objects import now
from bot.diagnosis.junit.results import MAX_PACKED_BYTES
from tests.harness.jobs import EXIT, HEADLINE, TIMED_OUT, cancelled, failed, job_with
from tests.harness.project import ON_SERVER, report_on
from tests.report.rendered import Rendered

pytestmark = ON_SERVER

MESSAGE = "expected: <107> but was: <100>"
BARE = "AssertionFailedError at CartTest.java:12"
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def junit(message=MESSAGE):
    text = message.replace("<", "&lt;")
    stack = f"org.opentest4j.AssertionFailedError: {text}\n\tat app//shop.CartTest.total(CartTest.java:12)"
    return (
        '<testsuite name="shop.CartTest" tests="2" failures="1">'
        '<testcase name="empty()" classname="shop.CartTest"/>'
        f'<testcase name="total()" classname="shop.CartTest"><failure message="{text}">{stack}</failure></testcase>'
        "<system-out>printed by the test</system-out></testsuite>"
    ).encode()


def zipped(content, name="test/TEST-shop.CartTest.xml"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def gradle(name="test"):
    return job_with(
        name,
        *("> Task :test FAILED", "", "CartTest > total() FAILED", f"    org.opentest4j.{BARE}", ""),
        *("2 tests completed, 1 failed", "", "FAILURE: Build failed with an exception.", ""),
        *("* What went wrong:", "Execution failed for task ':test'."),
        *("> There were failing tests. See the report at: file:///tmp/index.html", "", EXIT),
        command="./gradlew test",
    )


def uploading(job, *artifacts, shown_id=None):
    """Add the step with which upload-artifact v4 ends a job."""
    lines = ["##[group]Run actions/upload-artifact@v4", "with:", "  path: build", "##[endgroup]"]
    for artifact in artifacts:
        size, number = len(artifact.content), shown_id or artifact.id
        lines += [
            f"Artifact {artifact.name}.zip successfully finalized. Artifact ID {number}",
            f"Artifact {artifact.name} has been successfully uploaded! Final size is {size} bytes. Artifact ID is {number}",
        ]
    step = "".join(f"2026-01-02T03:04:06.1234567Z {line}\n" for line in lines)
    return replace(job, log=job.log + step.encode(), artifacts=artifacts)


def link(run, artifact):
    return f"[{artifact.name}]({run.html_url}/artifacts/{artifact.id})"


def calls(shop, kind):
    return sum(call.path.endswith(kind) for call in shop.calls())


async def test_each_jobs_uploads_are_linked_beside_its_own_failure_with_one_listing(shop):
    pull = shop.open_pull()
    traces, shots, wheel = (FakeArtifact(name, b"x") for name in ("traces", "shots", "wheel"))
    run = await shop.run(
        pull,
        uploading(failed("browser"), traces),
        uploading(failed("phone", "ValueError: no screen", line=7), shots),
        uploading(job_with("build", "done", conclusion="success"), wheel),
    )

    lines = report_on(pull).body.splitlines()
    for job, artifact in (("browser", traces), ("phone", shots)):
        [line] = [line for line in lines if link(run, artifact) in line]
        assert f"CI / {job}" in line and "artifacts: " in line
    assert "wheel" not in report_on(pull).body
    assert link(run, traces) in shop.check(pull.head_sha).text
    assert (calls(shop, "/artifacts"), calls(shop, "/zip")) == (1, 0)


async def test_jobs_that_share_a_cause_all_have_their_uploads_linked(shop):
    pull, traces = shop.open_pull(), [FakeArtifact(name, b"x") for name in ("firefox", "webkit")]
    jobs = [uploading(failed(f"browser ({item.name})"), item) for item in traces]
    run = await shop.run(pull, failed("browser (chromium)"), *jobs)

    assert f"artifacts: {link(run, traces[0])} and {link(run, traces[1])}" in report_on(pull).body


async def test_a_job_that_uploaded_nothing_costs_no_call(shop):
    await shop.run(shop.open_pull(), gradle())
    assert (calls(shop, "/artifacts"), calls(shop, "/zip")) == (0, 0)


async def test_a_job_that_timed_out_keeps_its_links(shop):
    pull, traces = shop.open_pull(), FakeArtifact("traces", b"x")
    run = await shop.run(pull, uploading(cancelled("browser", TIMED_OUT), traces))
    assert link(run, traces) in report_on(pull).body


@pytest.mark.parametrize("pack", [zipped, bytes], ids=["zip", "single file"])
async def test_the_report_gives_the_message_that_the_log_lacks(shop, pack):
    pull, results = shop.open_pull(), FakeArtifact("test-results", pack(junit()))
    run = await shop.run(pull, uploading(gradle(), results))

    body = report_on(pull).body
    assert MESSAGE in body and link(run, results) in body
    assert "1 test fails" in body and "1 failed, 1 passed" in body
    assert "printed by the test" not in shop.everything_kept() + shop.everything_posted()


async def test_another_jobs_report_is_not_read(shop):
    pull = shop.open_pull()
    theirs = FakeArtifact("test-results", zipped(junit()))
    ours = FakeArtifact("test-results", b"")
    job = replace(uploading(gradle(), ours), artifacts=())
    await shop.run(pull, job, uploading(job_with("other", "ok", conclusion="success"), theirs))

    assert MESSAGE not in report_on(pull).body and "artifacts" not in report_on(pull).body
    assert calls(shop, "/zip") == 0


async def test_an_upload_whose_id_is_masked_is_known_by_its_name_and_time(shop):
    pull, results = shop.open_pull(), FakeArtifact("test-results", zipped(junit()))
    await shop.run(pull, uploading(gradle(), results, shown_id="5***27"))
    assert MESSAGE in report_on(pull).body

    results.created_at = now() - timedelta(hours=1)
    await shop.say(pull, "/whyred")
    assert MESSAGE not in report_on(pull).body


async def test_secrets_in_a_report_or_a_name_are_neither_posted_nor_kept(shop):
    shop.configure("redact: ['kiln-[0-9]+']")
    pull = shop.open_pull()
    results = FakeArtifact("results kiln-4711", zipped(junit(f"refused {SECRET} for kiln-4711")))
    await shop.run(pull, uploading(gradle(), results))

    assert "refused" in report_on(pull).body
    for secret in (SECRET, "kiln-4711"):
        assert secret not in shop.everything_kept() + shop.everything_posted()


async def test_a_name_stays_text(shop):
    pull = shop.open_pull()
    await shop.run(pull, uploading(failed(), FakeArtifact("a](https://evil.test) @maria", b"x")))

    assert HEADLINE in report_on(pull).body
    Rendered(report_on(pull).body).assert_inert(shop.repo.html_url)


ENTITIES = b'<!DOCTYPE a [<!ENTITY b "planted">]>' + junit("&b;")


@pytest.mark.parametrize(
    "artifact",
    [
        FakeArtifact("results", zipped(junit()), expired=True),
        FakeArtifact("results", zipped(junit())[:-30]),
        FakeArtifact("results", zipped(junit()[:-40])),
        FakeArtifact("results", zipped(ENTITIES)),
        FakeArtifact("results", zipped(b"<html/>", "index.html")),
        FakeArtifact("results", b""),
    ],
    ids=["expired", "cut zip", "cut XML", "entities", "no XML", "empty"],
)
async def test_an_artifact_that_cannot_be_read_leaves_the_logs_report(shop, artifact):
    pull = shop.open_pull()
    run = await shop.run(pull, uploading(gradle(), artifact))

    assert BARE in report_on(pull).body and "planted" not in report_on(pull).body
    assert (link(run, artifact) in report_on(pull).body) is not artifact.expired


async def test_one_past_the_limit_is_linked_and_not_downloaded(shop):
    pull, videos = shop.open_pull(), FakeArtifact("results", bytes(MAX_PACKED_BYTES + 1))
    results = FakeArtifact("other", zipped(junit()))
    run = await shop.run(pull, uploading(gradle(), videos, results))

    assert MESSAGE in report_on(pull).body and link(run, videos) in report_on(pull).body
    assert calls(shop, "/zip") == 1


@pytest.mark.parametrize(
    ("fault", "path", "has_note"),
    [("error", "/artifacts$", False), ("error", "/zip$", True), ("cut", "^/artifacts/", True)],
)
async def test_an_outage_leaves_the_logs_report_until_it_is_asked_for_again(
    shop, fault, path, has_note
):
    pull = shop.open_pull()
    shop.github.faults.add(fault, path=path, times=None)
    await shop.run(pull, uploading(gradle(), FakeArtifact("results", zipped(junit()))))
    assert BARE in report_on(pull).body
    assert ("could not be downloaded" in report_on(pull).body) is has_note

    shop.github.faults.clear()
    await shop.say(pull, "/whyred")
    assert MESSAGE in report_on(pull).body
