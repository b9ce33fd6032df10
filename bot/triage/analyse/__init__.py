"""Reading the failed jobs of a run and saving their diagnoses. Start at `use_cases`."""
