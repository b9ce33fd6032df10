"""The definitions of a source file."""

from bot.diagnosis.locate.outline import definitions_in


def outline(text):
    return [(one.name, one.start, one.end) for one in [*definitions_in(text.splitlines())]]


def test_a_statement_that_ends_in_a_call_and_a_brace_defines_nothing():
    source = "func size(n Int) int {\n\tif n.Cmp(ten) < 0 {\n\t\treturn 0\n\t}\n\treturn 1\n"
    assert outline(source) == [("size", 1, 5)]


def test_each_value_of_a_group_is_its_own_definition():
    assert outline("var (\n\tkilo = 1000\n\tmega = kilo * kilo\n)\n") == [
        ("kilo", 2, 2),
        ("mega", 3, 3),
    ]


def test_a_label_or_a_directive_at_the_margin_ends_no_function():
    source = "int size(void) {\nagain:\n  step();\n#ifdef SLOW\n  wait();\n#endif\n  return 1;\n"
    assert outline(source) == [("size", 1, 7)]


def test_match_is_a_name_or_a_statement():
    source = "def match(text):\n    match text.trim() {\n        _ => 1\n"
    assert outline(source) == [("match", 1, 3)]


def test_a_go_value_is_not_named_after_its_type():
    assert outline("const (\n\tDigits string = `[0-9]` +\n\t\t`*`\n)\n") == [("Digits", 2, 3)]


def test_a_long_string_belongs_to_its_value():
    assert outline('QUERY = """\nselect 1\nfrom a"""\n') == [("QUERY", 1, 3)]


def test_a_decorator_belongs_to_the_function_below():
    source = ["@cases(", "    ROWS,", ")", "def check(row):", "    if row:", "        use(row)"]
    (check,) = definitions_in(source)
    assert (check.words["ROWS"], check.words["use"]) == (0, 1)
