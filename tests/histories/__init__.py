"""Seeded histories of a project, played through the real commands and git, and judged by the model's true behaviour.

`versions` says what a project holds and how its model behaves, `edits` how it changes, and `steps` what its team
does. `past` records what has been measured, and `oracle` says from that what the commands must show.
"""
