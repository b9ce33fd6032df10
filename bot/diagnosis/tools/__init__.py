"""What one tool adds, all in its folder: `rules.toml`, and a parser where no shape will do."""
