"""A `redact` that is written a little wrongly works, or is reported."""

import pytest

from bot.config import load_config
from bot.diagnosis.redaction import Redactor


@pytest.mark.parametrize(
    "item",
    [
        r"‘ACME-\d+’",
        r"“ACME-\d+”",
        r"/ACME-\d+/",
        r"'/acme-\d+/gi'",
        r"“/ACME-\d+/”",
        r"r'ACME-\d+'",
        r"'ACME-\\d+'",
        r'"\bACME-[0-9]+\b"',
        "|\n    ACME-\\d+\n",
    ],
)
def test_a_pattern_works_as_it_was_meant(item):
    loaded = load_config(f"redact:\n  - {item}\n".encode())
    assert loaded.problem is None
    assert Redactor(loaded.config.project_rules().redact).redact("a ACME-12 b") == "a *** b"


def test_a_path_between_slashes_still_works_as_written():
    redact = load_config(b"redact: [/srv/vault/]").config.redact
    assert Redactor(redact).redact("in /srv/vault/a") == "in ***a"


@pytest.mark.parametrize("item", ["${{ secrets.KEY }}", "|\n    one\n    two"])
def test_a_pattern_that_cannot_match_is_reported(item):
    loaded = load_config(f"redact:\n  - {item}\n".encode())
    assert "`redact`" in loaded.problem
    assert loaded.withhold_log_text


def test_the_other_file_name_is_read_too():
    loaded = load_config(None, b"drafts: false")
    assert (loaded.config.drafts, loaded.problem) == (False, None)


def test_of_two_files_both_redact():
    loaded = load_config(b"redact: [one]", b"redact: [two]\ndrafts: false")
    assert (loaded.config.redact, loaded.config.drafts) == (("one", "two"), True)
    assert "whyred.yaml" in loaded.problem


@pytest.mark.parametrize("hint", ["[{1}](https://a.example)", "See https://{1}.example/a"])
def test_the_log_cannot_write_a_link(hint):
    loaded = load_config(f"rules: [{{id: a, pattern: 'no (.+)', hint: '{hint}'}}]".encode())
    assert "cannot be part of a link" in loaded.problem


def test_a_file_copied_with_no_break_spaces_means_the_same():
    text = "drafts: false\nignore:\n  - 'slow test'\nredact:\n  - 'ACME \\d+'\n"
    copied = load_config(text.replace(" ", "\xa0").encode())
    assert (copied.problem, copied.config.ignore) == (None, ("slow test",))
    assert copied == load_config(text.encode())


def test_a_name_is_skipped_however_its_accents_and_spaces_were_typed():
    config = load_config("skip:\n  jobs: ['De\u0301ploiement\xa0: *']".encode()).config
    assert config.skips_job("D\xe9ploiement\xa0: web")
