"""`issues: true`: one issue for each workflow that is broken on the default branch.

    results    loads the workflow's runs, and how each job in them ended
    marker     recognises an issue as whyred's, and finds whyred's part of its body
    breakage   works out which jobs are broken, and since which commit
    text       renders the issue's title and body
    keeper     opens, edits and closes the issue
    extension  decides when that is done, for the App and the Action

Only entry points import this package.
"""

from bot.issues.extension import IssuesExtension

__all__ = ["IssuesExtension"]
