"""Time and memory of `whyred diagnose`, whole process, beside grep and the release.

The ordinary text is the corpus's `tune` logs from GitHub Actions, over and over, followed by a
failure: the failed logs as many steps, and their passing twins as one step.
Programs that are compared take turns. Each figure is the median CPU time of a few runs, and the
highest peak of memory. All have one thread, so on an idle machine that is their wall time too.
"""

import argparse
import gzip
import io
import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from itertools import count, cycle, islice
from pathlib import Path
from typing import NamedTuple

MB = 1_000_000
HERE = Path(__file__).parent.parent
WHYRED = [sys.executable, "-m", "bot", "diagnose", "--conclusion", "failure"]
GREP = ["grep", "-ciE", "error|fail|exception|panic|fatal"]
STAMP = b"2026-01-02T03:04:05.1234567Z "
CAUSE = "KeyError: 'needle'"
RELEASE = "4cc22b9"
"""A log of the usual size may take no longer than it did there."""
TIMES_GREP = {"many steps": 3, "one step": 6, "one step of failed logs": 6}
MEMORY_MB = 60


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


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    output: bytes

    @property
    def headlines(self):
        return [finding["headline"] for finding in json.loads(self.output)["findings"]]


def run(argv, folder):
    # An installed program has its bytecode, and `python -m` must take the folder's own package.
    unset = ("PYTHONDONTWRITEBYTECODE", "PYTHONSAFEPATH")
    env = {name: value for name, value in os.environ.items() if name not in unset}
    # A pipe, since grep stops at its first match when its output is /dev/null.
    with subprocess.Popen(argv, stdout=subprocess.PIPE, env=env, cwd=folder) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(argv)} failed in {folder}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MB
    return Run(usage.ru_utime + usage.ru_stime, peak, output)


def in_turn(programs, times):
    """A Run for each program, which is its arguments and its folder."""
    rounds = [[run(*program) for program in programs] for _ in range(times)]
    for runs in zip(*rounds, strict=True):
        seconds, peaks, outputs = zip(*runs, strict=True)
        yield Run(statistics.median(seconds), max(peaks), outputs[-1])


def whyred(path, output="json", folder=HERE):
    return [*WHYRED, "--format", output, str(path)], folder


def diagnose(path, times):
    return next(in_turn([whyred(path)], times))


def unpacked(commit, folder):
    archive = subprocess.run(["git", "archive", commit, "bot"], cwd=HERE, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"the benchmark needs a clone that has commit {commit}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def row(name, figures, target, met):
    print(f"{name:36} {figures:50} {'met' if met else 'MISSED':6} {target}", flush=True)
    return met


def small(corpus, path, released):
    """The corpus's logs of about 100 KB. The median of their ratios counts."""
    files = (file for file in sorted(corpus.glob("*/tune/*.log.gz")) if ".green" not in file.name)
    logs = (gzip.decompress(file.read_bytes()) for file in files)
    usual = [log for log in logs if 90_000 <= len(log) <= 110_000]
    for output in ("json", "markdown", "text"):
        results = []
        for log in usual:
            path.write_bytes(log)
            then, now = in_turn([whyred(path, output, released), whyred(path, output)], 3)
            results.append((now.seconds / then.seconds, now.seconds))
        ratio, seconds = map(statistics.median, zip(*results, strict=True))
        worst = max(results)[0]
        figures = f"{seconds * 1000:.0f} ms, {ratio:.2f} x; worst of {len(results)}: {worst:.2f} x"
        yield row(f"100 KB, {output}", figures, f"1 x {RELEASE}", ratio <= 1)


def ordinary_log(corpus, shape, path, size):
    text = real_logs(corpus, "green" if shape == "one step" else "log")
    if shape == "many steps":
        return write(path, size, in_one_job(text), b"", START + FAILURE + END)
    return write(path, size, in_one_step(text))


def large(corpus, path, gigabyte):
    ordinary = {}
    for shape, target in TIMES_GREP.items():
        ordinary_log(corpus, shape, path, 100 * MB)
        grep, ours = in_turn([([*GREP, str(path)], HERE), whyred(path)], 5)
        ratio = ours.seconds / grep.seconds
        figures = (
            f"{ours.seconds:.2f} s, {ratio:.1f} x ({grep.seconds:.2f} s), {ours.peak_mb:.0f} MB"
        )
        # Among the failures of 150 other logs in one step, no cause is the right one.
        right = ours.headlines[0] == CAUSE or "failed logs" in shape
        yield row(f"100 MB, {shape}", figures, f"{target} x grep", ratio <= target and right)
        ordinary[shape] = ours.seconds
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
        met = seconds <= 5 * ordinary and peak <= MEMORY_MB
        yield row(f"100 MB, {name}", figures, f"5 x the fastest ordinary, {MEMORY_MB} MB", met)


def huge(corpus, path, ordinary):
    for shape in ("many steps", "one step"):
        ours = diagnose(ordinary_log(corpus, shape, path, 1000 * MB), 1)
        ratio = ours.seconds / ordinary[shape]
        figures = f"{ours.seconds:.1f} s, {ratio:.1f} x, {ours.peak_mb:.0f} MB"
        met = ratio <= 10 and ours.peak_mb <= MEMORY_MB and ours.headlines[0] == CAUSE
        yield row(f"1 GB, {shape}", figures, f"10 x its 100 MB, {MEMORY_MB} MB", met)
    passing = in_one_step(real_logs(corpus, "green"))
    lead = b"".join(islice(passing, 60))[:900_000].rpartition(b"\n")[0] + b"\n"
    ours = diagnose(write(path, 1000 * MB, passing, START + lead + FAILURE, END), 1)
    found = ours.headlines
    place = f"finding {found.index(CAUSE) + 1}" if CAUSE in found else "not found"
    figures = f"{ours.seconds:.1f} s, {ours.peak_mb:.0f} MB, {place}"
    met = CAUSE in found and ours.peak_mb <= MEMORY_MB
    yield row("1 GB, cause at 0.9 MB", figures, f"found, {MEMORY_MB} MB", met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--no-gigabyte", action="store_true", help="needs 1 GB less of disk")
    args = parser.parse_args()
    if not (args.corpus / "tune.jsonl").exists():
        sys.exit(f"no corpus in {args.corpus}; name its folder with CORPUS=")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "job.log"
        released = unpacked(RELEASE, Path(scratch) / "released")
        rows = [
            *small(args.corpus, path, released),
            *large(args.corpus, path, not args.no_gigabyte),
        ]
    sys.exit(not all(rows))


if __name__ == "__main__":
    main()
