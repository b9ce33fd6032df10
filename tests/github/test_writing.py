import pytest

from bot import github as gh
from bot.demo.github import FakeJob
from tests.github.fixtures import QUICK, sent

NOTE = gh.Annotation(path="shop/tax.py", start_line=3, message="KeyError")
PLAIN = gh.CheckOutput(title="1 cause", summary="summary", text="text")
ANNOTATED = gh.CheckOutput(title="1 cause", summary="summary", annotations=(NOTE,))
LOSSES = pytest.mark.parametrize("loss", ["lost", "lost_error"])


async def test_a_comment_is_made_edited_and_deleted(app, repo, repository):
    pull = repo.open_pull()

    made = await repository.create_comment(1, "one")
    await repository.update_comment(made.id, "two")
    await repository.react(made.id, "eyes")
    await repository.react(made.id, "eyes")

    assert (made.author, made.app_id) == (await app.login(), app.id)
    assert (await repository.comment(made.id)).body == "two"
    assert pull.comments[0].reactions == ["eyes"]
    await repository.delete_comment(made.id)
    await repository.delete_comment(made.id)
    with pytest.raises(gh.NotFound):
        await repository.update_comment(made.id, "three")


async def test_half_a_surrogate_pair_is_replaced(repo, repository):
    repo.open_pull()

    assert (await repository.create_comment(1, "é \udcff")).body == "é ?"


async def test_a_check_run_gathers_annotations_and_can_be_blanked(app, repo, repository):
    sha = repo.run("main", [FakeJob("test")]).head_sha
    button = gh.Button(label="Again", description="Analyse again", identifier="again")

    check = await repository.create_check_run(
        "whyred", sha, PLAIN, external_id="7", buttons=[button]
    )
    await repository.update_check_run(check.id, ANNOTATED)
    await repository.update_check_run(check.id, ANNOTATED)

    [listed] = await repository.check_runs(sha, app_id=app.id)
    assert (listed.conclusion, listed.external_id) == ("neutral", "7")
    assert (listed.text, listed.annotations_count) == (None, 2)
    assert [a.end_line for a in await repository.check_annotations(check.id)] == [3, 3]
    assert repo.check_runs[0].actions[0]["identifier"] == "again"


async def test_replaced_check_runs_are_listed_too(repo, repository):
    sha = repo.commit()
    made = [await repository.create_check_run("whyred", sha, PLAIN) for _ in range(2)]

    assert await repository.check_runs(sha, name="whyred") == made[::-1]


@LOSSES
async def test_a_new_comment_is_not_sent_twice(github, repo, repository, loss):
    pull = repo.open_pull()
    github.faults.add(loss, "POST", "/comments")

    with pytest.raises(gh.Unavailable):
        await repository.create_comment(1, "hello")
    assert len(pull.comments) == 1


@LOSSES
async def test_check_runs_and_annotations_are_not_sent_twice(github, repo, repository, loss):
    github.faults.add(loss, path="/check-runs", times=2)

    with pytest.raises(gh.Unavailable):
        await repository.create_check_run("whyred", repo.commit(), ANNOTATED)
    [check] = repo.check_runs
    with pytest.raises(gh.Unavailable):
        await repository.update_check_run(check.id, ANNOTATED)
    assert len(check.annotations) == 2


@LOSSES
async def test_an_edit_is_repeated(github, repo, repository, loss):
    comment = repo.open_pull().comment("whyred[bot]", "one")
    github.faults.add(loss, "PATCH")

    assert (await repository.update_comment(comment.id, "two")).body == "two"


@pytest.mark.parametrize(("fault", "path"), [("expired", "/comments"), ("error", "/access_tokens")])
async def test_a_write_that_was_surely_not_applied_is_repeated(
    github, repo, repository, fault, path
):
    pull = repo.open_pull()
    planned = github.faults.add(fault, "POST", path)

    await repository.create_comment(1, "hello")

    assert (planned.hits, len(pull.comments)) == (1, 1)


async def test_a_rejected_write_is_not_repeated_or_quoted(github, repo, repository):
    repo.open_pull()

    with pytest.raises(gh.Rejected) as raised:
        await repository.create_comment(1, "log text " * 10_000)

    assert (
        str(raised.value)
        == "POST /repos/{owner}/{repo}/issues/{number}/comments: 422 Validation Failed"
    )
    assert len(sent(github, "POST", "/comments")) == 1 < QUICK.attempts


async def test_a_rerun_works_once_its_permission_is_granted(repo, repository):
    run = repo.run("main", [FakeJob("test")])
    with pytest.raises(gh.Forbidden, match="not accessible"):
        await repository.rerun_failed_jobs(run.id)

    repo.installation.permissions["actions"] = "write"
    assert (await repository.granted_permissions())["actions"] == "write"
    await repository.rerun_failed_jobs(run.id)

    with pytest.raises(gh.Forbidden) as raised:
        await repository.rerun_failed_jobs(run.id)
    assert raised.value.reason == "This workflow is already running"
    assert run.rerun_requests == 1
