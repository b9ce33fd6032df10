"""From a run on GitHub to kept findings, one job at a time."""
