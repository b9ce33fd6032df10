"""The trends for a terminal, a summary, a browser and a program."""
