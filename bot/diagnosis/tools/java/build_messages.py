"""Classify the closing message of Maven, Gradle, Ant or sbt, whose plugins word it alike."""

from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import Block, Frame
from bot.diagnosis.patterns import Pattern, PatternSet
from bot.diagnosis.read.lines import Lines

_WRAPPER_MESSAGE = Pattern(
    r"(?i)there (?:are|were) (?:test failures|failing tests)|tests? (?:\S+ )?failed"
    r"|tests unsuccessful|compile failed|compiler error output"
    r"|compilation (?:failure|failed|error|finished with errors)"
    r"|non-zero exit (?:value|code)|command execution failed|exited with an error|returned: \d+"
    r"|failed to run task|checkstyle (?:rule )?violations?|checkstyle execution|got \d+ errors"
    r"|(?:pmd|spotbugs|codenarc) (?:rule )?violations?|failed with \d+ bugs|spotbugs ended with"
    r"|some enforcer rules have failed|lint found (?:\d+ )?(?:fatal )?errors|ktlint found"
    r"|failed with \d+ (?:weighted )?issues"
    r"|see (?:the )?(?:log|output|report).* for (?:more )?details"
    r"|coverage checks have not been met|dependency problems found"
    r"|files with unapproved license|do not have the expected license header|builds? failed\. see"
    r"|an error has occurred in javadoc|javadoc generation failed|error while generating javadoc"
)
_KINDS: tuple[tuple[str, Kind], ...] = (
    (r"OutOfMemoryError|Java heap space|Metaspace|daemon disappeared", "resource"),
    (r"(?i)status code:? 40[13]|\bunauthorized|\bforbidden\b", "permission"),
    (r"(?i)(?:read|connect|connection) (?:timed out|reset|refused)|status code:? 5\d\d", "network"),
    (r"There was a timeout|Timeout has been exceeded", "timeout"),
    (r"(?i)could not (?:resolve|find artifact|find \S+:\S+|transfer)|be resolved", "dependency"),
    (r"Non-resolvable|Plugin \[id: |Duplicate class |has not been downloaded", "dependency"),
    (r"(?i)spotless|format|checkstyle|ktlint|detekt|\blint|\bpmd|spotbugs", "lint"),
    (r"(?i)license|rat-plugin|japicmp|revapi|API check|coverage|Rule violated", "policy"),
    (r"(?i)compil|AAPT|resource linking", "compile"),
    (r"(?i)surefire|failsafe|test failures|failing tests", "test"),
    (r"occurred (?:evaluating|configuring)|not found in (?:root )?project|[Bb]uild file", "config"),
)
_KIND_SET = PatternSet([pattern for pattern, _ in _KINDS])


def is_wrapper_message(message: str) -> bool:
    """Whether the message says only that a tool failed, which has already printed its errors."""
    return bool(_WRAPPER_MESSAGE.search(message[:300]))


def kind_of(message: str, otherwise: Kind = "other") -> Kind:
    matching = _KIND_SET.matching(message)
    return _KINDS[matching[0]][1] if matching else otherwise


def as_spotless_failure(block: Block, below: Lines) -> Block:
    """Return the block as a Spotless failure in the first file, which the next line names."""
    frames = [Frame(line.text) for line in below[:1] if " " not in line.text]
    return block._replace(kind="lint", tool="spotless", frames=frames)
