"""`whyred doctor`: check each thing that a working App depends on, and say how to fix it."""
