"""Turn diagnoses into the text that people and coding agents read. Nothing here does any I/O.

A report passes through four stages:

1. `state` is the input: a commit, its workflow runs, their failed jobs and the jobs' diagnoses.
2. `compose/` decides what the report says and writes its sentences. Start reading at
   `compose.commit.build_report`, or at `compose.log.build_log_report` for a single log.
3. `view` is the result: a `Report` of immutable values, whose text is already redacted.
4. The renderers lay a `Report` out, shorten it to fit and escape it. They are `markdown/` (the
   comment, the check run and replies), `terminal`, `agent/` (plain text for a coding agent) and
   `annotations`. import-linter keeps them from importing `state` or `compose/`.

To change what is said about a failure, edit `compose/`. To change how it looks, edit a renderer.
A renderer adds only labels, fixed texts and counts of what it left out. Those that are needed in
more than one place are in `wording`.

The other modules support these stages, and other packages use them too:

- `grouping` merges equal failures of different jobs into causes, and orders the causes.
- `withholding` removes all log text when the repository's redact patterns cannot be read.
- `scrubbing` redacts text on its way into the view.
- `matrix` shortens the names of a matrix's jobs.
- `text` cuts text to length, and formats counts and lists.

`commands` works in the other direction: it finds a `/whyred` command in a person's comment.
"""
