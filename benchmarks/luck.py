"""How often `fit` and `improve` claim a gain where there is none."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.commands.fit.halves import names
from tests.projects import WEATHER, Folder, tool
from tests.scripted import ScriptedModel, call, prompt_of, say

TASKS, RUNS, TOOLS, LOOKS = 60, 200, 6, 4

Search = Callable[[Folder, int], dict]


def fit_by_chance(project: Folder, seed: int) -> dict:
    """The model passes each request by the toss of a coin, and every edit tosses each coin again."""

    def tosses(body):
        passes = random.Random(f"{seed} {body['tools']} {prompt_of(body)}").random() < 0.5
        return call(prompt_of(body).split()[0], city="Oslo") if passes else say("I cannot tell.")

    tools = [tool["name"] for tool in WEATHER] * (TASKS // 2)
    project.servers(weather=WEATHER)
    tasks = [{"prompt": f"{name} in town {seed}-{n}?", "expect_tool": name} for n, name in enumerate(tools)]
    project.write("scenarios/weather/tasks.yaml", tasks)
    project.model.script = tosses
    return project.json("fit", "--rounds", 0, "--no-write")


def improve_by_chance(project: Folder, seed: int) -> dict:
    """`improve` picks one of several tools after a sweep."""
    _tempt(project, seed, tools=TOOLS, held_out=12)
    project.run("sweep")
    project.write("try.yaml", ["New."])
    return project.json("improve", "--candidates", "try.yaml", "--min-tasks", 10)


def look_again(project: Folder, seed: int) -> dict:
    """`fit` and `improve` take turns with new texts, until one of them claims a gain."""
    _tempt(project, seed, tools=1, held_out=30)
    for look in range(LOOKS):
        text = f"New {look}."
        project.write("try.yaml", [text] if look % 2 else {"town": {"tool0": {"description": text}}})
        command = ("improve", "tool0", "--min-tasks", 10) if look % 2 else ("fit",)
        if (found := project.json(*command, "--candidates", "try.yaml"))["verdict"] == "improved":
            break
    return found


def _tempt(project: Folder, seed: int, *, tools: int, held_out: int) -> None:
    """Any new text wins the selection, so every search is judged. Each text tosses a coin for each held-out task."""
    prompts = {
        prompt: is_held
        for n in range(tools)
        for is_held, size in ((False, 5), (True, held_out))
        for prompt in names(f"tool{n} in town {{}}?", size, held_out=is_held)
    }

    def tosses(body):
        name = prompt_of(body).split()[0]
        text = next(t["function"]["description"] for t in body["tools"] if t["function"]["name"] == name)
        chance = 0.5 if prompts[prompt_of(body)] else 0.0 if text == "Old." else 1.0
        return call(name) if random.Random(f"{seed} {text} {prompt_of(body)}").random() < chance else say("No.")

    project.servers(town=[tool(f"tool{n}", "Old.") for n in range(tools)])
    project.write("scenarios/town/tasks.yaml", [{"prompt": p, "expect_tool": p.split()[0]} for p in prompts])
    project.model.script = tosses


def repeat(search: Search, runs: int) -> Iterator[dict]:
    """Each seed gets a project of its own."""
    with ScriptedModel() as model:
        for seed in range(runs):
            with TemporaryDirectory() as folder:
                yield search(Folder(Path(folder), model), seed)
            model.take()


def luck() -> Iterator[list[str]]:
    """Seeded searches on a scripted model that no edit helps."""
    yield ["Search", "Runs", "Judged a candidate", "Improved", "Harmful", "Unproven"]
    for search in (fit_by_chance, improve_by_chance, look_again):
        runs = list(repeat(search, RUNS))
        judged, verdicts = sum(bool(run["chosen"]) for run in runs), Counter(run["verdict"] for run in runs)
        counts = RUNS, judged, verdicts["improved"], verdicts["harmful"], verdicts["unproven"]
        yield [search.__name__, *map(str, counts)]
