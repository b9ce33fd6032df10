"""Cut a step's output into blocks, using the generic shapes and the tools' formats and parsers."""
