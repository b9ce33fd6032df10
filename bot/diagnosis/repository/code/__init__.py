"""Read source files in any language, by their wording and indentation."""
