"""`whyred doctor`: each thing that a working App depends on, and how to mend it."""
