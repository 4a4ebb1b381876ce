import pytest

from tests.commands.fit.test_improve import HELD_OUT, SELECTION, improve, weather

__all__ = ["weather"]


@pytest.mark.slow
def test_pruning_does_not_forget_the_texts_that_were_tried(weather):
    lucky = " ".join([SELECTION[0], *HELD_OUT[:5]])
    first = improve(weather, lucky)
    weather.run("sweep", "--force")
    weather.commit()
    assert "Removed" in weather.run("prune").stdout
    assert improve(weather, f"{lucky} Really.")["level"] == first["level"] / 8
