"""Turn JSON events and reports into the lines that their tool would otherwise have printed."""
