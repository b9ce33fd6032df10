"""Labels and sentences that several parts of a report use, so that each is written only once.

They are here because the renderers may not import `compose/`. Each renderer adds its own markup.
"""

from bot.report.text import counted

NO_CLEAR_CAUSE = "No clear cause was found"
PROBABLE_CAUSE = "probable cause"
TRANSIENT = "this kind of failure often passes on another attempt"
ARTIFACTS = "artifacts"
MODEL_READING = "a model's reading, which may be wrong"
HOW_TO_UNMUTE = "`/whyred unmute` brings the report back."
CONFIG_FILE = ".github/whyred.yml"


def config_error_label(file_markup: str) -> str:
    """Say that the config is broken. `file_markup` is `CONFIG_FILE` in the renderer's markup."""
    return f"{file_markup} has an error"


def patch_label(command_markup: str) -> str:
    """Introduce a patch with the command that applies it, given in the renderer's markup."""
    return f"The patch, for {command_markup}"


def log_line_label(number: int | None) -> str:
    return f"log line {number}" if number else ""


def confidence_label(confidence: str) -> str:
    return f"{confidence} confidence"


def not_shown_sentence(number: int, noun: str) -> str:
    return f"Not shown: {counted(number, noun)}."
