"""`whyred setup`: a one-time page on loopback that registers the App by GitHub's manifest flow."""
