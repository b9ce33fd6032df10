import pytest

from bot.diagnosis import diagnose
from bot.diagnosis.read.text import text_of
from tests.diagnosis.logs import job_log, script, traceback

TEXTS = [
    "",
    "é",
    "✓ café\n",
    "##[error]!\n",
    "\x1b[1;31m● adds › région\x1b[0m\n" * 40,
    "# coding: latin-1\nprint('Zürich')\n",
    "sha256:9f86d081884c7d659a2feaa0c55ad015 ━━━━━━━━━━ 📦\n" * 100,
    "ошибка: 税率\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_unicode_is_read_however_little_it_looks_like_prose(text, encoding):
    assert text_of(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["région", "régions", "“5 €”\n" * 50, "plain\n" * 900 + "ß"], ids=range(4)
)
def test_windows_1252_is_read(text):
    assert text_of(text.encode("cp1252")) == text


def test_a_byte_that_windows_1252_lacks_is_latin_1():
    assert text_of(b"caf\xe9 \x81") == "café \x81"


def test_a_stray_byte_costs_no_other_line():
    data = "✓ adds\n".encode("utf-8-sig") + b"caf\xe9\n" + "● région\n✓".encode()[:-1]
    assert text_of(data).split("\n")[:3] == ["✓ adds", "café", "● région"]


def test_a_line_that_begins_like_utf_16_hides_no_failure():
    log = b"\xff\xfe is odd\n" + traceback("KeyError: '✓'").encode() + b"\n"
    log = b"starting\n" + log + b"\xff\xfe\n"
    assert diagnose(log).findings[0].headline == "KeyError: '✓'"


def test_a_log_that_is_cut_within_a_character_reads_as_the_whole_one():
    log = job_log(script("pytest", traceback("KeyError: '税率'"), fails=True))
    assert diagnose(log + "✓".encode()[:2]).findings == diagnose(log).findings
