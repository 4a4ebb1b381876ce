from collections import Counter

import pytest

from tests.histories.oracle import FALL, FIGURE, SAME
from tests.histories.steps import History
from tests.histories.versions import Model


@pytest.mark.slow
def test_no_generated_history_breaks_a_property(tmp_path):
    """`python -m tests.histories SEED` plays one of them again."""
    with Model() as model:
        histories = [History(seed, tmp_path / str(seed), model).play() for seed in range(40)]

    broken = [str(history) for history in histories if history.broken]
    assert not broken, "\n\n".join(broken)
    applied = sum((history.applied for history in histories), Counter())
    assert {(rule, command) for rule in (FALL, SAME) for command in ("diff", "ci review")} <= applied.keys()
    assert applied[FIGURE, "report, stale"] >= 10
