"""`issues: true`: one issue for each workflow that is broken on the default branch.

    results    the workflow's runs, and what became of each job in them
    marker     how an issue is known again, and which part of it is whyred's
    breakage   which jobs are broken, and since which commit
    text       the issue's title and body
    keeper     opening, editing and closing it
    extension  when that is done, for the App and the Action

Only entry points import this package.
"""

from bot.issues.extension import Issues

__all__ = ["Issues"]
