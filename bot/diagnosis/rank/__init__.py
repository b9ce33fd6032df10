"""Decide which blocks failed a step, which only follow from another, and with what confidence."""
