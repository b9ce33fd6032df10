"""The names under which whyred appears on GitHub."""

CHECK_NAME = "whyred"
ACTIONS_SLUG = "github-actions"
ACTIONS_LOGIN = f"{ACTIONS_SLUG}[bot]"
ANALYSE_AGAIN = "analyse"
"""The identifier of the check run's button."""
