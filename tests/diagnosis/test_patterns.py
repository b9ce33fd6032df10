import pytest

from bot.diagnosis.patterns import Pattern, PatternSet

SOURCES = [
    *(f"^{word}" for word in ("a", "b.*c", "(?:a|b)c", "[|(]a", r"\|a", "[[:alpha:](]|c")),
    *("^a|b", "^(a)|(b)", r"^\(|c\)", "^[(]|[)]", "^(?:x(y|z))|c$", "^a|^b", "(?i)^A", "(?i)^x|B"),
    *("a", "b.+c", "c$", "(^a|b)", r"\bb", "[^a]c", "é", "^é"),
]


@pytest.mark.parametrize("text", ["", "a", "bc", " b c", "x(c)", "|a", "-c", "é", " é", " )"])
def test_a_set_finds_what_its_patterns_find_alone(text):
    alone = [at for at, source in enumerate(SOURCES) if Pattern(source).search(text)]
    assert PatternSet(SOURCES).matching(text) == alone
