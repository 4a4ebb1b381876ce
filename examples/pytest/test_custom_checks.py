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


def test_the_lead_over_the_smaller_model_is_beyond_doubt(scorecard):
    larger, smaller = scorecard.cells[f"{MODEL}::all"], scorecard.cells["smollm2-360m::all"]

    assert (larger.status, smaller.status) == ("ok", "ok")
    assert larger.interval[0] > smaller.interval[1]
