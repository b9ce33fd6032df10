"""Find the change in a pull request that relates to a failure. Only checked facts are reported."""
