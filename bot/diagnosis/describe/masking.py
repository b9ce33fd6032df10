"""Mask one log's secrets consistently in a whole diagnosis, including the rows of its diffs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from bot.diagnosis.model import Diagnosis, Finding
from bot.diagnosis.read.reader import Log
from bot.diagnosis.redaction import DeclaredSecrets, Masks, Redactor
from bot.diagnosis.redaction.inferred import inferred_secrets


def with_numbered_masks(diagnosis: Diagnosis, masks: Masks) -> Diagnosis:
    """Number all the masks together, so that a value looks the same in every part."""
    if not masks:
        return diagnosis
    data = diagnosis.to_json()
    return Diagnosis.from_json(
        _with_strings_rewritten(data, masks.numbering("\n".join(_strings_in(data))))
    )


def masked_like(findings: Iterable[Finding], hunk: Sequence[str]) -> tuple[str, ...]:
    """Return a diff's rows with every value masked that may be one of the findings' secrets."""
    quoted = [
        text
        for finding in findings
        for text in (finding.message, *finding.tests, *(row.text for row in finding.excerpt))
    ]
    return masked_hunk(hunk, inferred_secrets(quoted, [row[1:] for row in hunk]))


def without_declared_secrets(diagnosis: Diagnosis, log: Log) -> Diagnosis:
    """Remove the log's declared secrets from what the repository added to the diagnosis.

    The log itself is available here, so its secrets need not be inferred from the findings.
    """

    def has_secret(*texts: str | None) -> bool:
        return any(log.declared.secrets_in("\n".join(filter(None, texts))))

    def masked(finding: Finding) -> Finding:
        change = finding.change
        if change and has_secret(change.subject, change.before, change.after):
            change = None
        return replace(
            finding,
            change=replace(change, hunk=masked_hunk(change.hunk, log.declared)) if change else None,
            hint=None if has_secret(finding.hint) else finding.hint,
            patch=None if has_secret(finding.patch) else finding.patch,
        )

    return replace(diagnosis, findings=tuple(map(masked, diagnosis.findings)))


def masked_hunk(hunk: Sequence[str], secrets: DeclaredSecrets) -> tuple[str, ...]:
    """Return the rows with the secrets masked. Each keeps its first character, the diff's sign."""
    text = "\n".join(row[1:] for row in hunk)
    if not any(secrets.secrets_in(text)):
        return tuple(hunk)
    texts = Redactor(declared=secrets).redact(text).split("\n")
    return tuple(row[:1] + text for row, text in zip(hunk, texts, strict=True))


def _strings_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _strings_in(item)


def _with_strings_rewritten(data: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {name: _with_strings_rewritten(item, rewrite) for name, item in data.items()}
    if isinstance(data, list):
        return [_with_strings_rewritten(item, rewrite) for item in data]
    return rewrite(data) if isinstance(data, str) else data
