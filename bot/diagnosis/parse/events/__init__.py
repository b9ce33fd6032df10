"""JSON events and reports, turned into the lines that their tool would otherwise have printed."""
