"""Pure values and rules about a commit and its runs. Nothing here makes a call."""
