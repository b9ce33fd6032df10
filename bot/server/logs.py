"""The server's logs: a line an event on standard error, the libraries' among them."""

import logging
import sys
from typing import Any, TextIO

import structlog
from structlog.typing import EventDict, Processor

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import Redactor
from bot.server.sanitise import trace

CONTEXT = ("delivery", "repository", "run")
_TRUSTED = {*CONTEXT, "time", "level", "task", "_record", "_from_structlog"}
# Below a warning these print URLs, and a log's download URL is a credential; or SQL with its data.
_CHATTY = ("aiohttp", "alembic", "asyncio", "dbos", "hishel", "httpcore", "httpx", "sqlalchemy")
_QUERY = Pattern(r"(https?://[^\s?]*)\?\S*")
_LONGEST_TEXT = 500


def configure_logs(level: str, format: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stderr
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        _Scrubber(),
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    render: list[Processor] = [_with_context, structlog.processors.JSONRenderer()]
    if format == "text":
        console = structlog.dev.ConsoleRenderer(colors=stream.isatty(), timestamp_key="time")
        render = [_without_blanks, console]
    handler = logging.StreamHandler(stream)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[structlog.stdlib.add_logger_name, _first_line, *shared],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *render],
        )
    )
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    floor = max(logging.WARNING, logging.getLogger().level)
    for name in _CHATTY:
        logging.getLogger(name).setLevel(floor)
    # dbos adds a handler of its own, and stops propagating, unless it finds one.
    logging.getLogger("dbos").handlers = [logging.NullHandler()]
    logging.getLogger("dbos").propagate = True
    handler.setLevel(level.upper())


class _Scrubber:
    """The last defence. Callers log ids and counts, and never a log's text in the first place."""

    def __init__(self) -> None:
        self._redactor = Redactor()

    def __call__(self, _logger: Any, _method: str, event: EventDict) -> EventDict:
        error = event.pop("exc_info", None)
        if error is True:
            error = sys.exception()
        elif isinstance(error, tuple):
            error = error[1]
        for name, value in event.items():
            if name not in _TRUSTED:
                event[name] = self._clean(value)
        if isinstance(error, BaseException):
            event["traceback"] = trace(error)
        return event

    def _clean(self, value: object) -> object:
        if isinstance(value, str):
            text = self._redactor.redact(value.encode(errors="replace").decode())
            return _QUERY.sub(lambda url: url[1], text)[:_LONGEST_TEXT]
        if isinstance(value, list | tuple):
            return [self._clean(item) for item in value]
        if value is None or isinstance(value, int | float):
            return value
        # An object's repr could show anything that it holds.
        return f"<{type(value).__name__}>"


def _first_line(_logger: Any, _method: str, event: EventDict) -> EventDict:
    """What follows it in a library's message is SQL, a request or an exception's text."""
    event["event"] = str(event["event"]).partition("\n")[0]
    return event


def _with_context(_logger: Any, _method: str, event: EventDict) -> EventDict:
    return dict.fromkeys(("time", "level", "event", *CONTEXT)) | dict(event)


def _without_blanks(_logger: Any, _method: str, event: EventDict) -> EventDict:
    if "traceback" in event:
        event["exception"] = "\n".join(event.pop("traceback"))
    return {name: value for name, value in event.items() if value is not None}
