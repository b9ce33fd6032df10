"""The output of Python and its tools."""

MODULES = (
    "pytest_report",
    "pytest_aborts",
    "pytest_progress",
    "unittest_report",
    "decorated",
    "tracebacks",
    "linters",
    "formatters",
    "installers",
    "documentation",
    "sessions",
)
