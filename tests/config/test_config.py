import codecs
import json
import re
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bot.config import MAX_CONFIG_BYTES, Config, ConfigError, load_config, parse_config
from bot.config.model import json_schema
from bot.diagnosis import ProjectRules, Rule, diagnose, read_log
from tests.report.fuzzing import fuzz, woven

FULL = """\
comment: false
annotations: no
drafts: False
skip:
  workflows: [Nightly*, labeler.yml]
  jobs: ['e2e [slow]', canary, 3.10, '*-é']
rules:
  - id: stale-schema
    pattern: 'schema \\w+ is behind'
    kind: policy
    hint: Run `make schema`.
    matches: [schema users is behind]
    rejects: [schema users is current]
ignore: ['^\\[mock\\]']
redact: ['ACME-\\d+']
"""


def test_every_key_is_read():
    config = parse_config(FULL.encode())
    assert (config.comment, config.annotations, config.drafts) == (False, False, False)
    rule = Rule(id="stale-schema", pattern=r"schema \w+ is behind", kind="policy", hint="Run `make schema`.")  # fmt: skip
    assert config.project_rules() == ProjectRules(
        rules=(rule,), ignore=(r"^\[mock\]",), redact=(r"ACME-\d+",)
    )


def test_the_rules_reach_the_diagnosis():
    log = b"[mock] error: boom\nschema users is behind ACME-12\n##[error]Process completed with exit code 1.\n"
    best = diagnose(read_log(log, project=parse_config(FULL.encode()).project_rules())).findings[0]
    assert (best.headline, best.hint) == ("schema users is behind ***", "Run `make schema`.")


@pytest.mark.parametrize("data", [None, b"", b"# nothing\n", b"---\n", b"redact:\n#  - x\nskip:\n"])
def test_no_file_or_an_empty_one_gives_the_defaults(data):
    loaded = load_config(data)
    assert (loaded.config, loaded.problem, loaded.withhold_log_text) == (Config(), None, False)
    assert loaded.config.comment


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + FULL.encode(),
        FULL.replace("\n", "\r\n").encode(),
        FULL.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + FULL.encode("utf-16-be"),
        FULL.encode("utf-32"),
    ],
    ids=["bom", "crlf", "utf-16", "utf-16-be", "utf-32"],
)
def test_however_the_file_was_saved(data):
    assert parse_config(data) == parse_config(FULL.encode())


def test_what_is_skipped():
    config = parse_config(FULL.encode())
    assert config.skips_workflow("nightly build")
    assert config.skips_workflow("Label", ".github/workflows/labeler.yml")
    assert not config.skips_workflow("CI", ".github/workflows/ci.yml")
    assert all(
        map(config.skips_job, ["E2E [slow]", "canary (a, b)", "canary / run", "3.10", "a-é"])
    )
    assert not any(map(config.skips_job, ["e2e s", "canary-2", "3.1", ""]))


RULE = "rules:\n  - id: a\n    pattern: boom\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("drafts: true\ncoment: false", "line 2: `coment`: unknown key; did you mean `comment`?"),
        ("zebra:", "line 1: `zebra`: unknown key; the keys here are comment, "),
        ("\ncomment: maybe", "line 2: `comment`: must be true or false"),
        ("skip:\n  jobs: lint", "line 2: `skip.jobs`: must be a list"),
        ("skip: [lint]", "line 1: `skip`: must hold keys and values"),
        ("ignore:\n  - a\n  - '(?=b)'", "line 3: `ignore[1]`: not a valid RE2 pattern"),
        ("ignore: ['.*']", "line 1: `ignore[0]`: the pattern matches an empty line"),
        ("ignore: [[a-z]]", "line 1: `ignore[0]`: must be text"),
        (f"ignore: [{'a' * 501}]", "line 1: `ignore[0]`: must be at most 500 characters"),
        (f"ignore: [{'a,' * 51}]", "line 1: `ignore`: must have at most 50 items"),
        ("rules:\n  - id: a", "line 2: `rules[0].pattern`: this key is required"),
        ("rules:\n  - id: a\n    patern: b", "line 3: `rules[0].patern`: unknown key; did you"),
        (RULE + "    kind: bad", "line 4: `rules[0].kind`: must be one of test, "),
        (RULE + "    matches: [boom, x]", "line 4: `rules[0].matches`: the pattern does not match example 2"),
        (RULE + "    rejects: [boom]", "line 4: `rules[0].rejects`: the pattern matches example 1"),
        (RULE + RULE[7:], "line 1: `rules`: two rules have the id `a`"),
        ("drafts: true\n\ndrafts: false", "line 3: `drafts`: the key is also given on line 1"),
        ("- a", "line 1: the file must hold keys and values"),
        ("skip:\n\tjobs: []", "line 2: not valid YAML: a tab"),
        ('\nignore: ["\\d"]', "line 2: not valid YAML: a backslash within double quotes"),
        ("skip:\n  jobs: [*lint]", "line 2: not valid YAML: `*` opens an alias"),
        ("a: 1\n---\nb: 2", "line 2: the file must hold one YAML document"),
        ("ignore: !!python/object/apply:os.getcwd []", "line 1: `ignore`: `!` opens a YAML tag"),
        ('ignore: ["\\ud800"]', "line 1: `ignore[0]`: the text is not valid Unicode"),
        ('ignore: ["\\U99999999"]', "not valid YAML: an escape or number is out of range"),
        ("a: " + "[" * 5_000, "line 1: the file is nested too deeply"),
        ("ignore: &a [*a]", "line 1: the file holds more than 5,000 values"),
        ("#" * (MAX_CONFIG_BYTES + 1), "the file is larger than 64 KiB"),
    ],
    ids=lambda value: value[:30],
)  # fmt: skip
def test_an_error_names_the_key_and_the_line(text, message):
    with pytest.raises(ConfigError) as raised:
        parse_config(text.encode())
    assert str(raised.value).startswith(message)


def test_thousands_of_patterns_that_are_slow_to_compile_are_refused_at_the_first():
    patterns = ", ".join(f"'\\pL{{200}}{n}'" for n in range(3_000))
    with pytest.raises(ConfigError, match="too complex"):
        parse_config(f"ignore: [{patterns}]".encode())


def test_an_alias_bomb_is_refused():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 30)]
    with pytest.raises(ConfigError, match="once its aliases are expanded"):
        parse_config("\n".join(["l0: &l0 x", *levels]).encode())


def test_a_broken_file_gives_the_defaults_and_keeps_its_sound_redact_patterns():
    loaded = load_config(FULL.replace("kind: policy", "kind: 7").encode())
    assert loaded.config == Config(redact=(r"ACME-\d+",))
    assert "line 10" in loaded.problem
    assert not loaded.withhold_log_text


@pytest.mark.parametrize(
    "data",
    [
        b"redact: ['hunter2(']",
        b"redact: hunter2",
        b"redact:\n  - hunter2: x",
        b"redcat: [hunter2]",
        b"Redactions: [hunter2]",
        b"secrets: [hunter2]",
        b"skip:\n  redact: [hunter2]",
        b"redact: [a]\nredact: [hunter2]",
        b"redact: [*hunter2]",
        b"redact: [!hunter2 a]",
        b"redact: ['hunter2",
        b"redact [hunter2]",
        b"redact:\n  - a\nhunter2: b\nredact: []",
        b"redact: [hunter2\xff]",
    ],
)
def test_unreadable_redact_patterns_withhold_log_text_and_are_never_quoted(data):
    loaded = load_config(data)
    assert loaded.withhold_log_text
    assert "hunter2" not in loaded.problem


@pytest.mark.parametrize("data", [b"coment: false", b"skip:\n  jobs: [a"])
def test_a_broken_file_that_redacts_nothing_withholds_nothing(data):
    loaded = load_config(data)
    assert loaded.problem
    assert not loaded.withhold_log_text


PIECES = ["\nredact: ", "\nrules: ", "\nskip: ", "\ncomment: ", "\n  jobs: ", "\n  - ", "id: "]
PIECES += [
    "\n    pattern: ",
    "\n    matches: ",
    "[",
    "]",
    "{",
    "}",
    ": ",
    ", ",
    "'",
    '"',
    "\\",
    "\n",
]
PIECES += ["&a ", "*a", "<<: ", "? ", "!!bool ", "!!null ", "!", "|", "%YAML ", "---", "true", "x"]


@fuzz(300)
@given(woven(PIECES).map(lambda text: text.encode(errors="replace")) | st.binary())
def test_any_file_gives_a_usable_config_or_a_config_error(data):
    loaded = load_config(data)
    loaded.config.project_rules()
    if loaded.problem is None:
        assert parse_config(data) == loaded.config
    else:
        assert loaded.problem.isprintable()
        with pytest.raises(ConfigError):
            parse_config(data)


SCHEMA = json.loads(files("bot.config").joinpath("whyred.schema.json").read_text())


def test_the_shipped_schema_is_current():
    assert json_schema() == SCHEMA, "run: python -m bot.config > bot/config/whyred.schema.json"


def test_the_schema_and_the_parser_accept_the_documented_examples():
    page = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text(encoding="utf-8")
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    assert examples
    for example in examples:
        jsonschema.validate(yaml.safe_load(example), SCHEMA)
        assert parse_config(example.encode()) != Config()
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"coment": False}, SCHEMA)
