import pytest
import re2

from bot.diagnosis.patterns import BytesPattern, Pattern, PatternSet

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


def described(found):
    if not found:
        return None
    groups = range(len(found.groups()) + 1)
    return found.groupdict(), [(found[at], found.start(at), found.end(at)) for at in groups]


@pytest.mark.parametrize("text", ["", "ab abb", "é ab ✖ b", "b"])
@pytest.mark.parametrize("source", ["(?P<first>a)?(b+)", "a*", r"\b", "(é) (.)|(z)", "$"])
def test_matches_are_those_of_the_binding(source, text):
    ours, theirs = Pattern(source), re2.compile(source)
    assert described(ours.match(text)) == described(theirs.match(text))
    assert described(ours.search(text)) == described(theirs.search(text))
    assert [*map(described, ours.finditer(text))] == [*map(described, theirs.finditer(text))]


def test_offsets_past_the_end_of_the_bytes_are_harmless():
    pattern = BytesPattern(b"b")
    assert pattern.search(b"ab", 5_000) is None
    assert pattern.search(b"ab", 0, 5_000).start() == 1
