"""whyred: why is this pull request red? The public Python surface is `bot.diagnosis`."""
