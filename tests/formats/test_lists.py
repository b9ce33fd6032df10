"""Rows of one form, each with a file and a line, are a list of problems whatever prints them."""

import pytest

from bot.diagnosis import diagnose
from tests.formats.fixture_logs import as_job_log, gathered_step

PROBLEMS = [
    ("lib/rack.ts", 41, "missing semicolon"),
    ("lib/rack.ts", 57, "trailing whitespace"),
    ("lib/rack.ts", 60, "function is hard to follow"),
    ("lib/cones.ts", 5, "variable 'tray' is never read"),
]
FORMS = [
    "{path} | {line} | {message}",
    "{path}|{line}|{message}",
    "{path}|{line} col 3| {message}",
    "{path};{line};{message}",
    "{path} [{line}] {message}",
    "{path}[{line}, 8]: {message}",
    "{path}#L{line} {message}",
    "{path}#{line}: {message}",
    "{path}@{line} - {message}",
    "{path}:{line} {message}",
    "{path}:{line}: {message}",
    "{path}({line}): {message}",
    "{path} (line {line}): {message}",
    "{path}, line {line}: {message}",
    "{path} L{line}: {message}",
    "{path} :: {line} :: {message}",
    "{path} -> {line} -> {message}",
    "{path} {line}:3 {message}",
    "{path}:{line} [W] Layout: {message}",
    "{path}\t{line}\t{message}",
    "{path}   {line}   {message}",
    "{path},{line},3,error,{message}",
    '"{path}",{line},"{message}",layout',
    "{line};{path};{message}",
    "{message} ({path}, line {line})",
    "{message} [{path}:{line}]",
    "{message} at {path}:{line}",
    "{message} in {path} on line {line}",
    "{message}\t{path}\t{line}",
    "[E] {path}:{line} {message}",
    "[{path}:{line}] {message}",
    "[{path}:{line}]: (style) {message}",
    "- {path}:{line} — {message}",
    "✖ {path}:{line} {message}",
    "KL104 {path}:{line} {message}",
    "warning {path}:{line} {message}",
    "HIGH  {path}:{line}  {message}",
    "line {line} of {path}: {message}",
    "File: {path}, Line: {line}, Message: {message}",
    'file={path} line={line} msg="{message}"',
    "│ error │ {path} │ {line} │ {message} │",
    "| {path} | {line} | {message} |",
    "layout | {path}:{line} | {message}",
]
TABLES = {
    "titles choose the column": (
        '"Problem","File","Priority","Line","Description"\n',
        '"1","{path}","3","{line}","{message}"\n',
        "",
    ),
    "a box with rules between rows": (
        "┌──────┬──────┬─────────┐\n│ File │ Line │ Problem │\n",
        "├──────┼──────┼─────────┤\n│ {path} │ {line} │ {message} │\n",
        "└──────┴──────┴─────────┘\n",
    ),
    "source below each row": ("", "{path} [{line}] {message}\n    let tray = 1\n", "4 problems\n"),
    "a heading for the file": ("", "{path}:\n  line {line}: {message}\n", ""),
    "behind a package's label": ("", "shop:lint: {path} | {line} | {message}\n", ""),
    "run by make": ("", "{path};{line};{message}\n", "make: *** [Makefile:4: lint] Error 1\n"),
}
INNOCENT = {
    "coverage": "File | % Stmts | Uncovered\ncart.js | 85 | 12-14\ntax.js | 90 | 7",
    "coverage in words": "shop/cart.py   41   3   93%   not all run\nshop/tax.py   12   0   100%   all run",
    "sizes": "dist/cart.js  41 kB  not compressed\ndist/tax.js  12 kB  not compressed",
    "a table of sizes": "File | Size | Note\ncart.js | 41 | no change\ntax.js | 12 | no change",
    "timings": "test/cart.js 41 ms (too slow)\ntest/tax.js 57 ms (too slow)",
    "counts of tests": "test/cart.js (4 tests) no failures\ntest/tax.js (2 tests) no failures",
    "passed tests": "✓ 1 cart.spec.ts:4:1 › fails without items\n✓ 2 cart.spec.ts:9:1 › has no tax",
    "steps": "Given no items # steps/cart.rb:4\nThen it is not sold # steps/cart.rb:9",
    "skipped tests": "SKIPPED [1] t/a.py:4: no network\nSKIPPED [1] t/b.py:9: not on Linux",
    "a stack": "called from total (cart.lua, line 4)\ncalled from main chunk (shop.lua, line 9)",
    "changed files": "src/cart.js | 12 ++++----\nsrc/tax.js | 3 +--",
    "downloads": "Downloading pkg/cart.zip 1 of 2 from the mirror\nDownloading pkg/tax.zip 2 of 2 now",
    "grep": 'src/cart.py:4:    raise Error("no items")\nsrc/tax.py:9:    if not rate:',
    "a logger": "main.go:14: starting the till\nmain.go:31: listening for orders",
    "a logger's levels": "[I] a.cc:4 opened the till\n[E] a.cc:9 no paper left\n[I] a.cc:12 paper is in",
    "a logger's clock": "I0102 03:04:05.1 7 a.go:4] no lease yet\nI0102 03:04:06.1 7 a.go:9] not ready",
    "hosts": "db.example.com:5432 is not ready\ncache.example.com:6379 is not ready",
    "counts of lines": "src/cart.py: 41 lines not changed\nsrc/tax.py: 12 lines not changed",
}


def rows(form):
    return "".join(form.format(path=path, line=line, message=text) for path, line, text in PROBLEMS)


def causes(output):
    findings = diagnose(as_job_log(output.encode()), conclusion="failure").findings
    return [finding for finding in findings if finding.fatal and finding.confidence != "low"]


def assert_lists_the_problems(output):
    found = causes(output)
    assert [str(cause.location) for cause in found] == [f"{x[0]}:{x[1]}" for x in PROBLEMS]
    for cause, (path, _, message) in zip(found, PROBLEMS, strict=True):
        assert message in cause.headline and path not in cause.headline


@pytest.mark.parametrize("form", FORMS)
def test_each_row_is_a_problem_with_its_place(form):
    assert_lists_the_problems(rows(form + "\n"))


@pytest.mark.parametrize(("head", "form", "foot"), TABLES.values(), ids=TABLES)
def test_rows_are_read_among_a_tables_other_lines(head, form, foot):
    assert_lists_the_problems(head + rows(form) + foot)


def test_one_row_is_a_list_if_the_step_ends_on_it():
    (cause,) = causes("lib/rack.ts;41;missing semicolon")
    assert (cause.headline, str(cause.location)) == ("missing semicolon", "lib/rack.ts:41")


@pytest.mark.parametrize("output", INNOCENT.values(), ids=INNOCENT)
def test_other_rows_with_a_file_and_a_number_are_no_problems(output):
    candidates = gathered_step(as_job_log(output.encode())).candidates
    assert [x.block.headline.text for x in candidates if x.block.kind == "lint"] == []


@pytest.mark.parametrize("form", ["{path} | {line} | {message}\n", "[W] {path}:{line} {message}\n"])
def test_a_list_that_the_step_survived_yields_to_a_later_error(form):
    error = "fatal: the till's drawer cannot be opened"
    assert [cause.headline for cause in causes(rows(form) + error)] == [error]
