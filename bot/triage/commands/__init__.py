"""Slash commands, and the button of the check run. Start at `run`."""
