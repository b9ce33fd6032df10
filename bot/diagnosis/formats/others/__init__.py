"""The other languages, and the tools around a build: shells, git, linters, deployment."""

from bot.diagnosis.blocks import Format
from bot.diagnosis.formats.others import (
    diffs,
    elixir,
    git,
    perl,
    php,
    php_tests,
    powershell,
    ruby,
    ruby_tests,
    shell,
    tap,
)

FORMATS: tuple[Format, ...] = (
    *ruby_tests.FORMATS,
    *ruby.FORMATS,
    *php_tests.FORMATS,
    *php.FORMATS,
    *elixir.FORMATS,
    *tap.FORMATS,
    *powershell.FORMATS,
    *git.FORMATS,
    *diffs.FORMATS,
    *perl.FORMATS,
    *shell.FORMATS,
)
