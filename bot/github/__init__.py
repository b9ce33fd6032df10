"""The client for the parts of GitHub's REST API that whyred needs. Only it imports githubkit.

    async with App(app_id, private_key, api_url) as app:
        repository = app.repository(installation_id, repository_id, "octo/shop")
        for job in await repository.jobs(run_id, attempt):
            print(job.name, job.conclusion)

Every API call is a method of `App`, `TokenClient` or `Repository`, and raises only `GitHubError`.
Reads and repeatable writes are tried a few times. A write that a retry could apply twice is sent
once. If it raises `Unavailable`, it may have been applied, so read before writing again. The client
waits for a rate limit only as long as `Patience` allows.

githubkit sends the requests and signs the App's token. Where this package does something that
githubkit also offers, a comment there says why.
"""

from bot.github.addresses import PUBLIC_API, web_url
from bot.github.app import App
from bot.github.app_models import AppInfo, Delivery, HookConfig, Installation, Registration
from bot.github.client import TokenClient
from bot.github.downloads import Download
from bot.github.errors import (
    BadCredentials,
    Forbidden,
    GitHubError,
    Gone,
    NotFound,
    RateLimited,
    Rejected,
    ReserveReached,
    Suspended,
    TooLarge,
    Unavailable,
    Uninstalled,
)
from bot.github.models import (
    ANNOTATIONS_PER_REQUEST,
    Annotation,
    Button,
    CheckOutput,
    CheckRun,
    Comment,
    Comparison,
    DatedPull,
    FileChange,
    GitTree,
    Issue,
    LineComment,
    Permission,
    Pull,
    Reaction,
    RepositoryInfo,
    RunArtifact,
    RunPull,
    Workflow,
    WorkflowJob,
    WorkflowJobStep,
    WorkflowRun,
)
from bot.github.repository import Repository
from bot.github.tuning import ApiCall, Observer, Patience, WritePace

__all__ = [
    "ANNOTATIONS_PER_REQUEST",
    "PUBLIC_API",
    "Annotation",
    "ApiCall",
    "App",
    "AppInfo",
    "BadCredentials",
    "Button",
    "CheckOutput",
    "CheckRun",
    "Comment",
    "Comparison",
    "DatedPull",
    "Delivery",
    "Download",
    "FileChange",
    "Forbidden",
    "GitHubError",
    "GitTree",
    "Gone",
    "HookConfig",
    "Installation",
    "Issue",
    "LineComment",
    "NotFound",
    "Observer",
    "Patience",
    "Permission",
    "Pull",
    "RateLimited",
    "Reaction",
    "Registration",
    "Rejected",
    "Repository",
    "RepositoryInfo",
    "ReserveReached",
    "RunArtifact",
    "RunPull",
    "Suspended",
    "TokenClient",
    "TooLarge",
    "Unavailable",
    "Uninstalled",
    "Workflow",
    "WorkflowJob",
    "WorkflowJobStep",
    "WorkflowRun",
    "WritePace",
    "web_url",
]
