"""Jobs and logs of a small Python project, as the runner writes them."""

from bot.demo.github import FakeJob, FakeStep

WORKSPACE = "/home/runner/work/shop/shop"
HEADLINE = "KeyError: 'region'"
OTHER = "ValueError: the currency is unknown"
EXIT = "##[error]Process completed with exit code 1."

TIMED_OUT = "The job has exceeded the maximum execution time of 20m0s"
FAIL_FAST = 'The strategy configuration was canceled because "test._3_11" failed'
SUPERSEDED = "Canceling since a higher priority waiting request for ci-change-1 exists"
BY_PERSON = "The run was canceled by @maria."
CANCELED = "The operation was canceled."
BAD_GATEWAY = "curl: (22) The requested URL returned error: 502"
RUNNER_LOST = "The hosted runner lost communication with the server."
NO_RUNNER = "The job was not acquired by Runner of type hosted even after multiple attempts"


def numbered(count=120, prefix="line"):
    return "".join(f"{prefix}_{number} = {number}\n" for number in range(1, count + 1))


FILES = {path: numbered() for path in ("shop/tax.py", "shop/cart.py", "tests/test_cart.py")}


def workflows(*names):
    """Files in which the steps of `job_with` are written, whatever the job's name."""
    steps = (
        "      - uses: actions/checkout@v5\n      - name: Run tests\n        run: python -m shop\n"
    )
    text = f"jobs:\n  any:\n    name: ${{{{ matrix.name }}}}\n    steps:\n{steps}"
    return {f".github/workflows/{name}.yml": text for name in names}


def step_log(*lines, command="python -m shop"):
    opening = [
        "Current runner version: '2.336.0'",
        "##[group]Run actions/checkout@v5",
        "##[endgroup]",
        f"Working directory is '{WORKSPACE}'",
        f"##[group]Run {command}",
        f"\x1b[36;1m{command}\x1b[0m",
        "shell: /usr/bin/bash -e {0}",
        "##[endgroup]",
    ]
    return "".join(f"2026-01-02T03:04:05.1234567Z {line}\n" for line in (*opening, *lines)).encode()


def traceback(error=HEADLINE, path="shop/tax.py", line=41, root=WORKSPACE):
    return [
        "Traceback (most recent call last):",
        f'  File "{root}/{path}", line {line}, in rate_for',
        "    return look_up(order)",
        error,
    ]


def job_with(name, *lines, conclusion="failure", command="python -m shop", **options):
    steps = [
        FakeStep("Set up job"),
        FakeStep("Run actions/checkout@v5"),
        FakeStep("Run tests", conclusion),
    ]
    return FakeJob(name, conclusion, log=step_log(*lines, command=command), steps=steps, **options)


def failed(name="test", error=HEADLINE, **place):
    return job_with(name, *traceback(error, **place), EXIT)


def unclear(name="test"):
    return job_with(name, "preparing the orders", "done with 12 orders", EXIT)


def word(number):
    """Letters in place of digits, which fingerprints disregard."""
    return "".join("ghijklmnop"[int(digit)] for digit in f"{number:04}")


def many_errors(count):
    """Jobs with a cause and a line each."""
    return [failed(f"shard {n}", f"ValueError: no {word(n)}", line=n + 1) for n in range(count)]


def passed(name="test"):
    return job_with(name, "all is well", conclusion="success")


def running(name="test"):
    return FakeJob(name, None)


def cancelled(name, reason):
    lines = ("waiting for the warehouse", f"##[error]{CANCELED}")
    return job_with(name, *lines, conclusion="cancelled", annotations=[reason, CANCELED])


def gate(name="all green"):
    script = (
        """if [[ "true" == "true" ]]; then echo "One or more required jobs failed"; exit 1; fi"""
    )
    return job_with(name, "One or more required jobs failed", EXIT, command=script)


def download_failed(name="docs", command="curl -fsSLO https://files.kiln-supply.org/glazes.tgz"):
    """A job whose only cause is transient."""
    return job_with(
        name, BAD_GATEWAY, "##[error]Process completed with exit code 22.", command=command
    )


def lost_runner(name="docs"):
    steps = [FakeStep("Set up job"), FakeStep("Run tests", None)]
    return FakeJob(name, steps=steps, annotations=[RUNNER_LOST])


def never_started(name="docs"):
    return FakeJob(name, "cancelled", annotations=[NO_RUNNER])
