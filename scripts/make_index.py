"""Write `bot/diagnosis/tools/index.json` from the tools' folders.

Reading every rule file and importing every parser would cost more than diagnosing a small log.
The index also holds the gate: for each pattern that can name a cause, the words that any line
which it matches must hold. The sieve has the rarer of those words, for the middle of a long step.
The cues are such words for each rule, trigger and cued sign by itself, so that a small log compiles
only the patterns that it may match.
"""

import json
from importlib import import_module
from pathlib import Path
from typing import get_args

from bot.diagnosis import tools
from bot.diagnosis.parse.blocks import Parser
from bot.diagnosis.signs import CuedList
from scripts.pattern_words import cues_of, word_sections
from scripts.rule_files import EXAMPLE_KEYS, WORD_LISTS, entries_in, sign_rows
from scripts.secret_shapes import secret_sections

TOOLS = Path(tools.__file__).parent


def rule_entries(table="rule"):
    return entries_in(TOOLS, table)


def alternatives(entry):
    return entry["pattern"] if isinstance(entry["pattern"], list) else [entry["pattern"]]


def without_examples(entry):
    kept = {key: value for key, value in entry.items() if key not in EXAMPLE_KEYS}
    if "unless" in kept:
        kept["unless"] = list(map(without_examples, kept["unless"]))
    return kept


def parsers():
    for file in sorted(TOOLS.glob("*/*.py")):
        module = import_module(f"{tools.__name__}.{file.parent.name}.{file.stem}")
        for name, value in vars(module).items():
            if isinstance(value, Parser):
                yield file.parent.name, file.stem, name, value


def index_text():
    rules, found = list(rule_entries()), list(parsers())
    formats = list(rule_entries("format"))
    causes = [entry for entry in rules if entry.get("role") not in ("noise", "wrapper")]
    causes += [entry for entry in formats if entry.get("role") not in ("noise", "wrapper")]
    patterns = [one for entry in causes for one in alternatives(entry)]
    patterns += [parser.trigger for *_, parser in found if not parser.calm]
    sections = {
        "parsers": [[*place, parser.trigger] for *place, parser in found],
        "formats": [entry | {"pattern": "|".join(alternatives(entry))} for entry in formats],
        "rules": [
            without_examples(entry) | {"pattern": "|".join(alternatives(entry))} for entry in rules
        ],
        "commands": [
            {
                key: value.split() if key in WORD_LISTS else value
                for key, value in entry.items()
                if key not in EXAMPLE_KEYS
            }
            for entry in rule_entries("command")
        ],
        "signs": [row for row in sign_rows(TOOLS) if row[0] not in get_args(CuedList)],
    }
    sections |= word_sections(patterns)
    triggers = [[parser.trigger] for *_, parser in found] + list(map(alternatives, formats))
    sections["trigger cues"] = list(map(cues_of, triggers))
    sections["rule cues"] = [cues_of(alternatives(entry)) for entry in rules]
    sections["sign cues"] = [
        [name, source, cues_of([source])]
        for name, _, sources in sign_rows(TOOLS)
        if name in get_args(CuedList)
        for source in sources
    ]
    sections |= secret_sections()
    # One entry to a line, so that a change to one tool changes only its own lines. The reader
    # relies on this layout too.
    bodies = (
        f'"{name}": [\n' + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n]"
        for name, rows in sections.items()
    )
    return "{\n" + ",\n".join(bodies) + "\n}\n"


if __name__ == "__main__":
    (TOOLS / "index.json").write_text(index_text(), encoding="utf-8", newline="\n")
