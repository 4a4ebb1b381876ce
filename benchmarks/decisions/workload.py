"""The seeded edits, and the tasks that each is tried on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from benchmarks.workload import REPOSITORY
from scorecard.backends import embedded
from scorecard.plan import Plan
from scorecard.plan.cases import Case, CellKey
from scorecard.records import Model
from scorecard.records.model import Local
from scorecard.records.overrides import ArgumentOverride, ToolOverride, as_overrides
from scorecard.run.open_project import open_plan

# On a CPU, Q4_0 writes almost twice as fast as the scorecard's Q8_0.
WEIGHTS = Local(hub="HuggingFaceTB/SmolLM2-1.7B-Instruct", template="smollm2", quantization="Q4_0")
MODEL = Model(tag="smollm2-1.7b-q4", local=WEIGHTS, params={"max_tokens": 256})

Suite = list[tuple[Case, Case]]  # each task before and after an edit


@dataclass(frozen=True, eq=False)
class Edit:
    name: str
    server: str
    is_defect: bool
    full_suite: Suite

    @property
    def small_suite(self) -> Suite:
        """Every other task. A task file is ordered by category, so this half has each kind of task."""
        return self.full_suite[::2]


def edits(part: str) -> Iterator[Edit]:
    plan = open_plan(REPOSITORY / "scorecard.yaml", print)
    weights = {MODEL.tag: embedded.identity(WEIGHTS, REPOSITORY)}
    plan = replace(plan, project=replace(plan.project, models=(MODEL,), weights=weights))
    for server, kinds in YAML(typ="safe").load(Path(__file__).with_name("edits.yaml"))[part].items():
        for kind, named in kinds.items():
            for name, tools in named.items():
                edited = plan.with_overrides(
                    as_overrides({server: {tool: _override(**keys) for tool, keys in tools.items()}})
                )
                suite = zip(_cases(plan, server), _cases(edited, server), strict=True)
                yield Edit(name, server, kind == "defects", list(suite))


def _cases(plan: Plan, server: str) -> list[Case]:
    return [case for case in plan.cases if case.cell == CellKey(MODEL.tag, server)]


def _override(arguments: dict[str, Any] | None = None, **keys: Any) -> ToolOverride:
    """It is not validated, because a user's override cannot have an empty description."""
    changes = {name: ArgumentOverride.model_construct(**change) for name, change in (arguments or {}).items()}
    return ToolOverride.model_construct(arguments=changes, **keys)
