"""`whyred diagnose`: find the root error in saved logs, or at an address on GitHub."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import TYPE_CHECKING, TypeVar

from bot.cli.printing import DiagnosedLog, print_diagnoses
from bot.cli.sources import STANDARD_INPUT, SavedLog, logs_in
from bot.cli.stderr import UNREADABLE, complain
from bot.diagnosis import (
    Diagnosis,
    DiagnosisError,
    Job,
    Log,
    diagnose,
    read_log,
)
from bot.diagnosis.junit.gaps import lacks_test_details
from bot.diagnosis.steps.job import known_verdict

if TYPE_CHECKING:
    from bot.cli.explaining import ExplanationModel
    from bot.config import Config

T = TypeVar("T")

MAX_JOB_BYTES = 1 << 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a log (plain, .gz, or a run's .zip), - for standard input,"
        " or the address of a run, job or pull request",
    )
    parser.add_argument("--format", choices=("text", "markdown", "json", "agent"), default="text")
    parser.add_argument(
        "--conclusion",
        choices=("failure", "success", "cancelled"),
        help="how the job is known to have ended",
    )
    parser.add_argument("--job", metavar="FILE", help="the API's job object, as JSON")
    parser.add_argument(
        "--baseline", metavar="FILE", help="a passing log, to compare versions with"
    )
    parser.add_argument(
        "--diff",
        metavar="FILE",
        help="the pull request, as git diff prints it",
    )
    parser.add_argument("--checkout", metavar="DIR", help="the source that was tested")
    parser.add_argument(
        "--junit",
        action="append",
        metavar="PATH",
        help="a JUnit XML file, or a folder or .zip of them, to read beside the log",
    )
    parser.add_argument("--config", metavar="FILE", help="a .github/whyred.yml to apply")
    parser.add_argument(
        "--explain",
        action="store_true",
        help="also send the redacted report to the model that EXPLAIN_URL and EXPLAIN_MODEL name",
    )


def run(args: argparse.Namespace) -> int:
    if not args.sources and not args.junit and sys.stdin.isatty():
        complain("diagnose", "name a log, or pipe one in")
        return UNREADABLE
    if args.diff == STANDARD_INPUT and STANDARD_INPUT in (args.sources or [STANDARD_INPUT]):
        complain("--diff", "the diff and the log cannot both come from standard input")
        return UNREADABLE
    try:
        command = _DiagnoseCommand(args)
    except _UnreadableError:
        return UNREADABLE
    if args.junit and not args.sources and _has_no_input():
        command.report_without_log()
    else:
        for source in args.sources or [STANDARD_INPUT]:
            command.report(source)
    command.finish()
    return command.status


def _has_no_input() -> bool:
    stream = sys.stdin.buffer
    return sys.stdin.isatty() or (isinstance(stream, BufferedReader) and not stream.peek(1))


class _UnreadableError(Exception):
    """A file could not be read, and the user has been told why."""


class _DiagnoseCommand:
    """One run of the command: its loaded options, and the exit status so far."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._config = _load_option(_read_config, args.config)
        self._model = _load_option(_open_model, "--explain" if args.explain else None)
        self._project = self._config.project_rules() if self._config else None
        self._job = _load_option(_read_job, args.job)
        self._baseline = _load_option(_read_baseline, args.baseline)
        self.status = 0
        self._repository = None
        if args.diff is not None or args.checkout is not None:
            from bot.cli.repository import LocalRepository

            self._repository = LocalRepository(args.diff, args.checkout, self._project)
            self.status = 0 if self._repository.is_readable else UNREADABLE
        self._reports = None
        if args.junit:
            from bot.cli.junit import SavedReports

            self._reports = SavedReports(args.junit)
            self.status |= 0 if self._reports.is_readable else UNREADABLE
        self._separator = ""
        self._logs_for_agent: list[DiagnosedLog] = []

    def report(self, source: str) -> None:
        if source.lower().startswith(("http://", "https://")):
            self.status |= self._report_address(source)
            return
        with self._continuing_after_errors(source):
            for saved_log in logs_in(source):
                with self._continuing_after_errors(saved_log.name):
                    self._report_log(saved_log.name, self._diagnose(saved_log))

    def report_without_log(self) -> None:
        """Report on the JUnit reports alone, as beside a log that says nothing."""
        name = self._args.junit[0]
        if self._reports and self._reports.has_reports:
            with self._continuing_after_errors(name):
                log = read_log(b"(no log)\n", self._project)
                verdict = known_verdict(self._args.conclusion, self._job) or "unknown"
                diagnosis = self._reports.add_to(Diagnosis(verdict=verdict), log)
                if self._repository:
                    diagnosis = self._repository.inspect(diagnosis, log)
                self._report_log(name, diagnosis)

    def finish(self) -> None:
        """Print the agent's report, which covers all the logs so that its size limit does too."""
        if self._logs_for_agent:
            print_diagnoses(self._logs_for_agent, "agent", explained=self._model is not None)

    def _report_address(self, address: str) -> int:
        from bot.cli.remote import diagnose_url

        for option in ("conclusion", "job", "baseline", "diff", "checkout", "junit"):
            if getattr(self._args, option):
                complain(f"--{option}", "is for saved logs; it cannot be used with an address")
                return UNREADABLE
        return diagnose_url(
            address, output_format=self._args.format, config=self._config, model=self._model
        )

    def _diagnose(self, saved_log: SavedLog) -> Diagnosis:
        log = read_log(saved_log.chunks, self._project)
        # `--conclusion` describes a whole run, so it must not override a job that passed.
        if saved_log.is_one_of_several:
            from_log_alone = diagnose(log)
            if from_log_alone.verdict == "passed":
                return from_log_alone
        diagnosis = diagnose(
            log,
            conclusion=self._args.conclusion,
            job=self._job,
            baseline=self._baseline,
            workflow=self._repository.consequences if self._repository else None,
        )
        # Reports do not say whose they are, so of several logs only those that need them get them.
        is_only_log = len(self._args.sources) < 2 and not saved_log.is_one_of_several
        if self._reports and (is_only_log or lacks_test_details(diagnosis)):
            diagnosis = self._reports.add_to(diagnosis, log)
        return self._repository.inspect(diagnosis, log) if self._repository else diagnosis

    def _report_log(self, source: str, diagnosis: Diagnosis) -> None:
        explanations = {}
        if self._model:
            redact = self._config.redact if self._config else ()
            explanations = self._model.explain_log_blocking(source, diagnosis, redact)
        log = DiagnosedLog(source, source, diagnosis, explanations)
        if self._args.format == "agent":
            self._logs_for_agent.append(log)
            return
        print_diagnoses(
            [log], self._args.format, explained=self._model is not None, separator=self._separator
        )
        self._separator = "\n"

    @contextmanager
    def _continuing_after_errors(self, name: str) -> Iterator[None]:
        """Report an error in the source `name` and swallow it, so that the others are read."""
        try:
            with _complaining_of_errors(name):
                yield
        except _UnreadableError:
            self.status = UNREADABLE
        except BrokenPipeError:
            raise
        except Exception as error:
            # Only the type is shown, because the exception's message may quote the log.
            complain(name, f"whyred failed with {type(error).__name__}; please report this")
            self.status = UNREADABLE


@contextmanager
def _complaining_of_errors(name: str, expected: type[Exception] = DiagnosisError) -> Iterator[None]:
    """Tell the user of an expected error in reading `name`, and raise `_UnreadableError`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        complain(name, error.strerror or str(error))
        raise _UnreadableError from None
    except (DiagnosisError, expected) as error:
        complain(name, str(error))
        raise _UnreadableError from None


def _load_option(load: Callable[[str], T], value: str | None) -> T | None:
    """Return what `load` makes of an option's value, or None if the option was not given."""
    if value is None:
        return None
    with _complaining_of_errors(value, ValueError):
        return load(value)


def _open_model(_flag: str) -> "ExplanationModel":
    from bot.cli.explaining import ExplanationModel

    return ExplanationModel()


def _read_start(path: str, size: int) -> bytes:
    with open(path, "rb") as file:  # noqa: PTH123  # pathlib loads slowly
        return file.read(size)


def _read_config(path: str) -> "Config":
    from bot.config import MAX_CONFIG_BYTES, ConfigError, parse_config

    try:
        return parse_config(_read_start(path, MAX_CONFIG_BYTES + 1))
    except ConfigError as error:
        raise ValueError(error) from None


def _read_job(path: str) -> Job:
    data = _read_start(path, MAX_JOB_BYTES + 1)
    if len(data) > MAX_JOB_BYTES:
        raise ValueError("larger than the limit of 1 MiB for a job object")
    try:
        job = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not JSON: {error}") from None
    if isinstance(job, dict):
        job = job.get("workflow_job", job)
    if not isinstance(job, dict) or not job.keys() & {"steps", "conclusion"}:
        raise ValueError("not one job's object: it has no 'steps' and no 'conclusion'")
    return Job.from_json(job)


def _read_baseline(path: str) -> Log:
    return read_log(chunk for saved_log in logs_in(path) for chunk in saved_log.chunks)
