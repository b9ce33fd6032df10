"""From GitHub and the kept findings to the input of a report: loaded first, then computed."""
