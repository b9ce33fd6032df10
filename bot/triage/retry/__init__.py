"""`retry: true`: running the failed jobs again, once, if every cause in a run is transient."""
