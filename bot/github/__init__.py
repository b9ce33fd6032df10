"""GitHub's REST API, as far as whyred needs it. The only code that knows githubkit.

    async with App(app_id, private_key, api_url) as app:
        repository = app.repository(installation_id, repository_id, "octo/shop")
        for job in await repository.jobs(run_id, attempt):
            print(job.name, job.conclusion)

Every call raises a `GitHubError` and nothing else. Reads and repeatable writes are tried a few
times. A write that would be doubled by repeating it is sent once; if that raises `Unavailable`,
it may have been applied, so read before writing again. A rate limit is waited for only as far as
`Patience` says.
"""

from bot.github.addresses import PUBLIC_API, web_url
from bot.github.app import App
from bot.github.app_models import AppInfo, Delivery, HookConfig, Installation, Registration
from bot.github.client import Client
from bot.github.downloads import Download
from bot.github.errors import (
    AtTheReserve,
    BadCredentials,
    Forbidden,
    GitHubError,
    Gone,
    NotFound,
    RateLimited,
    Rejected,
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
    FileChange,
    GitTree,
    LineComment,
    Permission,
    Pull,
    Reaction,
    RepositoryInfo,
    RunPull,
    WorkflowJob,
    WorkflowRun,
    WorkflowStep,
)
from bot.github.repository import Repository
from bot.github.tuning import Call, Observer, Patience, WritePace

__all__ = [
    "ANNOTATIONS_PER_REQUEST",
    "PUBLIC_API",
    "Annotation",
    "App",
    "AppInfo",
    "AtTheReserve",
    "BadCredentials",
    "Button",
    "Call",
    "CheckOutput",
    "CheckRun",
    "Client",
    "Comment",
    "Comparison",
    "Delivery",
    "Download",
    "FileChange",
    "Forbidden",
    "GitHubError",
    "GitTree",
    "Gone",
    "HookConfig",
    "Installation",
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
    "RunPull",
    "Suspended",
    "TooLarge",
    "Unavailable",
    "Uninstalled",
    "WorkflowJob",
    "WorkflowRun",
    "WorkflowStep",
    "WritePace",
    "web_url",
]
