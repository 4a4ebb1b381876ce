"""Turns graded trials into rates, intervals, gates, blame and comparisons."""
