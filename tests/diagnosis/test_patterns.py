import pytest

from bot.diagnosis.patterns import Pattern, PatternSet

SOURCES = [
    *(f"^{word}" for word in ("a", "b.*c", "(?:a|b)c", "[|(]a", r"\|a", "[[:alpha:](]|c")),
    *("^a|b", "^(a)|(b)", r"^\(|c\)", "^[(]|[)]", "^(?:x(y|z))|c$", "^a|^b", "(?i)^A", "(?i)^x|B"),
    *("a", "b.+c", "c$", "(^a|b)", r"\bb", "[^a]c", "é", "^é"),
    *("^x(?i)y|B", "(?i:x)|B", r"\Qa|b\E", r"\Q(\E|c", "x|", "(?s)^a|b", "[]|]|x"),
]


@pytest.mark.parametrize("copies", [1, 10], ids=["as one set", "sorted by kind"])
@pytest.mark.parametrize("text", ["", "a", "bc", " b c", "x(c)", "|a", "-c", "é", " é", " )"])
def test_a_set_finds_what_its_patterns_find_alone(text, copies):
    sources = SOURCES * copies
    alone = [at for at, source in enumerate(sources) if Pattern(source).search(text)]
    assert PatternSet(sources).matching(text) == alone
