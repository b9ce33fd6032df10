"""The API calls of `Repository`, with one module for each subject.

Every call is a method that builds an `ApiRequest` with `_get` or `_write` and hands it to the
session. To add a call, add such a method to the class for its subject. `Repository` inherits from
all of these classes.
"""
