import pytest

from bot.config import ConfigError, parse_config


def test_what_writes_or_sends_more_is_off_until_asked_for():
    config = parse_config(b"")
    assert (config.suggestions, config.issues, config.explain) == (False, False, "off")
    assert (config.retry, parse_config(b"retry: true").retry) == (False, True)
    config = parse_config(b"suggestions: true\nissues: yes\n")
    assert (config.suggestions, config.issues) == (True, True)


@pytest.mark.parametrize(
    ("written", "meant"),
    [("true", "command"), ("false", "off"), ("off", "off"), ("'off'", "off")]
    + [(word, word) for word in ("command", "unclear", "always")],
)
def test_explain(written, meant):
    assert parse_config(f"explain: {written}".encode()).explain == meant


def test_a_wrong_explain_lists_the_right_ones():
    with pytest.raises(ConfigError, match="must be one of off, command, unclear, always"):
        parse_config(b"explain: sometimes")
