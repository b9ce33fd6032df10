"""Real packages, each broken by a one-line change, judged by their runner's own report."""
