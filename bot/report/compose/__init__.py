"""From what is known to the view: the only code that reads a finding in order to show it."""
