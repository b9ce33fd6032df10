"""Build the view from the state. This is the only code that turns findings into sentences.

`commit` and `log` build a whole `Report`, and `suggestions` builds a review's suggested changes.
For a report, `arrangement` sorts the causes into sections, `sections` builds each section, and
`entries` builds each entry with the help of `changes`, `names` and `patches`. `marks` chooses the
lines to annotate.
"""
