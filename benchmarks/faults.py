"""The long fault run: the storm of tests/faults, with more pull requests and disruptions.

It runs on SQLite, and with TEST_POSTGRES_URL set (`.ci/postgres run ...`) on two replicas as well.
A storm that leaves a problem keeps its servers' logs and says where.
"""

import argparse
import asyncio
import os
import shutil
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from bot.server.process import ServerProcess
from tests.faults.storm import Storm
from tests.postgres import fresh_database


async def weather(seed, postgres_url, waves, pulls):
    folder = Path(tempfile.mkdtemp(prefix="whyred-faults-"))
    started = time.monotonic()
    async with Storm(folder, seed, postgres_url, accounts=20, server_type=ServerProcess) as storm:
        await storm.rage(waves, pulls)
        problems = await storm.settle(wait_for_delayed=True, seconds=1800)
        problems += [f"publishing again wrote {each}" for each in await storm.writes_in_calm()]
    where = "two replicas on PostgreSQL" if postgres_url else "SQLite"
    print(
        f"seed {seed}, {where}: {len(storm.stories)} pull requests, {len(problems)} problems "
        f"(target 0), {time.monotonic() - started:.0f} s"
    )
    print("  " + ", ".join(f"{name} {count}" for name, count in sorted(storm.happened.items())))
    if problems:
        print(*problems, f"the servers' logs are in {folder}", sep="\n")
    else:
        shutil.rmtree(folder)
    return not problems


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[2])
    parser.add_argument("--waves", type=int, default=10, help="each has one disruption")
    parser.add_argument("--pulls", type=int, default=100, help="pull requests opened in each wave")
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    servers = [None]
    if postgres := os.environ.get("TEST_POSTGRES_URL"):
        servers.append(postgres)
    else:
        print("TEST_POSTGRES_URL is not set, so replicas are left out.")
    results = []
    for seed in args.seeds:
        for server in servers:
            with fresh_database(server) if server else nullcontext() as url:
                results.append(asyncio.run(weather(seed, url, args.waves, args.pulls)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
