"""GEPA's search with its MCP adapter and its default settings. `benchmarks.versus_gepa` starts it.

The model, the grader and the budget are the parent's. Each question to it is a line of JSON, and so is each answer.
"""

import json
import os
import shutil
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

# We do not know where else GEPA may connect, so it is not even imported in any other network.
if [name for _, name in socket.if_nameindex()] != ["lo"]:
    sys.exit("GEPA runs only in a network that has just loopback.")

import gepa
from gepa.adapters.mcp_adapter import MCPAdapter
from gepa.core.adapter import EvaluationBatch
from mcp import StdioServerParameters

Json = dict[str, Any]
Candidate = dict[str, str]

DESCRIPTION = "tool_description"
# Stored replies are free, so a search that asks nothing new would never reach its budget.
MOST_EVALUATIONS = 1000


def ask(question: str, **details: Any) -> Any:
    print(json.dumps([question, details]), file=sys.__stdout__, flush=True)
    if not (line := sys.stdin.readline()):
        sys.exit("The benchmark has gone.")
    return json.loads(line)


class Adapter(MCPAdapter):
    """The prompts, the calls and the feedback are GEPA's own. Both changes are in its favour."""

    def __init__(self, setup: Json) -> None:
        super().__init__(
            tool_names=list(setup["descriptions"]),
            task_model=lambda messages: ask("reply", messages=messages),
            metric_fn=lambda _job, _answer: 0.0,
            server_params=StdioServerParameters(command=setup["command"], args=setup["args"]),
        )
        self._fixture = setup["fixture"]

    def evaluate(self, batch: list[Json], candidate: Candidate, capture_traces: bool = False) -> EvaluationBatch:
        """A `metric_fn` sees only the answer. Our checks need the call too, so the scores come from the traces."""
        # The adapter starts one server for a whole batch, and passes it no variables but those of this process.
        shutil.rmtree(os.environ["TAKEOUT_DIR"], ignore_errors=True)
        shutil.copytree(self._fixture, os.environ["TAKEOUT_DIR"])
        done = super().evaluate(batch, candidate, capture_traces=True)
        for job, trace in zip(batch, done.trajectories, strict=True):
            if trace["model_first_pass_output"].startswith("SESSION ERROR"):
                sys.exit(trace["model_first_pass_output"])  # The adapter would go on, and score every job as failed.
            call = {"tool": trace["selected_tool"], "arguments": trace["tool_arguments"] or {}}
            trace["score"] = ask("score", job=job["id"], answer=text_of(trace["model_final_output"]), **call)
        return replace(done, scores=[trace["score"] for trace in done.trajectories])

    def make_reflective_dataset(self, candidate: Candidate, eval_batch: EvaluationBatch, names: list[str]) -> Json:
        """The adapter shows a text for each tool, but has feedback only for one that all share. Each gets that."""
        examples = {}
        for name in names:
            kind = DESCRIPTION if name.startswith(DESCRIPTION) else name
            traces = [trace | {"tool_description_used": candidate[name]} for trace in eval_batch.trajectories]
            batch = replace(eval_batch, trajectories=traces)
            examples[name] = super().make_reflective_dataset(candidate, batch, [kind])[kind]
        return examples


def text_of(reply: str) -> str:
    """The adapter asks for an answer inside JSON, and leaves it there."""
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(reply)["text"])
    return reply


def main() -> None:
    sys.stdout = sys.stderr  # GEPA prints its log, which must not reach the parent as a question.
    setup = ask("setup")
    adapter = Adapter(setup)
    descriptions = {f"{DESCRIPTION}_{tool}": text for tool, text in setup["descriptions"].items()}
    result = gepa.optimize(
        seed_candidate={"system_prompt": adapter.base_system_prompt} | descriptions,
        trainset=[{"id": job, "user_query": prompt} for job, prompt in setup["jobs"].items()],
        adapter=adapter,
        reflection_lm=lambda prompt: ask("reflect", prompt=prompt),
        stop_callbacks=lambda _state: ask("is_spent"),
        max_metric_calls=MOST_EVALUATIONS,
    )
    best = result.best_candidate
    ask(
        "finish",
        scores=result.val_aggregate_scores,
        best=result.best_idx,
        system_prompt=best["system_prompt"],
        descriptions={tool: best[f"{DESCRIPTION}_{tool}"] for tool in setup["descriptions"]},
    )


main()
