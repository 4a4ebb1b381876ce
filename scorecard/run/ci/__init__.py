"""The steps of the GitHub action.

Steps that start servers (plan, measure, review) are never given the token, and those that hold it (restore,
publish, comment) start no server. They pass their work on through files.
"""
