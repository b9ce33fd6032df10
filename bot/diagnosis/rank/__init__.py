"""Which blocks failed the step, which follow from another, and how sure that is."""
