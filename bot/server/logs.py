"""The server's logs: one line on standard error for each event, including those of libraries."""

import logging
import sys
from typing import Any, TextIO

import structlog
from structlog.typing import EventDict, Processor

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import Redactor
from bot.server.sanitise import traceback_lines

CONTEXT = ("delivery", "repository", "run")
_TRUSTED_FIELDS = {*CONTEXT, "time", "level", "task", "_record", "_from_structlog"}
# Below the warning level, these libraries print SQL with its data, or URLs. A log's download URL
# is a credential.
_VERBOSE_LIBRARIES = (
    "aiohttp",
    "alembic",
    "asyncio",
    "dbos",
    "hishel",
    "httpcore",
    "httpx",
    "sqlalchemy",
)
_URL_WITH_QUERY = Pattern(r"(https?://[^\s?]*)\?\S*")
_MAX_TEXT_LENGTH = 500


def configure_logs(level: str, format: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stderr
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        _EventScrubber(),
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    render: list[Processor] = [_with_context, structlog.processors.JSONRenderer()]
    if format == "text":
        console = structlog.dev.ConsoleRenderer(colors=stream.isatty(), timestamp_key="time")
        render = [_prepare_for_console, console]
    handler = logging.StreamHandler(stream)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[structlog.stdlib.add_logger_name, _keep_first_line, *shared],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *render],
        )
    )
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    library_level = max(logging.WARNING, logging.getLogger().level)
    for name in _VERBOSE_LIBRARIES:
        logging.getLogger(name).setLevel(library_level)
    # Unless its logger already has a handler, dbos adds one of its own and stops propagating.
    logging.getLogger("dbos").handlers = [logging.NullHandler()]
    logging.getLogger("dbos").propagate = True
    handler.setLevel(level.upper())


class _EventScrubber:
    """Removes secrets from an event's fields.

    This is only the last defence: callers log ids and counts, and never the text of a job's log.
    """

    def __init__(self) -> None:
        self._redactor = Redactor()

    def __call__(self, _logger: Any, _method: str, event: EventDict) -> EventDict:
        error = event.pop("exc_info", None)
        if error is True:
            error = sys.exception()
        elif isinstance(error, tuple):
            error = error[1]
        for name, value in event.items():
            if name not in _TRUSTED_FIELDS:
                event[name] = self._clean(value)
        if isinstance(error, BaseException):
            event["traceback"] = traceback_lines(error)
        return event

    def _clean(self, value: object) -> object:
        if isinstance(value, str):
            text = self._redactor.redact(value.encode(errors="replace").decode())
            return _URL_WITH_QUERY.sub(lambda match: match[1], text)[:_MAX_TEXT_LENGTH]
        if isinstance(value, list | tuple):
            return [self._clean(item) for item in value]
        if value is None or isinstance(value, int | float):
            return value
        # An object's repr could show anything that it holds.
        return f"<{type(value).__name__}>"


def _keep_first_line(_logger: Any, _method: str, event: EventDict) -> EventDict:
    """Cut a library's message to one line. The rest is SQL, a request or an exception's text."""
    event["event"] = str(event["event"]).partition("\n")[0]
    return event


def _with_context(_logger: Any, _method: str, event: EventDict) -> EventDict:
    """Give every JSON line the same first fields, with null for those that the event lacks."""
    return dict.fromkeys(("time", "level", "event", *CONTEXT)) | dict(event)


def _prepare_for_console(_logger: Any, _method: str, event: EventDict) -> EventDict:
    """Drop the empty fields, and put the traceback where the console renderer expects it."""
    if "traceback" in event:
        event["exception"] = "\n".join(event.pop("traceback"))
    return {name: value for name, value in event.items() if value is not None}
