"""Turn a log's bytes into a bounded number of lines, without timestamps, colours or prefixes."""
