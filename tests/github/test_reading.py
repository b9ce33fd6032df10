import json
from pathlib import Path

import pytest

from bot import github as gh
from bot.demo.github import FakeJob, FakeStep, StandIn
from tests.github.fixtures import client_for, connect, sent

PAYLOADS = Path(__file__).parents[3] / "shared" / "payloads"


async def test_jobs_are_paged_through_a_hundred_at_a_time(github, repo, repository):
    run = repo.run("main", [FakeJob(f"shard {n}") for n in range(256)])

    jobs = await repository.jobs(run.id, 1)

    assert [job.name for job in jobs] == [f"shard {n}" for n in range(256)]
    assert len(sent(github, "GET", "/jobs")) == 3


async def test_a_limit_stops_the_paging(github, repo, repository):
    run = repo.run("main", [FakeJob(f"shard {n}") for n in range(256)])

    assert len(await repository.jobs(run.id, 1, limit=100)) == 100
    assert len(sent(github, "GET", "/jobs")) == 1


async def test_a_job_converts_for_the_diagnosis(repo, repository):
    steps = [
        FakeStep("Set up"),
        FakeStep("Test", "failure", number=4, started_at="2026-01-02T03:04:05Z"),
    ]
    run = repo.run("main", [FakeJob("test", steps=steps)])

    job = (await repository.job(run.job("test").id)).for_diagnosis()

    assert (job.name, job.conclusion) == ("test", "failure")
    assert [(s.number, s.name, s.conclusion, s.started_at) for s in job.steps] == [
        (1, "Set up", "success", None),
        (4, "Test", "failure", "2026-01-02T03:04:05Z"),
    ]


async def test_a_partial_rerun_shows_which_jobs_ran_again(repo, repository):
    run = repo.run("main", [FakeJob("a"), FakeJob("b")])
    run.rerun([FakeJob("a", "success")])

    first, latest = await repository.run(run.id, 1), await repository.run(run.id)
    jobs = await repository.jobs(run.id, 2)

    assert (first.attempt, latest.attempt, latest.conclusion) == (1, 2, "failure")
    assert [(j.name, j.started_at >= latest.started_at) for j in jobs] == [
        ("a", True),
        ("b", False),
    ]


async def test_runs_are_found_by_commit_and_by_workflow(repo, repository):
    pull = repo.open_pull(fork=True, branch="main", files={"x": ""})
    older, newer = repo.run("main", [FakeJob("a")]), repo.run("main", [FakeJob("a", "success")])
    running, forked = repo.run("main", [FakeJob("a", None)]), repo.run(pull, [FakeJob("a")])

    async def found(**filters):
        return [run.id for run in await repository.workflow_runs(older.workflow_id, **filters)]

    assert [run.id for run in await repository.runs_at(pull.head_sha)] == [forked.id]
    assert await found(branch="main") == [forked.id, running.id, newer.id, older.id]
    assert await found(branch="main", event="push", status="completed") == [newer.id, older.id]
    assert await found(status="failure", limit=1) == [forked.id]


async def test_a_forks_run_names_no_pull_but_its_head_finds_it(repo, repository):
    repo.open_pull(author="bob", branch="fix", fork=True)
    pull = repo.open_pull(author="alice", branch="fix", fork=True)

    run = await repository.run(repo.run(pull, [FakeJob("a")]).id)
    [found] = await repository.pulls_from(run.head_owner, run.head_branch)

    assert run.pulls == ()
    assert (found.number, found.author, found.head_sha) == (2, "alice", run.head_sha)
    assert found.head_repository_id == run.head_repository_id != found.base_repository_id


@pytest.mark.parametrize("branch", ["a&state=closed#x", "ü/100%+", "a b?c"])
async def test_a_branchs_name_stays_text(repo, repository, branch):
    repo.open_pull()
    repo.open_pull(branch=branch, files={"a b/#ü?%41.txt": "text"})

    assert [pull.head_ref for pull in await repository.pulls_from("octo", branch)] == [branch]
    assert await repository.file("a b/#ü?%41.txt", ref=branch) == b"text"
    assert (await repository.compare("main", branch)).ahead_by == 1


@pytest.mark.parametrize("path", ["../../../app", "a/../b", "/etc", "", "a/./b"])
async def test_a_path_cannot_climb_to_another_route(github, repository, path):
    assert await repository.file(path) is None
    assert github.requests == []


async def test_a_file_is_read_from_the_default_branch_within_a_limit(repo, repository):
    repo.open_pull(files={"config.yml": "theirs"})
    repo.commit({"config.yml": "ours", "long": "é" * 500, "big": "x" * 2_000_000})

    assert await repository.file("config.yml") == b"ours"
    assert await repository.file("long") == "é".encode() * 500
    assert await repository.file("absent") is None
    assert await repository.file("shop") is None
    with pytest.raises(gh.TooLarge, match="4 bytes, and the limit is 3"):
        await repository.file("config.yml", max_bytes=3)
    with pytest.raises(gh.TooLarge):
        await repository.file("big", max_bytes=10**9)


async def test_a_tree_lists_files_and_says_when_it_is_cut(repo, repository):
    whole = await repository.tree(repo.commit({"a/b/c.py": ""}))
    repo.tree_limit = 3
    cut = await repository.tree(repo.commit())

    assert (whole.paths, whole.truncated) == ({"a/b/c.py", "shop/tax.py"}, False)
    assert cut == gh.GitTree(frozenset({"a/b/c.py"}), {"a/b/c.py": 0}, truncated=True)


async def test_compare_gives_what_the_second_side_changed(repo, repository):
    pull = repo.open_pull(files={"other.py": "x\n"})
    repo.commit({"shop/tax.py": "import os\nRATES = {}\n"})

    drift = await repository.compare(pull.head_sha, "main")

    assert [(f.path, f.patch) for f in drift.files] == [
        ("shop/tax.py", "@@ -1 +1,2 @@\n+import os\n RATES = {}")
    ]


async def test_roles_become_permissions(repo, repository):
    repo.collaborators |= {"maria": "maintain", "tom": "triage"}

    told = [await repository.permission(login) for login in ("octo", "Maria", "tom", "x[bot]")]

    assert told == ["admin", "write", "read", "read"]


async def test_caches_outlive_the_object_and_keep_repositories_apart(github, app, repo):
    other = github.repository("octo/other", default_branch="trunk", private=True)
    repo.collaborators["maria"] = "write"

    async def ask(which):
        client = client_for(app, which)
        return (await client.info()).default_branch, await client.permission("maria")

    assert [await ask(repo), await ask(other)] == [("main", "write"), ("trunk", "none")]
    github.requests.clear()
    assert [await ask(repo), await ask(other)] == [("main", "write"), ("trunk", "none")]
    assert github.requests == []


async def test_a_renamed_repository_is_followed_for_reads_and_writes(repo, repository):
    pull = repo.open_pull()
    repo.rename("octo/store")

    await repository.create_comment(1, "hello")

    assert [comment.body for comment in await repository.comments(1)] == ["hello"]
    assert len(pull.comments) == 1


async def test_a_repository_that_took_over_the_name_is_out_of_reach(github, repo, repository):
    repo.rename("octo/store")
    successor = github.repository("octo/shop", private=True).open_pull()

    with pytest.raises(gh.NotFound):
        await repository.create_comment(1, "about another repository")
    assert successor.comments == []


async def test_enterprise_server_has_its_own_ids_for_a_jobs_annotations():
    async with StandIn(enterprise=True) as github, connect(github) as app:
        repo = github.repository()
        run = repo.run("main", [FakeJob("slow", "cancelled", annotations=["Timed out"])])
        repository = client_for(app, repo)

        [job] = await repository.jobs(run.id, 1)
        [annotation] = await repository.job_annotations(job)

    assert (annotation.message, annotation.level) == ("Timed out", "failure")


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://api.octo.ghe.com/", "https://octo.ghe.com"),
        ("https://git.example:8443/api/v3/", "https://git.example:8443"),
        ("https://api.example/api/v3", "https://api.example"),
    ],
)
def test_the_site_follows_from_the_api(api, web):
    assert gh.web_url(api) == web


def test_nulls_and_a_deleted_fork_are_tolerated():
    data = {
        "id": 1,
        "head_sha": "a",
        "name": None,
        "head_repository": None,
        "pull_requests": [None],
    }
    run = gh.WorkflowRun.model_validate(data)
    pull = gh.Pull.model_validate({"number": 1, "user": None, "head": {"sha": "a", "repo": None}})

    assert (run.name, run.head_owner, run.pulls, run.attempt) == ("", None, (), 1)
    assert (pull.author, pull.head_repository_id, pull.head_sha) == (None, None, "a")


@pytest.mark.skipif(
    not PAYLOADS.exists(), reason="GitHub's example payloads are not beside the checkout"
)
def test_githubs_example_payloads_are_read():
    def read(model, name, part):
        return model.model_validate(json.loads((PAYLOADS / f"{name}.json").read_text())[part])

    foreign = read(gh.WorkflowRun, "workflow_run.completed.with-pull-requests", "workflow_run")
    job = read(gh.WorkflowJob, "workflow_job.completed.failure", "workflow_job").for_diagnosis()

    assert foreign.pull_requests and not foreign.pulls
    assert read(gh.WorkflowRun, "workflow_run.completed", "workflow_run").conclusion == "success"
    assert "failure" in [step.conclusion for step in job.steps]
    assert read(gh.Comment, "issue_comment.created", "comment").author_type == "User"
    assert read(gh.CheckRun, "check_run.rerequested", "check_run").app_id
    assert read(gh.CheckRun, "check_run.requested_action", "check_run").head_sha
    assert read(gh.Installation, "installation.deleted", "installation").account
