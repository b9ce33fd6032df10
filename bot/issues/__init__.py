"""`issues: true`: one issue for each workflow that is broken on the default branch.

    breakage   how the workflow stands, and since which commit
    text       the issue's title and body, and the marker by which it is known again
    extension  opening, editing and closing it, for the App and the Action

Only entry points import this package.
"""

from bot.issues.extension import Issues

__all__ = ["Issues"]
