"""The request body that creates or updates a check run."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from bot.github.models import Annotation, Button, CheckConclusion, CheckOutput


def body(
    output: CheckOutput,
    conclusion: CheckConclusion | None,
    external_id: str | None,
    buttons: Sequence[Button] | None,
) -> dict[str, Any]:
    return _given(
        status="completed" if conclusion else None,
        conclusion=conclusion,
        external_id=external_id,
        actions=None if buttons is None else [asdict(button) for button in buttons],
        output=_given(
            title=output.title,
            summary=output.summary,
            # Sent even when empty: left out of an update, the old text would stay.
            text=output.text,
            annotations=[_annotation(each) for each in output.annotations] or None,
        ),
    )


def _annotation(annotation: Annotation) -> dict[str, Any]:
    return _given(
        path=annotation.path,
        start_line=annotation.start_line,
        end_line=annotation.end_line or annotation.start_line,
        annotation_level=annotation.level,
        title=annotation.title,
        message=annotation.message,
        raw_details=annotation.raw_details,
    )


def _given(**fields: object) -> dict[str, Any]:
    """GitHub refuses a null where it allows a field to be absent."""
    return {name: value for name, value in fields.items() if value is not None}
