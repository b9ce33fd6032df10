"""The output of JavaScript's runtimes and tools."""

MODULES = (
    "npm",
    "yarn_pnpm",
    "playwright",
    "vitest",
    "jest",
    "mocha",
    "runtime_tests",
    "browser_tests",
    "typescript",
    "bundlers",
    "linters",
    "biome",
    "stacks",
)
