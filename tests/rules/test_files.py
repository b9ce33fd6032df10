"""The cache of parsed rules never changes what is loaded."""

import tomllib

import pytest

from bot.diagnosis.rules.files import load_rules

RULE = "[[rule]]\nid = 'a'\npattern = ['x', 'y']\nmatches = ['x']\n"
LOADED = [{"id": "a", "pattern": "x|y"}]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "50-a.toml").write_text(RULE)
    assert load_rules(str(tmp_path)) == LOADED
    return tmp_path


def test_a_second_load_parses_nothing(folder, monkeypatch):
    monkeypatch.delattr(tomllib, "loads")
    assert load_rules(str(folder)) == LOADED


def test_edited_added_and_removed_files_are_noticed(folder):
    def ids():
        return [rule["id"] for rule in load_rules(str(folder))]

    (folder / "50-a.toml").write_text(RULE.replace("'a'", "'edited'"))
    assert ids() == ["edited"]
    (folder / "10-b.toml").write_bytes(RULE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert ids() == ["a", "edited"]
    (folder / "50-a.toml").unlink()
    assert ids() == ["a"]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-3], lambda data: data.replace(b"x|y", b"x|z")]
)
def test_a_damaged_cache_is_replaced(folder, damage):
    (cache,) = (folder / "__pycache__").iterdir()
    damaged = damage(cache.read_bytes())
    cache.write_bytes(damaged)
    assert load_rules(str(folder)) == LOADED
    assert cache.read_bytes() != damaged


def test_rules_load_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "50-a.toml").write_text(RULE)
    (tmp_path / "__pycache__").write_text("not a folder")
    assert load_rules(str(tmp_path)) == LOADED


def test_a_broken_file_is_named(folder):
    (folder / "60-broken.toml").write_text("[[rule]\n")
    with pytest.raises(tomllib.TOMLDecodeError, match=r"60-broken\.toml"):
        load_rules(str(folder))
