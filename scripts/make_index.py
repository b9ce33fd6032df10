"""Write `bot/diagnosis/tools/index.json` from the tools' folders.

Reading every rule file and importing every parser would cost more than diagnosing a small log.
The index also holds the gate: for each pattern that can name a cause, the words that any line
which it matches must hold. The sieve has the rarer of those words, for the middle of a long step.
"""

import json
import re
import tomllib
from functools import cache
from importlib import import_module
from itertools import product
from pathlib import Path
from re import _constants as op
from re import _parser

from bot.diagnosis import tools
from bot.diagnosis.parse.blocks import Parser

TOOLS = Path(tools.__file__).parent
EXAMPLE_KEYS = ("matches", "rejects", "source")
WORD_LISTS = (
    *("flags", "values", "checks", "writes", "refuses", "selects", "drops", "names"),
    *("outputs", "parts", "default", "beside", "reports_as"),
)
"""The keys of a command whose values are written as words with spaces between them."""
SHORTEST_SIGN, SHORTEST_WORD, LONGEST_WORD = 4, 6, 20
MAX_ALTERNATIVES = 16
ORDINARY = (
    "https:// http:// checkout repository warning worktree passed ... ok clippy syntax info - "
    "configuration suggestion requires imports example: /templates/ is deprecated : package "
    "skipped ... ignored working directory console. name: test: : c:"
)
"""Words of the gate that jobs which pass are full of."""


def rule_entries(table="rule"):
    """Every rule, format or command, as it is written, with its examples and its folder."""
    for file in sorted(TOOLS.glob("*/rules.toml")):
        try:
            entries = tomllib.loads(file.read_text(encoding="utf-8-sig")).get(table, ())
        except tomllib.TOMLDecodeError as error:
            raise SystemExit(f"{file}: {error}") from None
        yield from ({"folder": file.parent.name} | entry for entry in entries)


def sign_rows():
    """A row for each list to which a folder adds: the list's name, the folder and the entries."""
    for file in sorted(TOOLS.glob("*/rules.toml")):
        table = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("signs", {})
        yield from ([name, file.parent.name, entries] for name, entries in table.items())


def alternatives(entry):
    return entry["pattern"] if isinstance(entry["pattern"], list) else [entry["pattern"]]


def parsers():
    for file in sorted(TOOLS.glob("*/*.py")):
        module = import_module(f"{tools.__name__}.{file.parent.name}.{file.stem}")
        for name, value in vars(module).items():
            if isinstance(value, Parser):
                yield file.parent.name, file.stem, name, value


def texts_of(items):
    """All that a piece of a parsed pattern can match, or None if that is too much."""
    texts = {""}
    for code, value in items:
        if code is op.LITERAL:
            more = {chr(value)}
        elif code is op.IN and all(part is op.LITERAL for part, _ in value):
            more = {chr(char) for _, char in value}
        elif code is op.SUBPATTERN:
            more = texts_of(value[3])
        elif code is op.BRANCH:
            branches = [texts_of(branch) for branch in value[1]]
            more = None if None in branches else set().union(*branches)
        elif code in (op.MAX_REPEAT, op.MIN_REPEAT) and value[:2] == (0, 1):
            more = (once := texts_of(value[2])) and once | {""}
        else:
            more = {""} if code is op.AT else None
        if not more or len(texts) * len(more) > MAX_ALTERNATIVES:
            return None
        texts = {start + end for start, end in product(texts, more)}
    return texts


def needed_texts(items):
    """Texts of which every match holds one: the longest that can be found, and then the fewest."""
    items = list(items)
    choices = [{""}]
    for start, (code, value) in enumerate(items):
        for stop in range(start + 1, len(items) + 1):
            if not (texts := texts_of(items[start:stop])):
                break
            choices.append(texts)
        if code is op.SUBPATTERN:
            choices.append(needed_texts(value[3]))
        elif code is op.BRANCH:
            before = next(filter(None, (texts_of(items[at:start]) for at in range(start))), {""})
            lead = [(op.LITERAL, ord(char)) for char in min(before)] if len(before) == 1 else []
            choices.append(set().union(*(needed_texts([*lead, *branch]) for branch in value[1])))
        elif code in (op.MAX_REPEAT, op.MIN_REPEAT) and value[0] > 0:
            choices.append(needed_texts(value[2]))

    def merit(texts):
        sizes = [min(len(text.encode()), LONGEST_WORD) for text in texts]
        return min(sizes), sum(sizes) / len(sizes), -len(texts)

    return max(choices, key=merit)


@cache
def gate_words(pattern):
    """A shorter word would be found in ordinary lines. The reader knows the usual short ones."""
    source = re.sub(r"\\x\{(\w+)\}", lambda found: chr(int(found[1], 16)), pattern)
    source = re.sub(r"\(\?P<\w+>", "(?:", source)
    words = {
        (text if len(text) < SHORTEST_WORD else text.strip())[:LONGEST_WORD]
        for text in needed_texts(_parser.parse(source))
    }
    return {
        x for x in words if len(x.encode()) >= (SHORTEST_WORD if x.isalnum() else SHORTEST_SIGN)
    }


def shortest(words):
    """Without those that hold another."""
    return sorted(one for one in words if not any(x != one and x in one for x in words))


def index_text():
    rules, found = list(rule_entries()), list(parsers())
    formats = list(rule_entries("format"))
    causes = [entry for entry in rules if entry.get("role") not in ("noise", "wrapper")]
    causes += [entry for entry in formats if entry.get("role") not in ("noise", "wrapper")]
    patterns = [one for entry in causes for one in alternatives(entry)]
    patterns += [parser.trigger for *_, parser in found if not parser.calm]
    words = set().union(*map(gate_words, patterns))
    sections = {
        "parsers": [[*place, parser.trigger] for *place, parser in found],
        "formats": [entry | {"pattern": "|".join(alternatives(entry))} for entry in formats],
        "rules": [
            {key: value for key, value in entry.items() if key not in EXAMPLE_KEYS}
            | {"pattern": "|".join(alternatives(entry))}
            for entry in rules
        ],
        "commands": [
            {
                key: value.split() if key in WORD_LISTS else value
                for key, value in entry.items()
                if key not in EXAMPLE_KEYS
            }
            for entry in rule_entries("command")
        ],
        "signs": list(sign_rows()),
        "gate": shortest(words),
        "sieve": shortest({word for word in words if word.lower().strip() not in ORDINARY}),
    }
    # One entry to a line, so that a change to one tool changes only its own lines.
    bodies = (
        f'"{name}": [\n' + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n]"
        for name, rows in sections.items()
    )
    return "{\n" + ",\n".join(bodies) + "\n}\n"


if __name__ == "__main__":
    (TOOLS / "index.json").write_text(index_text(), encoding="utf-8", newline="\n")
