"""Annotations land on the right line of the right file, once."""

import pytest

from tests.harness.jobs import (
    EXIT,
    HEADLINE,
    OTHER,
    WORKSPACE,
    failed,
    job_with,
    many_errors,
    numbered,
    passed,
)
from tests.harness.project import ON_SERVER, STRANGER, WRITER, report_on

pytestmark = ON_SERVER


@pytest.mark.parametrize(
    ("root", "path", "found"),
    [
        (".", "ledger/book.py", "services/api/ledger/book.py"),
        ("/app", "shop/tax.py", "shop/tax.py"),
        (r"D:\a\shop\shop", r"shop\tax.py", "shop/tax.py"),
        ("/opt/venv/lib/python3.12/site-packages", "shop/tax.py", "shop/tax.py"),
    ],
    ids=["monorepo", "container", "windows", "installed"],
)
async def test_a_logs_path_is_resolved_against_the_tree(shop, root, path, found):
    pull = shop.open_pull(files={"services/api/ledger/book.py": numbered(), "shop/__init__.py": ""})
    await shop.run(pull, failed(root=root, path=path))

    assert shop.annotated(pull.head_sha) == [(found, 41)]
    assert f"/{found}#L41" in report_on(pull).body


async def test_a_jvm_package_name_is_resolved(shop):
    source = "core/src/main/java/com/shop/Tax.java"
    pull = shop.open_pull(files={source: numbered()})
    stack = (
        'Exception in thread "main" java.lang.IllegalStateException: no rate',
        "\tat com.shop.Tax.rateFor(Tax.java:41)",
    )
    await shop.run(pull, job_with("test", *stack, EXIT, command="java -jar shop.jar"))

    assert shop.annotated(pull.head_sha) == [(source, 41)]


@pytest.mark.parametrize(
    ("root", "path"), [(".", "util.py"), (WORKSPACE, "gone.py")], ids=["ambiguous", "missing"]
)
async def test_a_doubtful_path_gets_no_annotation_and_no_link(shop, root, path):
    pull = shop.open_pull(files={"api/util.py": numbered(), "web/util.py": numbered()})
    await shop.run(pull, failed(root=root, path=path))

    assert HEADLINE in report_on(pull).body
    assert "/blob/" not in report_on(pull).body
    assert shop.annotated(pull.head_sha) == []


async def test_in_a_tree_that_github_cut_short_only_an_exact_path_counts(shop):
    pull = shop.open_pull(
        files={"api/ledger/book.py": numbered(), "web/ledger/book.py": numbered()}
    )
    shop.repo.tree_limit = 7
    await shop.run(pull, failed(root=".", path="ledger/book.py"), failed("other", OTHER))

    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 41)]


def drifted(shop, own=""):
    """A pull request whose base has since put three lines at the top of the file."""
    pull = shop.open_pull(files={"shop/tax.py": numbered().replace("line_20 =", own + "line_20 =")})
    pull.base_sha = shop.repo.commit({"shop/tax.py": numbered(3, "new") + numbered()})
    return pull


@pytest.mark.parametrize("own", ["", numbered(5, "own")], ids=["base", "both"])
async def test_lines_are_carried_from_the_tested_merge_to_the_head(shop, own):
    pull = drifted(shop, own)
    await shop.run(pull, failed(line=44))

    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 41)]
    assert "shop/tax.py#L41" in report_on(pull).body


async def test_the_checkout_step_says_which_base_was_merged(shop):
    pull = shop.open_pull()
    for added, error, line in ((30, HEADLINE, 41), (50, OTHER, 10)):
        tip = shop.repo.commit({"shop/tax.py": numbered(added, "new") + numbered()})
        job = failed(error=error, line=line + added)
        merge = f"HEAD is now at 9f3c2d1 Merge {pull.head_sha} into {tip}\nWorking directory"
        job.log = job.log.replace(b"Working directory", merge.encode())
        await shop.run(pull, job, workflow=f"CI {added}")

    assert sorted(shop.annotated(pull.head_sha)) == [("shop/tax.py", 10), ("shop/tax.py", 41)]


async def test_a_line_that_only_the_base_has_is_not_annotated(shop):
    pull = drifted(shop)
    await shop.run(pull, failed(line=2))

    assert shop.annotated(pull.head_sha) == []


async def test_a_push_tests_the_head_itself_so_nothing_drifts(shop):
    pull = drifted(shop)
    await shop.run(pull, failed(line=44), event="push")

    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 44)]


async def test_a_failure_is_annotated_once_and_a_further_one_is_appended(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed("a"), failed("b"))
    await shop.run(pull, failed("c"), failed("d", OTHER, line=7), workflow="Docs")
    await shop.say(pull, "/whyred")

    assert len(shop.repo.check_runs) == 1
    assert sorted(shop.annotated(pull.head_sha)) == [("shop/tax.py", 7), ("shop/tax.py", 41)]


async def test_annotations_go_fifty_to_a_request_up_to_a_cap(shop):
    pull = shop.open_pull()
    await shop.run(pull, *many_errors(120))

    sent = [
        call.body["output"].get("annotations", [])
        for call in shop.writes()
        if "output" in call.body
    ]
    assert max(map(len, sent)) <= 50 and sum(map(len, sent)) >= 100
    assert len(set(shop.annotated(pull.head_sha))) == 100


async def test_an_annotation_goes_when_its_failure_does(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed(), failed("docs", OTHER, line=7))
    await shop.rerun(run, passed())
    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 7)]

    await shop.rerun(run, passed("docs"))
    assert shop.annotated(pull.head_sha) == []
    assert shop.check(pull.head_sha).title == "No failure to report"


@pytest.mark.parametrize("how", ["button", "re-run", "suite"])
async def test_the_check_run_analyses_again(shop, how):
    pull, events = shop.open_pull(), shop.github.events
    run = await shop.run(pull, failed())
    check = shop.check(pull.head_sha)
    [button] = check.actions
    run.job("test").log = failed(error=OTHER).log
    await shop.deliver(
        events.check_suite(shop.repo, pull.head_sha, sender=WRITER)
        if how == "suite"
        else events.check_run(
            check, button=button["identifier"] if how == "button" else None, sender=WRITER
        )
    )

    assert OTHER in report_on(pull).body
    assert [note["message"] for note in shop.check(pull.head_sha).annotations] == [OTHER]


async def test_the_button_does_nothing_for_a_stranger(shop):
    run = await shop.run("main", failed())
    check = shop.check(run.head_sha)
    await shop.deliver(shop.github.events.check_run(check, button="analyse", sender=STRANGER))

    assert len(shop.downloads()) == 1


@pytest.mark.parametrize(
    ("job", "annotated"), [("build (api)", []), ("build (rapid)", [("src/index.ts", 3)])]
)
async def test_a_job_named_after_a_subproject_leaves_the_roots_twin_alone(shop, job, annotated):
    paths = ("src/index.ts", "packages/api/src/index.ts", "packages/api/package.json")
    pull = shop.open_pull(files=dict.fromkeys(paths, numbered()))
    error = "src/index.ts(3,1): error TS2304: Cannot find name 'x'."
    await shop.run(pull, job_with(job, error, EXIT, command="tsc"))

    assert shop.annotated(pull.head_sha) == annotated
    assert shop.annotated(pull.head_sha, "notice") == []
