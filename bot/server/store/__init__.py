"""The tables and their queries, on SQLite or PostgreSQL. `repository` is the `Store`."""
