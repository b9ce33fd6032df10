"""Match the jobs and steps of a changed workflow to their old versions."""

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.steps.sides import Sides
from bot.diagnosis.repository.changes.steps.statements import (
    MAX_STEPS,
    are_equivalent,
    statements_of,
    texts_by_key,
    words_in,
)
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.surroundings import action_of

MIN_SIMILARITY = 0.5
"""The share of their words that two steps or jobs must have in common to count as the same."""

_COMMAND = Pattern(
    r"(?:(?:npm|pnpm|yarn|bun|npx|node|make|just|task|cargo|go|docker|dotnet|flutter|git|gh|uv"
    r"|poetry|bundle|python3?|(?:ba)?sh|\S*gradlew?|\S*mvnw?) (?:(?:run|exec|compose|-\S+) )*)?"
    r"[\w./][\w./:-]*"
)
_SCAFFOLDING = Pattern(
    r"(?:echo|printf|cd|set|export|source|mkdir|rm|cp|mv|ls|cat|sleep|exit|chmod|sudo|git config"
    r"|if|then|else|elif|fi|for|while|do|done|\w+=.*)\b"
)


def old_job(sides: Sides, job: Node) -> Node:
    """Return the job's old version: the job with the same key, or the most similar removed one.

    The node is empty if the job is new.
    """
    if sides.new.root["runs"]:
        return sides.old.root["runs"]
    old, new = sides.old.root["jobs"].entries, sides.new.root["jobs"].entries
    key = next((key for key, other in new.items() if other.line == job.line), "")
    if key in old:
        return old[key]
    words = _words_of_job(job)
    gone = [other for name, other in old.items() if name not in new][:MAX_STEPS]
    closest = max(
        gone, key=lambda other: _word_similarity(words, _words_of_job(other)), default=Node()
    )
    return closest if _word_similarity(words, _words_of_job(closest)) >= MIN_SIMILARITY else Node()


def old_step(step: Node, job: Node, job_before: Node) -> Node:
    """Return the step's old version, or an empty node if the step is new."""
    others = [node for node in job["steps"].items[:MAX_STEPS] if node.line != step.line]
    statements = statements_of(step)
    contents_of_others = [texts_by_key(statements_of(node)) for node in others]
    candidates = [(node, statements_of(node)) for node in job_before["steps"].items[:MAX_STEPS]]
    if identical := next(
        (node for node, old in candidates if are_equivalent(old, statements)), None
    ):
        return identical
    labels_of_others = {label for node in others for label in _labels_of(node)} - _labels_of(step)
    unmatched = [
        node
        for node, old in candidates
        if texts_by_key(old) not in contents_of_others
        and labels_of_others.isdisjoint(_labels_of(node))
    ]
    if same_label := next(
        (node for node in unmatched if _labels_of(node) & _labels_of(step)), None
    ):
        return same_label
    words = _words_of_step(step)
    unmatched = [node for node in unmatched if action_of(node) == action_of(step)]
    closest = max(
        unmatched, key=lambda node: _word_similarity(words, _words_of_step(node)), default=Node()
    )
    closest_words = _words_of_step(closest)
    likeness = _word_similarity(words, closest_words)
    fits_another_better = any(
        _word_similarity(closest_words, _words_of_step(node)) > likeness for node in others
    )
    is_similar = (
        likeness >= MIN_SIMILARITY or action_of(step) or _start_of(step) == _start_of(closest)
    )
    if is_similar and not fits_another_better:
        return closest
    # A step that was renamed and rewritten, or split up, still runs one of its old commands.
    commands = _commands_of(step)
    source = next((node for node in unmatched if commands & _commands_of(node)), Node())
    source_words = words_in(source["run"].text)
    became_another_step = any(
        _word_similarity(source_words, words_in(node["run"].text)) >= MIN_SIMILARITY
        for node in others
        if commands & _commands_of(node)
    )
    return Node() if became_another_step else source


def _commands_of(step: Node) -> set[str]:
    """Return each program with its subcommand, such as `npm run build`, except `cd` and such."""
    lines = (statement.text for statement in statements_of(step) if statement.is_command)
    commands = (_COMMAND.match(line) for line in lines if not _SCAFFOLDING.match(line))
    return {command[0] for command in commands if command}


def _start_of(step: Node) -> list[str]:
    return [step["name"].text, *step["run"].text.split(maxsplit=1)[:1]]


def _labels_of(step: Node) -> set[str]:
    return {f"{key} {step[key].text}" for key in ("name", "id") if step[key]}


def _words_of_step(step: Node) -> set[str]:
    texts = [step["name"].text, *(statement.text for statement in statements_of(step))]
    return words_in(" ".join(texts))


def _words_of_job(job: Node) -> set[str]:
    steps = job["steps"].items[:MAX_STEPS]
    return {word for step in steps for word in words_in(step["run"].text or action_of(step))}


def _word_similarity(words: set[str], others: set[str]) -> float:
    return len(words & others) / (len(words | others) or 1)
