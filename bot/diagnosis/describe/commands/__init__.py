"""Choose the commands that a finding offers. Only commands known to be harmless are offered."""
