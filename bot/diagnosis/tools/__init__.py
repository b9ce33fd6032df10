"""One folder for each tool, with its `rules.toml`, and a parser if no shape reads its output."""
