"""Inspect at its lightest: unstreamed, with no display, live log or control server, and a task for each registry.

The tasks run one after another. With `--side-by-side`, each has a slot to itself instead.
"""

import json
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver


@solver
def offer(tools):
    # As `tools=`, Inspect would rewrite the schemas a tenth longer, and the engine would have more to read.
    config = GenerateConfig(extra_body={"tools": tools})

    async def solve(state, generate):
        state.output = await get_model().generate(state.messages, config=config)
        return state

    return solve


@scorer(metrics=[accuracy()])
def right_call():
    async def score(state, target):
        calls = [(call.function, call.arguments) for call in state.output.message.tool_calls or ()]
        return Score(value=int(calls == [(state.metadata["tool"], state.metadata["arguments"])]))

    return score


def main(workload, concurrency, side_by_side):
    tasks = [
        Task(
            name=f"registry{index}",
            dataset=[Sample(task["prompt"], metadata=task) for task in registry["tasks"]],
            solver=offer(registry["tools"]),
            scorer=right_call(),
        )
        for index, registry in enumerate(workload["registries"])
    ]
    sampling = dict(workload["sampling"])
    logs = eval(
        tasks,
        model=f"openai-api/local/{sampling.pop('model')}",
        model_base_url=workload["url"],
        model_args={"api_key": "none", "stream": False},
        epochs=workload["runs"],
        max_connections=concurrency,
        max_tasks=concurrency if side_by_side else 1,
        max_samples=1 if side_by_side else concurrency,
        display="none",
        log_dir="logs",
        log_realtime=False,
        log_model_api=False,
        ctl_server=False,
        **sampling,
    )
    if errors := [log.error for log in logs if log.status != "success"]:
        sys.exit(str(errors[0]))
    print(f"{min(log.results.scores[0].metrics['accuracy'].value for log in logs):.0%} passed")


main(json.loads(Path("workload.json").read_bytes()), int(sys.argv[1]), "--side-by-side" in sys.argv)
