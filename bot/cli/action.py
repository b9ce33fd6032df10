"""`whyred action`: the command behind action.yml. Whatever goes wrong, it exits 0."""

import argparse
import asyncio
import logging
import os
import traceback
from collections.abc import Mapping
from pathlib import Path

import structlog

from bot.action.delays import DEFAULT_DELAYS, ActionDelays
from bot.action.events import handle
from bot.action.result import MAX_OUTPUT_BYTES, StepResult
from bot.action.runner import (
    Runner,
    RunnerError,
    say,
    warn,
    write_summary_and_outputs,
    write_temporary_file,
)
from bot.explain.settings import ModelSettings, ModelSettingsError
from bot.triage.events import MalformedEvent


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It reads GITHUB_TOKEN and the variables that a runner sets. "
        "`whyred setup --action` writes a workflow that runs it."
    )


def run(args: argparse.Namespace) -> int:
    # The server's log lines are not made for a reader that takes commands from them.
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    logging.disable()
    asyncio.run(act(os.environ))
    return 0


async def act(environment: Mapping[str, str], delays: ActionDelays = DEFAULT_DELAYS) -> None:
    result = StepResult("error")
    try:
        runner = Runner.from_environment(environment)
        result = await handle(runner, _model(environment), warn, delays)
    except (RunnerError, MalformedEvent) as error:
        warn(str(error))
    except Exception as error:
        # Its message may quote a log, so only its type and place are told.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        warn(f"whyred failed: {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}")
    say(f"{result.verdict}. {result.remark}".rstrip())
    try:
        outputs = {
            "verdict": result.verdict,
            "report": result.as_json(limit=MAX_OUTPUT_BYTES),
            "report-file": write_temporary_file(environment, result.as_json()),
        }
        write_summary_and_outputs(environment, result.summary, outputs)
    except OSError as error:
        warn(f"The summary and the outputs could not be written: {error.strerror}")


def _model(environment: Mapping[str, str]) -> ModelSettings:
    try:
        return ModelSettings.from_environment(environment)
    except ModelSettingsError as error:
        warn(f"No model is asked: {error}")
        return ModelSettings.from_environment({})
