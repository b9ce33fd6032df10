"""From a log to its diagnosis: choose the steps, read and rank each, and write the findings."""

from collections.abc import Iterable

from bot.diagnosis.explain.diagnosis import diagnosis_of
from bot.diagnosis.inquiry import Inquiry
from bot.diagnosis.masking import with_numbered_masks
from bot.diagnosis.model import Conclusion, Diagnosis, Verdict
from bot.diagnosis.read.reader import Log, read_log
from bot.diagnosis.steps.job import Job

_VERDICTS: dict[str | None, Verdict] = {
    "failure": "failed",
    "timed_out": "failed",
    "cancelled": "failed",
    "success": "passed",
}


def diagnose(
    log: Log | bytes | Iterable[bytes],
    *,
    conclusion: Conclusion | None = None,
    job: Job | None = None,
    baseline: Log | None = None,
) -> Diagnosis:
    """Find why a job failed.

    `conclusion`, or else the job's, says how the job is known to have ended. Lines that `baseline`,
    a passing log, prints too lose rank. A Log may be diagnosed more than once.
    Raises DiagnosisError if `log` is bytes that cannot be read.
    """
    inquiry = Inquiry(log if isinstance(log, Log) else read_log(log), job, baseline)
    known = _VERDICTS.get(conclusion or (job.conclusion if job else None))
    diagnosis = diagnosis_of(inquiry, known or inquiry.verdict())
    return with_numbered_masks(diagnosis, inquiry.masks)
