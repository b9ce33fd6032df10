"""The CPU time that JUnit reports of 100 and of 10,000 tests take.

    python -m benchmarks.junit

Reading is held against a bare ElementTree parse of the same bytes, and the whole command against
`whyred diagnose` on the log alone. Each failure has its own message and line.
"""

import json
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from time import process_time
from xml.etree import ElementTree

from bot.diagnosis import diagnose
from bot.diagnosis.junit.merging import with_test_reports
from bot.diagnosis.junit.reading import read_test_reports
from tests.junit.reports import REAL, case, gradle_log, suite, thrown, zipped

SIZES = (100, 10_000)
RUNS = 3
IN_LOG = 300
IN_FILE = 100


def runner_frames():
    """Return the frames that Gradle and JUnit 5 put below a test's own, some 80 lines."""
    root = ElementTree.parse(REAL / "gradle" / "TEST-shop.CartTest-Coupons.xml")
    return root.findtext(".//failure").partition("CartTest.java:36)")[2]


def inputs(tests, failing, frames):
    failures = [thrown(f"no item {n}", f"t{n}", n + 1) + frames for n in range(failing)]
    cases = [case(f"t{n}()", failures[n] if n < failing else None) for n in range(tests)]
    files = [suite(*cases[start : start + IN_FILE]) for start in range(0, tests, IN_FILE)]
    logged = ((f"CartTest > t{n}()", n + 1) for n in range(min(failing, IN_LOG)))
    return gradle_log(*logged, totals=f"{tests} tests completed, {failing} failed"), files


def seconds(work, clock=process_time):
    times = []
    for _ in range(RUNS):
        start = clock()
        work()
        times.append(clock() - start)
    return median(times)


def children_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def command(*args):
    words = [sys.executable, "-m", "bot", "diagnose", "--format", "json", *args]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)


def measure(log, artifact, files, failing, folder):
    """Print one row, and return the seconds that reading and merging took."""
    log_path, artifact_path = folder / "job.log", folder / "reports"
    log_path.write_bytes(log)
    artifact_path.write_bytes(artifact)
    result = command(log_path, "--junit", artifact_path)
    assert result["tests"]["failed"] == failing and "no item" in result["findings"][0]["message"]
    bare = seconds(lambda: [ElementTree.fromstring(file) for file in files])
    read = seconds(partial(read_test_reports, artifact, "reports"))
    reports = read_test_reports(artifact, "reports")
    merge = seconds(partial(with_test_reports, diagnose(log), reports))
    alone = seconds(partial(command, log_path), children_time)
    whole = seconds(partial(command, log_path, "--junit", artifact_path), children_time)
    print(
        f"read {read * 1000:7.1f} ms ({read / bare:4.1f} × ElementTree),"
        f" merge {merge * 1000:7.1f} ms,"
        f" command {whole:.2f} s ({whole / alone:.1f} × the log alone)"
    )
    return read + merge


def main():
    scenarios = (
        ("3 fail", 3, runner_frames()),
        ("all fail, short stacks", max(SIZES), ""),
        ("all fail, Gradle's stacks", max(SIZES), runner_frames()),
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, most_failing, frames in scenarios:
            times = []
            for tests in SIZES:
                print(f"{tests:6,} tests, {name:26}", end=" ", flush=True)
                failing = min(most_failing, tests)
                log, files = inputs(tests, failing, frames)
                artifact = zipped({f"{n}.xml": file for n, file in enumerate(files)})
                times.append(measure(log, artifact, files, failing, Path(folder)))
            print(f"{'':13} 100 × the tests take {times[1] / times[0]:.0f} × the time")


if __name__ == "__main__":
    main()
