"""Which re-runs would start a job that deploys or publishes."""

from textwrap import dedent, indent

import pytest

from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.tree import Tree
from bot.diagnosis.repository.workflows.deploy_jobs import (
    ListedJob,
    WorkflowUnread,
    job_that_may_deploy,
)
from bot.diagnosis.repository.workflows.deploy_signs import (
    is_deploy_action,
    is_deploy_name,
    is_deploy_script,
)
from bot.diagnosis.repository.workflows.files import WorkflowFiles

PATH = ".github/workflows/ci.yml"
ON_PULL = {"github.event_name": "pull_request", "github.ref": "refs/pull/7/merge"}
BUILD = "jobs:\n  build:\n    steps:\n      - run: make\n"


def found(workflow, *listed, others=None, values=ON_PULL):
    contents = {PATH: workflow, **(others or {})} if workflow else {}
    snapshot = Snapshot(Tree(contents), None)
    snapshot.add({path: text.encode() for path, text in contents.items()})
    jobs = listed or [ListedJob("build", True)]
    return job_that_may_deploy(WorkflowFiles(snapshot), PATH if workflow else "", jobs, values)


def with_job(text, key="last"):
    return f"{BUILD}  {key}:\n{indent(dedent(text), '    ')}\n"


@pytest.mark.parametrize(
    "name",
    ["deploy", "Deploy to staging", "deployProd", "publish-npm", "release", "Create Release",
     "build (deploy)", "Push Docker image", "upload_to_pypi", "Publish test build and deploy",
     "CD", "Production", "Upload to S3", "distribute"],
)  # fmt: skip
def test_these_names_deploy(name):
    assert is_deploy_name(name)


@pytest.mark.parametrize(
    "name",
    ["test", "build (Release, x64)", "Build release", "Publish test results", "Upload artifact",
     "relationship tests", "pre-push hooks", "Upload coverage", "CI/CD", "Check that it is publishable"],
)  # fmt: skip
def test_these_names_do_not(name):
    assert not is_deploy_name(name)


@pytest.mark.parametrize(
    "script",
    ["npm ci && npm publish", "twine upload dist/*", "docker push shop:latest", "git push origin HEAD",
     "docker buildx build \\\n  --push .", "./scripts/deploy.sh prod", "make deploy", "mvn -B deploy",
     "./gradlew publishToSonatype", "terraform -chdir=infra apply", "kubectl apply -f k8s/",
     "gh release create v1", "aws s3 sync site/ s3://bucket", "npx semantic-release", "npm run docs:deploy",
     "echo \"url=$(vercel --prod)\"", "cargo publish --dry-run; cargo publish", "ssh me@host ./restart",
     "npm run 'deploy'", "helm upgrade --install shop .", "firebase appdistribution:distribute app.apk",
     "supabase db push", "aws lambda update-function-code --function-name a", "python make.py --upload"],
)  # fmt: skip
def test_these_scripts_deploy(script):
    assert is_deploy_script(script)


@pytest.mark.parametrize(
    "script",
    ["cargo build --release", "cmake --build . --config Release", "npm publish --dry-run",
     "echo Ready to deploy", "# deploy later\nmake", "cd deploy && pytest", "pytest deploy/tests",
     "docker build -t shop .", "terraform plan", "git pull"],
)  # fmt: skip
def test_these_scripts_do_not(script):
    assert not is_deploy_script(script)


@pytest.mark.parametrize(
    ("uses", "deploys"),
    [
        ("actions/deploy-pages@v4", True),
        ("pypa/gh-action-pypi-publish@release/v1", True),
        ("softprops/action-gh-release@v2", True),
        ("peaceiris/actions-gh-pages@v4", True),
        ("ruby/setup-ruby@release/v1", False),
        ("EnricoMi/publish-unit-test-result-action@v2", False),
        ("actions/upload-artifact@v4", False),
    ],
)
def test_an_action_is_judged_by_its_name(uses, deploys):
    assert is_deploy_action(uses) is deploys


@pytest.mark.parametrize(
    "job",
    [
        "environment: {name: production}",
        "permissions: {packages: write}",
        "permissions: write-all",
        "name: Roll out the release",
        "steps: [{run: npm publish}]",
        "steps: [{uses: docker/build-push-action@v6, with: {push: true}}]",
        "steps: [{uses: docker/build-push-action@v6, with: {push: '${{ inputs.push }}'}}]",
        "steps: [{uses: nick-fields/retry@v3, with: {command: npm publish}}]",
        "uses: other/workflows/.github/workflows/last.yml@v1",
        "environment: live\nif: github.ref == 'refs/heads/main' || vars.ALWAYS",
    ],
)
def test_a_job_that_needs_the_failed_one_is_started_with_it(job):
    assert found(with_job(f"needs: [build]\n{job}")) == "last"
    assert found(with_job(job)) is None


@pytest.mark.parametrize(
    "job",
    [
        "environment: live\nif: github.event_name == 'push' && !cancelled()",
        "environment: live\nif: ${{ startsWith(github.ref, 'refs/tags/') }}",
        "steps: [{run: npm publish, if: github.ref == 'refs/heads/main'}]",
        "steps:\n- uses: docker/build-push-action@v6\n  with:\n    push: ${{ github.event_name != 'pull_request' }}",
    ],
)
def test_what_this_run_cannot_reach_does_not_count(job):
    assert found(with_job(f"needs: build\n{job}")) is None


@pytest.mark.parametrize(
    ("job", "deploys"),
    [
        ("steps: [{run: ./post.py, env: {KEY: '${{ secrets.BLOG_KEY }}'}}]", True),
        ("env: {ALL: '${{ toJSON(secrets) }}'}", True),
        ("permissions: {id-token: write}", True),
        ("steps: [{run: make, env: {KEY: '${{ secrets.GITHUB_TOKEN }}'}}]", False),
        ("steps: [{uses: codecov/codecov-action@v5, with: {token: '${{ secrets.CODECOV_TOKEN }}'}}]", False),
    ],
)  # fmt: skip
def test_outside_a_pull_request_the_means_to_deploy_are_enough(job, deploys):
    workflow = with_job(f"needs: build\n{job}")
    assert (found(workflow, values={"github.event_name": "push"}) == "last") is deploys
    assert found(workflow) is None


def test_a_job_that_has_run_is_not_ruled_out_by_its_condition():
    workflow = with_job("environment: live\nif: github.ref == 'refs/tags/v1'")
    assert found(workflow, ListedJob("last", True)) == "last"


@pytest.mark.parametrize("workflow", ["jobs: [", with_job("needs: build\nuses: ./absent.yml")])
def test_a_file_that_cannot_be_read_is_not_taken_for_harmless(workflow):
    with pytest.raises(WorkflowUnread):
        found(workflow)


def test_the_chain_of_needs_is_followed():
    workflow = (
        with_job("needs: middle\nenvironment: live") + "  middle:\n    needs: [Build, last]\n"
    )
    assert found(workflow) == "last"


def test_a_matrix_job_is_known_by_its_listed_name():
    workflow = with_job("name: Test ${{ matrix.os }}\nstrategy: {matrix: {os: [a, b]}}", key="test")
    workflow += "  site:\n    needs: build\n    environment: live\n"
    assert found(workflow, ListedJob("Test b", True)) is None
    assert found(workflow, ListedJob("build", True)) == "site"


def test_if_the_failed_job_is_not_in_the_file_any_job_may_need_it():
    assert found(with_job("environment: live"), ListedJob("renamed", True)) == "last"


def test_the_repositorys_own_workflows_and_actions_are_read():
    called = {
        ".github/workflows/inner.yml": "jobs:\n  a:\n    steps: [{uses: ./.github/actions/b}]"
    }
    workflow = with_job("needs: build\nuses: ./.github/workflows/inner.yml")
    for script, expected in (("make", None), ("twine upload dist/*", "last")):
        action = {".github/actions/b/action.yml": f"runs:\n  steps: [{{run: {script}}}]"}
        assert found(workflow, others=called | action) == expected


def test_a_workflow_that_calls_itself_ends():
    assert found(with_job(f"needs: build\nuses: ./{PATH}")) is None


def test_another_repositorys_workflow_that_has_run_is_judged_by_the_listed_names():
    workflow = "jobs:\n  ci:\n    uses: other/workflows/.github/workflows/node.yml@v1\n"
    test = ListedJob("ci / test", True, ["Run tests"])
    assert found(workflow, test) is None
    assert found(workflow, test, ListedJob("ci / publish", False)) == "ci / publish"


def test_without_the_file_the_names_and_the_log_decide():
    assert found("", ListedJob("build", True, ["Compile"], ["make"])) is None
    assert found("", ListedJob("build", True, ["Deploy"])) == "build"
    assert found("", ListedJob("build", True, scripts=["docker push shop"])) == "build"
    assert found("", ListedJob("build", True), ListedJob("deploy", False)) == "deploy"


def test_a_workflows_name_counts_only_for_its_only_job():
    assert found(f"name: Release\n{BUILD}") == "build"
    assert found("name: Build and deploy\n" + with_job("steps: []")) is None
