"""Candidates that need no writer. Each module sees only the rows that it is handed, and so no held-out task.

`bundles` builds whole interfaces, with the further calls that `links` finds in references. `single_edits` then mends
the failures that remain, one kind at a time.
"""
