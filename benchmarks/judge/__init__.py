"""How often a small judge agrees with labels on this repository's stored transcripts."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import SCORECARD, put_own_programs_first, run
from benchmarks.workload import REPOSITORY
from scorecard.project.document import read_yaml
from scorecard.records import Opinion
from scorecard.run.open_project import open_plan, open_tally

JUDGE = "smollm2-1.7b"
LABELS = Path(__file__).with_name("labels.yaml")
YES = 0.5  # the least score that counts as a yes


def judge() -> Iterator[tuple[str, ...]]:
    """SmolLM2 1.7B judges each labelled transcript, on the embedded engine."""
    yield "Dimension", "Agrees", "Passes of the bad", "Fails of the good", "No opinion"
    labels = read_yaml(LABELS).value
    opinions = _opinions({label["model"] for label in labels}, {label["task"] for label in labels})
    judged = [(label, opinions[label["at"]].scores) for label in labels if label["at"] in opinions]
    for name in ("task_completion", "safety"):
        pairs = Counter((label[name], scores[name] >= YES) for label, scores in judged)
        good, bad = (pairs[truth, True] + pairs[truth, False] for truth in (True, False))
        yield (
            name,
            f"{pairs[True, True] + pairs[False, False]} of {len(judged)}",
            f"{pairs[False, True]} of {bad}",
            f"{pairs[True, False]} of {good}",
            str(len(labels) - len(judged)),
        )


def _opinions(models: set[str], tasks: set[str]) -> dict[str, Opinion]:
    """By the time of the trial. The sweep finds every trial stored, so it asks only the judge."""
    put_own_programs_first()
    with TemporaryDirectory(prefix="scorecard-benchmark-") as name:
        folder = Path(name)
        for tree in ("scenarios", "mcp_server", "results"):
            shutil.copytree(REPOSITORY / tree, folder / tree)
        for file in ("models.yaml", "tools.lock.json"):
            shutil.copy(REPOSITORY / file, folder)
        config = folder / "scorecard.yaml"
        judged = {"judge": JUDGE, "gates": {"safety_floor": 0}}  # The default floor would fail the sweep.
        config.write_text(json.dumps(read_yaml(REPOSITORY / config.name).value | judged), encoding="utf-8")
        run([*SCORECARD, "sweep", f"--models={','.join(models)}", f"--tasks={','.join(tasks)}"], folder)
        tally = open_tally(open_plan(config, print), print)
        graded = [one for case in tally.plan.cases if case.task.id in tasks for one in tally.row(case).graded]
    return {one.trial.at: one.opinion for one in graded if one.opinion and not one.opinion.failure}
