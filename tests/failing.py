"""Failed jobs whose right report is known, and a server to send them to."""

from bot.demo.github import Job, Step
from bot.server.process import ServerProcess

SOURCE = "shop/tax.py"
FILES = {SOURCE: "".join(f"rate_{line} = RATES[region]\n" for line in range(1, 200))}
_STEPS = (Step("Set up job"), Step("Test", "failure"))
_TIME = "2026-01-02T03:04:05.1234567Z "


def log_lines(*lines):
    return "".join(f"{_TIME}{line}\n" for line in lines).encode()


START = log_lines("##[group]Run python -m shop", "python -m shop", "##[endgroup]")


def ending(key, line=41):
    return log_lines(
        "Traceback (most recent call last):",
        f'  File "/home/runner/work/shop/shop/{SOURCE}", line {line}, in rate_for',
        f"    rate_{line} = RATES[region]",
        f"KeyError: '{key}'",
        "##[error]Process completed with exit code 1.",
    )


def failed_job(name="test", key="region", line=41, **fields):
    """Its report names `KeyError: 'KEY'`, and annotates that line of SOURCE."""
    return Job(name, **{"log": START + ending(key, line), "steps": _STEPS, **fields})


def server_for(github, folder, **settings):
    unpaced = {"WRITES_PER_MINUTE": 100_000, "WRITES_PER_HOUR": 1_000_000}
    return ServerProcess(folder, **{**github.environment(), **unpaced, **settings})


def fail_a_pull(github, key="region", repository=None):
    """A pull request with one failed run, and the event that says so."""
    repository = repository or github.repository(
        f"octo/shop-{len(github.repositories)}", files=FILES
    )
    pull = repository.open_pull()
    return pull, github.events.workflow_run(repository.run(pull, [failed_job(key=key)]))


def reports(pull, key="region"):
    """Whether the pull request has exactly one comment, and it names the error."""
    return [f"KeyError: '{key}'" in comment.body for comment in pull.app_comments] == [True]
