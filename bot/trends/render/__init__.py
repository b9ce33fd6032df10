"""The trends as text for a terminal, Markdown, an HTML page and JSON."""
