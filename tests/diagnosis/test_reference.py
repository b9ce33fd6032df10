"""The corpus's four reference inputs."""

import gzip
from pathlib import Path

import pytest

from bot.diagnosis import diagnose
from tests.diagnosis.logs import shown

REFERENCE = Path(__file__).parents[3] / "shared" / "corpus" / "reference"
pytestmark = pytest.mark.skipif(not REFERENCE.is_dir(), reason="../shared/corpus is absent")


def diagnosed(name):
    data = (REFERENCE / name).read_bytes()
    return diagnose(gzip.decompress(data) if name.endswith(".gz") else data)


def test_a_flattened_and_cut_traceback():
    finding = diagnosed("vmap-sdpa-mask-flattened.txt").findings[0]
    assert finding.headline.startswith("RuntimeError: ") and "requires_grad_()" in finding.headline
    assert "sdpa_mask" in shown(finding) and "empty_like_raw_alloc" in shown(finding)
    assert all(row.text.count(", line ") <= 1 for row in finding.excerpt)
    assert "folded" in shown(finding) and shown(finding).count("vmap.py") <= 1
    assert finding.location is None
    assert "@spaces.GPU" in finding.hint


def test_a_message_that_goes_on_below_its_line():
    finding = diagnosed("xformers-no-cuda.txt").findings[0]
    assert finding.headline.startswith("NotImplementedError")
    assert "CUDA support" in shown(finding)
    assert str(finding.location) == "library/train_util.py:1846"
    assert "python -m xformers.info" in finding.hint


def test_errors_that_the_job_survived():
    diagnosis = diagnosed("tolerated-errors-flattened.log.gz")
    assert diagnosis.verdict != "failed"
    assert not any(finding.fatal for finding in diagnosis.findings)
    for finding, name in zip(
        diagnosis.findings, ("Python.h", "td_results.json", "boto3"), strict=True
    ):
        assert name in finding.headline


def test_tests_that_passed_when_run_again():
    diagnosis = diagnosed("passed-on-rerun-flattened.log.gz")
    assert diagnosis.verdict != "failed"
    assert len(set(diagnosis.flaky_tests)) == 103
    (finding,) = diagnosis.findings
    assert "leak" in finding.headline and not finding.fatal
