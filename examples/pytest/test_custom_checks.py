"""Checks that no task file can express, on this repository's own stored results. They need no model.

Run them with `uv run pytest examples/pytest`.
"""

import re

MODEL = "smollm2-1.7b"


def test_every_time_is_sent_on_the_24_hour_clock(scorecard):
    """The schema of `convert_time` takes any string, and only its description asks for HH:MM."""
    trials = [trial for trial in scorecard.trials if (trial.model, trial.registry) == (MODEL, "time")]
    times = [call.arguments["time"] for trial in trials for call in trial.calls if call.name == "convert_time"]

    assert times
    assert [time for time in times if not re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d", time)] == []


def test_the_larger_model_surely_gets_most_git_requests_right(scorecard):
    """A gate takes the rate as it is. This check takes the low end of its 95% interval."""
    cell = scorecard.cells["smollm3-3b::git"]

    assert cell.status == "ok"
    assert cell.interval[0] > 0.5
