"""How often `fit` claims a gain where there is none."""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.projects import WEATHER, Folder
from tests.scripted import ScriptedModel, call, prompt_of, say

TASKS, RUNS = 60, 400


def fit_by_chance(project: Folder, seed: int) -> dict:
    """The model passes each request by the toss of a coin, and every edit tosses each coin again."""

    def tosses(body):
        passes = random.Random(f"{seed} {body['tools']} {prompt_of(body)}").random() < 0.5
        return call(prompt_of(body).split()[0], city="Oslo") if passes else say("I cannot tell.")

    names = [tool["name"] for tool in WEATHER] * (TASKS // 2)
    project.servers(weather=WEATHER)
    tasks = [{"prompt": f"{name} in town {seed}-{n}?", "expect_tool": name} for n, name in enumerate(names)]
    project.write("scenarios/weather/tasks.yaml", tasks)
    project.model.script = tosses
    return project.json("fit", "--rounds", 0, "--no-write")


def luck() -> Iterator[list[str]]:
    """Seeded runs of `fit` on a scripted model that no edit helps."""
    with TemporaryDirectory() as folder, ScriptedModel() as model:
        project = Folder(Path(folder), model)
        project.models("m")
        runs = [fit_by_chance(project, seed) for seed in range(RUNS)]
    verdicts = Counter(run["verdict"] for run in runs)
    yield ["Runs", "Judged a candidate", "Improved", "Harmful", "Unproven"]
    counts = [
        RUNS,
        sum(bool(run["chosen"]) for run in runs),
        *map(verdicts.__getitem__, ("improved", "harmful", "unproven")),
    ]
    yield list(map(str, counts))
