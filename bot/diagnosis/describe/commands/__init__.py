"""The commands that a finding offers. Only what is known to be harmless is offered."""
