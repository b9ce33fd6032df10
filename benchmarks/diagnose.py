"""Time and memory of `whyred diagnose`, whole process, beside grep and `python -c pass`.

The ordinary text is the corpus's `tune` logs from GitHub Actions, over and over, followed by a
failure: the failed logs as many steps, and their passing twins as one step.
Each figure is the median CPU time of a few runs, and the highest peak of memory. All three
programs have one thread, so on an idle machine that is their wall time too.
"""

import argparse
import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
from itertools import count, cycle, islice
from pathlib import Path

MB = 1_000_000
WHYRED = [str(Path(sys.executable).with_name("whyred")), "diagnose", "--format", "json"]
GREP = ["grep", "-ciE", "error|fail|exception|panic|fatal"]
STAMP = b"2026-01-02T03:04:05.1234567Z "
CAUSE = "KeyError: 'needle'"
MEMORY_MB = 150


def stamped(text):
    return b"".join(STAMP + line.encode() + b"\n" for line in text.split("\n"))


START = stamped("##[group]Run pytest\npytest\nshell: /usr/bin/bash -e {0}\n##[endgroup]")
FAILURE = stamped(
    'Traceback (most recent call last):\n  File "/home/runner/work/shop/shop/tax.py", line 41,'
    f" in <module>\n    rate = RATES[region]\n{CAUSE}"
)
END = stamped("##[error]Process completed with exit code 1.\nCleaning up orphan processes")


def real_logs(corpus, key):
    cases = map(json.loads, (corpus / "tune.jsonl").read_text(encoding="utf-8").splitlines())
    paths = [corpus / case[key] for case in cases if case["set"] == "actions" and case.get(key)]
    for path in cycle(paths):
        yield gzip.decompress(path.read_bytes())


def in_one_job(logs):
    return (log.replace(b"Cleaning up orphan processes", b"") for log in logs)


def in_one_step(logs):
    for log in in_one_job(logs):
        log = log.replace(b"##[error]Process completed", b"Process completed")
        yield log.replace(b"##[group]Run ", b"##[group]").replace(b"Post job cleanup.", b"")


def all_errors():
    for file in count():
        lines = (f"src/f{file}.c:{n}:3: error: unknown type name 'kind{n}'" for n in range(1, 500))
        yield stamped("\n".join(lines))


def nested_tracebacks():
    for depth in count():
        yield stamped(
            f'Traceback (most recent call last):\n  File "app/m{depth}.py", line 7, in step\n'
            f"    step()\nValueError: level {depth}\n\n"
            "During handling of the above exception, another exception occurred:\n"
        )


def write(path, size, pieces, first=START, last=FAILURE + END):
    with path.open("wb") as file:
        file.write(first)
        while file.tell() < size:
            file.write(next(pieces))
        file.write(last)
    return path


def measure(argv, runs):
    """Median seconds, peak MB, and the last run's output."""
    # An installed program has its bytecode.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    times, peak = [], 0
    for _ in range(runs):
        # A pipe, since grep stops at its first match when its output is /dev/null.
        with subprocess.Popen(argv, stdout=subprocess.PIPE, env=env) as process:
            output = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        times.append(usage.ru_utime + usage.ru_stime)
        peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MB)
    return statistics.median(times), peak, output


def diagnose(path, runs):
    seconds, peak, output = measure([*WHYRED, "--conclusion", "failure", str(path)], runs)
    return seconds, peak, [one["headline"] for one in json.loads(output)["findings"]]


def row(name, figures, target, met):
    print(f"{name:36} {figures:50} {'met' if met else 'MISSED':6} {target}", flush=True)
    return met


def small(corpus, path):
    """The corpus's logs of about 100 KB; the slowest one counts."""
    results = []
    for packed in sorted(corpus.glob("*/tune/*.log.gz")):
        data = gzip.decompress(packed.read_bytes())
        if 90_000 <= len(data) <= 110_000 and ".green" not in packed.name:
            path.write_bytes(data)
            bare = measure([sys.executable, "-c", "pass"], 7)[0]
            seconds = diagnose(path, 7)[0]
            results.append((seconds / bare, seconds))
    (ratio, seconds), worst = sorted(results)[len(results) // 2], max(results)[0]
    figures = f"{seconds * 1000:.0f} ms, {ratio:.1f} x; slowest of {len(results)}: {worst:.1f} x"
    yield row("100 KB", figures, "15 x python -c pass", worst <= 15)


def ordinary_log(corpus, shape, path, size):
    text = real_logs(corpus, "green" if shape == "one step" else "log")
    if shape == "many steps":
        return write(path, size, in_one_job(text), b"", START + FAILURE + END)
    return write(path, size, in_one_step(text))


def large(corpus, path, gigabyte):
    ordinary = {}
    for shape in ("many steps", "one step", "one step of failed logs"):
        ordinary_log(corpus, shape, path, 100 * MB)
        grep = measure([*GREP, str(path)], 5)[0]
        seconds, peak, found = diagnose(path, 5)
        figures = f"{seconds:.2f} s, {seconds / grep:.1f} x ({grep:.2f} s), {peak:.0f} MB"
        # Among the failures of 150 other logs in one step, no cause is the right one.
        right = found[0] == CAUSE or "failed logs" in shape
        yield row(f"100 MB, {shape}", figures, "10 x grep", seconds <= 10 * grep and right)
        ordinary[shape] = seconds
    yield from hostile(path, min(ordinary.values()))
    if gigabyte:
        yield from huge(corpus, path, ordinary)


def hostile(path, ordinary):
    texts = {
        "all errors": all_errors(),
        "one line": cycle([b"error: something failed, and so on; " * 1000]),
        "nested tracebacks": nested_tracebacks(),
    }
    for name, pieces in texts.items():
        seconds, peak, _ = diagnose(write(path, 100 * MB, pieces), 3)
        figures = f"{seconds:.2f} s, {seconds / ordinary:.1f} x, {peak:.0f} MB"
        met = seconds <= 5 * ordinary and peak < MEMORY_MB
        yield row(f"100 MB, {name}", figures, "5 x the fastest ordinary, 150 MB", met)


def huge(corpus, path, ordinary):
    for shape in ("many steps", "one step"):
        seconds, peak, found = diagnose(ordinary_log(corpus, shape, path, 1000 * MB), 1)
        figures = f"{seconds:.1f} s, {seconds / ordinary[shape]:.1f} x, {peak:.0f} MB"
        met = seconds <= 10 * ordinary[shape] and peak < MEMORY_MB and found[0] == CAUSE
        yield row(f"1 GB, {shape}", figures, "10 x its 100 MB, 150 MB", met)
    passing = in_one_step(real_logs(corpus, "green"))
    lead = b"".join(islice(passing, 60))[:900_000].rpartition(b"\n")[0] + b"\n"
    write(path, 1000 * MB, passing, START + lead + FAILURE, END)
    seconds, peak, found = diagnose(path, 1)
    place = f"finding {found.index(CAUSE) + 1}" if CAUSE in found else "not found"
    figures = f"{seconds:.1f} s, {peak:.0f} MB, {place}"
    yield row("1 GB, cause at 0.9 MB", figures, "found", CAUSE in found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--no-gigabyte", action="store_true", help="needs 1 GB less of disk")
    args = parser.parse_args()
    if not (args.corpus / "tune.jsonl").exists():
        sys.exit(f"no corpus in {args.corpus}; name its folder with CORPUS=")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "job.log"
        rows = [*small(args.corpus, path), *large(args.corpus, path, not args.no_gigabyte)]
    sys.exit(not all(rows))


if __name__ == "__main__":
    main()
