"""`whyred diagnose`: find the root error in saved logs."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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

if TYPE_CHECKING:
    from bot.cli.explaining import Model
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
    parser.add_argument("--config", metavar="FILE", help="a .github/whyred.yml to apply")
    parser.add_argument(
        "--explain",
        action="store_true",
        help="also send the redacted report to the model that EXPLAIN_URL and EXPLAIN_MODEL name",
    )


def run(args: argparse.Namespace) -> int:
    if not args.sources and sys.stdin.isatty():
        complain("diagnose", "name a log, or pipe one in")
        return UNREADABLE
    if args.diff == STANDARD_INPUT and STANDARD_INPUT in (args.sources or [STANDARD_INPUT]):
        complain("--diff", "the diff and the log cannot both come from standard input")
        return UNREADABLE
    try:
        session = _Session(args)
    except _UnreadableError:
        return UNREADABLE
    for source in args.sources or [STANDARD_INPUT]:
        session.report(source)
    session.finish()
    return session.status


class _UnreadableError(Exception):
    """A file could not be read, and the user has been told why."""


class _Session:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._config = _option(_read_config, args.config)
        self._model = _option(_open_model, "--explain" if args.explain else None)
        self._project = self._config.project_rules() if self._config else None
        self._job = _option(_read_job, args.job)
        self._baseline = _option(_read_baseline, args.baseline)
        self.status = 0
        self._repository = None
        if args.diff is not None or args.checkout is not None:
            from bot.cli.repository import LocalRepository

            self._repository = LocalRepository(args.diff, args.checkout, self._project)
            self.status = 0 if self._repository.is_readable else UNREADABLE
        self._separator = ""
        self._logs_for_agent: list[DiagnosedLog] = []

    def report(self, source: str) -> None:
        if source.lower().startswith(("http://", "https://")):
            self.status |= self._report_address(source)
            return
        with self._going_on(source):
            for saved in logs_in(source):
                with self._going_on(saved.name):
                    self._report_log(saved.name, self._diagnose(saved))

    def finish(self) -> None:
        """Print the agent's report, which covers all the logs so that its size limit does too."""
        if self._logs_for_agent:
            print_diagnoses(self._logs_for_agent, "agent", explained=self._model is not None)

    def _report_address(self, address: str) -> int:
        from bot.cli.remote import diagnose_url

        for option in ("conclusion", "job", "baseline", "diff", "checkout"):
            if getattr(self._args, option):
                complain(f"--{option}", "is for saved logs; it cannot be used with an address")
                return UNREADABLE
        return diagnose_url(
            address, output_format=self._args.format, config=self._config, model=self._model
        )

    def _diagnose(self, saved: SavedLog) -> Diagnosis:
        log = read_log(saved.chunks, self._project)
        # The conclusion of a run is not that of each of its jobs.
        if saved.among_others and (alone := diagnose(log)).verdict == "passed":
            return alone
        diagnosis = diagnose(
            log,
            conclusion=self._args.conclusion,
            job=self._job,
            baseline=self._baseline,
            workflow=self._repository.consequences if self._repository else None,
        )
        return self._repository.inspected(diagnosis, log) if self._repository else diagnosis

    def _report_log(self, source: str, diagnosis: Diagnosis) -> None:
        explanations = {}
        if self._model:
            redact = self._config.redact if self._config else ()
            explanations = self._model.on_saved_log(source, diagnosis, redact)
        log = DiagnosedLog(source, source, diagnosis, explanations)
        if self._args.format == "agent":
            self._logs_for_agent.append(log)
            return
        print_diagnoses(
            [log], self._args.format, explained=self._model is not None, separator=self._separator
        )
        self._separator = "\n"

    @contextmanager
    def _going_on(self, name: str) -> Iterator[None]:
        try:
            with _explained(name):
                yield
        except _UnreadableError:
            self.status = UNREADABLE
        except BrokenPipeError:
            raise
        except Exception as error:
            # Its message may quote the log. The other sources are still reported.
            complain(name, f"whyred failed with {type(error).__name__}; please report this")
            self.status = UNREADABLE


@contextmanager
def _explained(name: str, expected: type[Exception] = DiagnosisError) -> Iterator[None]:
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


def _option(read: Callable[[str], T], path: str | None) -> T | None:
    if path is None:
        return None
    with _explained(path, ValueError):
        return read(path)


def _open_model(_flag: str) -> "Model":
    from bot.cli.explaining import Model

    return Model()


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
    return read_log(chunk for saved in logs_in(path) for chunk in saved.chunks)
