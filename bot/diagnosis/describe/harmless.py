"""Decide whether advice from a log may be repeated. A pull request's author can print anything."""

from bot.diagnosis.describe.commands.allowed import may_fix, may_reproduce
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.signs import sign_pattern, signs

_WORDS = r"[\w.][\w./=@:+-]*(?: [^`'\"\s]+)+"
_QUOTED_CALL = Pattern(rf"(?:^|[\s(:])[`'\"]({_WORDS})[`'\"]")
_AFTER_VERB = Pattern(
    r"(?i)\b(?:(?:re-?)?run(?:ning)?|execut(?:e|ing)|invok(?:e|ing)|paste|commands?)"
    r"(?: this| the following)?(?: commands?)?(?::? +[`'\"]([^`'\"]+)|: +(.+)| +([^\s`'\"].*))"
)
"""Matches a verb such as `run`, and captures the command that follows it."""
_PROSE = Pattern(
    r"^(?:a|an|the|it|this|them|these|your|again|with|without|in|on|from|as|is|are|to|scripts)\b"
)
_LOOKS_LIKE_CALL = Pattern(r"^(?:\./|[A-Z_]+=)| --?[a-z]|^\S+ \S*/")
_END_OF_CALL = Pattern(
    r" (?:to|and|in|first|before|if|then|or|for|locally|again)\b.*| #.*|\.(?: .*)?$"
)


def is_harmless_advice(advice: str) -> bool:
    """Return whether the advice silences and destroys nothing, and asks only for known commands."""
    if sign_pattern("harmful_advice").search(advice):
        return False
    requested = []
    for verb in _AFTER_VERB.finditer(advice):
        # The verb may be a subcommand, as in `npm run`. The call then starts one word earlier.
        before = advice[: verb.start()].split()[-1:]
        if before and before[0] in signs("builder"):
            requested.append(f"{before[0]} {verb[0]}")
        else:
            requested.append(next(filter(None, verb.groups())))
    calls = [_END_OF_CALL.sub("", call) for call in requested if not _PROSE.match(call)]
    calls += (call[1] for call in _QUOTED_CALL.finditer(advice) if _LOOKS_LIKE_CALL.search(call[1]))
    return all(map(_is_known_call, calls))


def _is_known_call(call: str) -> bool:
    return bool(sign_pattern("mending_call").match(call)) or may_fix(call) or may_reproduce(call)
