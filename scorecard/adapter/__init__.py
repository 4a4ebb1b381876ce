"""What stands between a model and its servers: it maps the listing, each call and each result, in both directions.

Sweeps, `serve`, a task's history and the importers all go through it, so what is measured is what is served.
"""
