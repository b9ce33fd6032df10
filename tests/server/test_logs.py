"""In a child process, as logging is configured for a whole process."""

import json
import subprocess
import sys

TOKEN = "ghs_" + "aB3" * 12
SCRIPT = """
import logging, sys, structlog
from bot.github import Unavailable
from bot.server.logs import configure_logs

configure_logs("debug", sys.argv[1])
log, token = structlog.get_logger(), sys.argv[2]
log.info("plain")
structlog.contextvars.bind_contextvars(delivery="d-1", repository="o/r", run=7)
log.info("careless", detail=f"sent {token}", thing=ValueError("PRIVATE"))
try:
    try:
        raise Unavailable("GET /app: 502")
    except Unavailable as error:
        raise KeyError("PRIVATE") from error
except KeyError:
    log.exception("ours")
    logging.getLogger("aiohttp.server").exception("theirs")
logging.getLogger("httpx").info("GET https://storage.example/log/PRIVATE")
logging.getLogger("dbos").warning("at https://storage.example/log?x=PRIVATE\\n[SQL: PRIVATE]")
"""


def logged(format):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, format, TOKEN], capture_output=True, text=True, check=True
    )
    assert "PRIVATE" not in done.stderr
    assert TOKEN not in done.stderr
    return done.stderr


def test_each_line_is_json_with_its_context_and_no_secret():
    plain, *others = lines = [json.loads(line) for line in logged("json").splitlines()]
    assert [line["event"] for line in lines] == [
        "plain",
        "careless",
        "ours",
        "theirs",
        "at https://storage.example/log",
    ]
    assert (plain["delivery"], plain["repository"], plain["run"]) == (None, None, None)
    assert {(line["delivery"], line["repository"], line["run"]) for line in others} == {
        ("d-1", "o/r", 7)
    }
    assert lines[2]["traceback"] == lines[3]["traceback"]
    assert lines[2]["traceback"][0].startswith("KeyError at <string>:")
    assert "Unavailable: GET /app: 502" in lines[2]["traceback"]


def test_text_is_as_discreet_and_has_no_colour_in_a_pipe():
    text = logged("text")
    assert "repository=o/r" in text
    assert "KeyError at" in text
    assert "\x1b" not in text
