"""Gathering all that a report needs, from the store and from GitHub. Start at `report`."""
