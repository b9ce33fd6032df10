"""Read JUnit XML reports, and add what they say of failed tests to a log's diagnosis.

Only `reading` and `document` load the XML libraries.
"""
