"""Latency, memory and API calls of the real server, on SQLite, against the stand-in GitHub.

The stand-in and the senders share this process and the machine, so their time is in the figures;
a network's is not. Writes are not paced. Memory is read from /proc, so it needs Linux.
"""

import argparse
import asyncio
import json
import statistics
import sys
import tempfile
import time
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from benchmarks.diagnose import END, FAILURE, MB, START, in_one_step, real_logs, stamped, write
from bot.demo.github import StandIn
from bot.server.process import ServerProcess
from tests.failing import fail_a_pull, server_for
from tests.harness.jobs import CANCELED, FAIL_FAST, FILES, failed, job_with, many_errors, workflows

DELIVERIES, SENDERS = 1000, 50
LARGE_RUNS, LARGE_JOBS = 2, 3
DRAIN_SECONDS = 300


def filler(corpus):
    if (corpus / "tune.jsonl").exists():
        return in_one_step(real_logs(corpus, "log"))
    return (stamped(f"tests/test_{n}.py::test_error_path PASSED [ 50%]") * 100 for n in count())


def verdict(measure, figure, target, is_met):
    print(f"{'ok  ' if is_met else 'MISS'} {measure}: {figure} (target: {target})", flush=True)
    return is_met


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / MB


@asynccontextmanager
async def serving(folder, **settings):
    async with (
        StandIn(limits=False) as github,
        server_for(github, folder, ServerProcess, **settings) as server,
    ):
        github.webhook_url = server.webhook_url
        yield github, server


async def time_to_comment(folder, corpus):
    text = filler(corpus)
    async with serving(folder) as (github, server):
        repository, times = github.repository(files=FILES | workflows("ci")), []
        for _ in range(21):
            body = write(folder / "job.log", MB, text, last=b"").read_bytes()[:MB]
            log = body[: body.rindex(b"\n") + 1] + FAILURE + END
            pull = repository.open_pull()
            event = github.events.workflow_run(repository.run(pull, [replace(failed(), log=log)]))
            started = time.perf_counter()
            await github.deliver(event)
            await github.until(lambda pull=pull: pull.app_comments)
            times.append(time.perf_counter() - started)
            await server.idle()
    median = statistics.median(times)
    figure = f"median {median:.2f} s of {len(times)}; the first, with cold caches, {times[0]:.2f} s"
    return verdict("webhook to comment, one job of 1 MB", figure, "under 1 s", median < 1)


async def burst(folder, corpus):
    text = write(folder.parent / "large.log", 30 * MB, filler(corpus), b"", b"").read_bytes()
    is_over, streamed = False, 0

    def large_log():
        """At least 100 MB, and as much more as it takes to outlast the burst."""
        nonlocal streamed
        yield START
        for turn in count():
            for start in range(0, len(text), 1 << 18):
                streamed += 1 << 18
                yield text[start : start + (1 << 18)]
            if is_over and (turn + 1) * len(text) >= 100 * MB:
                break
        yield FAILURE + END

    async with serving(folder) as (github, server):
        repositories = [github.repository(f"org{n}/shop", files=FILES) for n in range(20)]
        failures = [fail_a_pull(github, repository=repositories[n % 20]) for n in range(DELIVERIES)]
        events = iter([event for _, event in failures if event.body])
        pulls = [pull for pull, _ in failures]
        for repository in repositories[:LARGE_RUNS]:
            pulls.append(repository.open_pull())
            jobs = [replace(failed(f"large {n}"), log=large_log) for n in range(LARGE_JOBS)]
            await github.deliver(github.events.workflow_run(repository.run(pulls[-1], jobs)))
        await github.until(lambda: len(github.downloads) == LARGE_RUNS * LARGE_JOBS)

        answers = []

        async def sender():
            for event in events:
                started = time.perf_counter()
                status = await github.deliver(event)
                answers.append((time.perf_counter() - started, status))

        started = time.perf_counter()
        await asyncio.gather(*(sender() for _ in range(SENDERS)))
        sent, is_over = time.perf_counter() - started, True
        with suppress(TimeoutError):
            await github.until(lambda: all(p.app_comments for p in pulls), seconds=DRAIN_SECONDS)
        drained, done = time.perf_counter() - started, sum(bool(p.app_comments) for p in pulls)
        peak = peak_megabytes(server.pid)
    accepted = sum(status == 202 for _, status in answers)
    percentiles = statistics.quantiles((seconds for seconds, _ in answers), n=100)
    measure = f"{DELIVERIES:,} deliveries from {SENDERS} senders during large scans"
    is_met = verdict(
        measure,
        f"{accepted} accepted, median {percentiles[49]:.2f} s, p99 {percentiles[98]:.2f} s, "
        f"peak {peak:.0f} MB",
        "all, p99 under 2 s, under 400 MB",
        accepted == DELIVERIES and percentiles[98] < 2 and peak < 400,
    )
    print(
        f"     sent in {sent:.1f} s; {done:,} of {len(pulls):,} comments after {drained:.0f} s; "
        f"{LARGE_RUNS * LARGE_JOBS} large logs came to {streamed / MB:,.0f} MB"
    )
    return is_met


async def api_calls(folder, _corpus):
    results = []
    async with serving(folder) as (github, server):
        repository = github.repository(files=FILES | workflows("ci"))
        base = repository.run("main", [failed()])
        for event in (github.events.workflow_run(base), fail_a_pull(github, "x", repository)[1]):
            await github.deliver(event)
            await server.idle()
        for n, c, fork in ((1, 0, False), (1, 0, True), (5, 10, False), (20, 40, True)):
            options = {"conclusion": "cancelled", "annotations": [FAIL_FAST, CANCELED]}
            cancelled = [job_with(f"other {i}", CANCELED, **options) for i in range(c)]
            pull = repository.open_pull(
                fork=fork, files={"shop/tax.py": FILES["shop/tax.py"] + "\n"}
            )
            before = len(github.requests)
            await github.deliver(
                github.events.workflow_run(repository.run(pull, many_errors(n) + cancelled))
            )
            await server.idle()
            calls, allowed = len(github.requests) - before, 2 * n + c + 15
            measure = f"API calls, {n} failed and {c} cancelled jobs{', from a fork' * fork}"
            is_met = calls <= allowed and len(pull.app_comments) == 1
            results.append(verdict(measure, calls, f"at most {allowed}", is_met))
    return all(results)


async def behind_strangers(folder, corpus):
    """How long a small run waits while another installation keeps the server busy."""
    large = write(folder.parent / "large.log", 100 * MB, filler(corpus), START, FAILURE + END)
    costly = write(folder.parent / "costly.log", 10 * MB, filler(corpus), START, FAILURE + END)
    rules = [{"id": f"r{n}", "pattern": f"[a-m][^\\n]{{150}}QZ{n}"} for n in range(50)]
    loads = {
        "300 runs": (300, failed(), {}),
        "8 logs of 100 MB": (8, replace(failed(), log=large), {}),
        "8 logs of 10 MB under 50 costly rules": (
            8,
            replace(failed(), log=costly),
            {".github/whyred.yml": json.dumps({"rules": rules})},
        ),
    }
    results = []
    for name, (runs, job, files) in loads.items():
        async with serving(folder / str(len(results)), SHUTDOWN_TIMEOUT_SECONDS=1) as (
            github,
            server,
        ):
            await github.deliver(fail_a_pull(github)[1])
            await server.idle()
            busy = github.repository("busy/shop", files=FILES | files)
            pulls = [busy.open_pull() for _ in range(runs)]
            events = [github.events.workflow_run(busy.run(pull, [job])) for pull in pulls]
            await asyncio.gather(*map(github.deliver, events))
            await github.until(lambda: len(github.downloads) > 1)
            waits = []
            while len(waits) < 3 and not all(pull.app_comments for pull in pulls):
                pull, event = fail_a_pull(github)
                started = time.perf_counter()
                await github.deliver(event)
                await github.until(lambda pull=pull: pull.app_comments)
                waits.append(time.perf_counter() - started)
        figure = f"{max(waits):.1f} s, the longest of {len(waits)}"
        results.append(verdict(f"a comment behind another's {name}", figure, "5 s", max(waits) < 5))
    return all(results)


async def under_rate_limits(folder, _corpus):
    async with serving(folder) as (github, server):
        pull = github.repository(files=FILES).open_pull()
        for n in range(1, 50):
            github.faults.add("secondary", path="^/repos/", skip=200 * n)
        run = pull.repo.run(pull, [failed(f"test ({n})") for n in range(256)])
        await github.deliver(github.events.workflow_run(run))
        await server.idle()
        is_told = "behind 256 failed jobs" in repr(pull.app_comments)
        downloads, limits = len(github.downloads), github.faults.injected["secondary"]
    figure = (
        f"{downloads} downloads through {limits} limits, {'all' if is_told else 'not all'} told"
    )
    measure = "256 failed jobs with a rate limit after every 200 calls"
    return verdict(measure, figure, "256, all told", is_told and downloads == 256)


MEASURES = {
    "comment": time_to_comment,
    "calls": api_calls,
    "limits": under_rate_limits,
    "fairness": behind_strangers,
    "burst": burst,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, default=Path("../shared/corpus"))
    parser.add_argument("--only", choices=MEASURES)
    args = parser.parse_args()
    if not (args.corpus / "tune.jsonl").exists():
        print(f"No corpus at {args.corpus}: the logs are made up, and easier than real ones.")
    with tempfile.TemporaryDirectory(prefix="whyred-bench-") as folder:
        results = [
            asyncio.run(measure(Path(folder, name), args.corpus))
            for name, measure in MEASURES.items()
            if args.only in (None, name)
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
