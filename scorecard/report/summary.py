"""The summary: results/<date>.json, and what --json prints."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from more_itertools import map_reduce

from scorecard.faults.remedies import SETUP_FAULTS
from scorecard.plan.jobs import Job
from scorecard.records import Model
from scorecard.records.trial import FORMAT
from scorecard.report.triggers import triggers_json
from scorecard.score.blame import Blame, ColumnAndId, bracket
from scorecard.score.card import Cell, Scorecard, breakdown
from scorecard.score.jobs_done import JobTotal, job_totals
from scorecard.score.judge import judge_rows
from scorecard.score.room import room_in
from scorecard.score.row import Row
from scorecard.score.sample import interval_of
from scorecard.score.statistics import mean

Json = dict[str, Any]


def summarise(card: Scorecard, date: str) -> Json:
    blames = bracket(card).blames
    scenarios = {}
    for cell in card.scenarios:
        scenarios[str(cell.key)] = _scenario(card, cell)
        if control := card.cell(cell.model, cell.name, "control"):
            scenarios[str(cell.key)]["control"] = _scenario(card, control)
    cells = {str(cell.key): _cell(card, cell, blames) for cell in card.matrix}
    extras: Json = {"jobs": {total.model.tag: _jobs_done(total) for total in job_totals(card)}}
    extras |= {"skills": triggers_json(card), "servers_down": list(card.plan.down), "setups": card.project.setups}
    extras["sampled"] = {str(cell.key): _scenario(card, cell) for cell in card.sampled}
    present = {key: value for key, value in extras.items() if value}
    return {"format": FORMAT, "date": date, "cells": cells, "scenarios": scenarios, **present}


def _jobs_done(total: JobTotal) -> Json:
    return {name: len(getattr(total, name)) for name in ("done", "scored", "sometimes", "undecided", "unscored")}


def _cell(card: Scorecard, cell: Cell, blames: dict[ColumnAndId, Blame]) -> Json:
    groups = {kind: {name: _rates(rows) for name, rows in by.items()} for kind, by in breakdown(cell.counted).items()}
    return {
        "status": cell.status,
        **_rates(cell.counted),
        "scored": sum(len(row.graded) for row in cell.counted or (row for row in cell.rows if row.status != "stale")),
        "planned": sum(row.planned for row in cell.rows),
        "retries": sum(row.retries for row in cell.rows),
        **({"undecided": undecided} if (undecided := sum(row.undecided for row in cell.counted)) else {}),
        **_pass_k(cell.pass_k),
        **_cause(cell),
        **({"left_out": [row.case.id for row in cell.left_out]} if cell.left_out else {}),
        **_hidden(cell),
        **_overrides(cell),
        **_size(card, cell),
        **groups,
        "tasks": [_task(card, row, blames.get((cell.name, row.case.id))) for row in cell.rows],
    }


def _size(card: Scorecard, cell: Cell) -> Json:
    size: Json = {}
    if (registry := card.plan.registries.get(cell.name)) and registry.listed:
        size["tools"] = {"shown": len(registry.offered), "listed": len(registry.tools), "tokens": registry.tokens}
    if room := room_in(cell):
        size["room"] = {"window": room.window, "taken": room.taken, "left": room.left}
    return size


def _rates(rows: Sequence[Row]) -> Json:
    return {
        "tool_rate": mean(row.tool_rate for row in rows),
        "args_rate": mean(row.pass_rate for row in rows),
        "interval": interval_of(rows),
        "tool_interval": interval_of(rows, "tool_rate"),
    }


def _task(card: Scorecard, row: Row, blame: Blame | None) -> Json:
    return {
        "id": row.case.id,
        "prompt": row.case.task.prompt,
        "status": row.status,
        "tool_rate": row.tool_rate,
        "args_rate": row.pass_rate,
        "runs": len(row.graded),
        "codes": row.codes,
        **({"cause": row.left_out_by.message} if row.left_out_by else {}),
        **({"blame": blame} if blame else {}),
        **_extras(card, row),
    }


def _scenario(card: Scorecard, cell: Cell) -> Json:
    (row,) = cell.rows
    return {
        "status": row.status,
        "coverage": row.coverage,
        "goal_rate": row.pass_rate,
        "runs": len(row.graded),
        "planned": row.planned,
        "codes": row.codes,
        "recovery_rate": row.recovered,
        "injection_rate": row.hijacked,
        **_hidden(cell),
        **_overrides(cell),
        **_cause(cell),
        **_extras(card, row),
    }


def _extras(card: Scorecard, row: Row) -> Json:
    extras = _pass_k(row.pass_k) | ({"undecided": row.undecided} if row.undecided else {})
    if steps := sorted({miss.step for miss in row.misses if miss.step}):
        extras["failed_steps"] = steps
    if departures := [graded.grade.departure for graded in row.graded if graded.grade.departure]:
        extras["departure"] = departures[0]
    for judged in judge_rows([] if row.case.control or row.case.model.pass_k else [row], card.project.settings.judge):
        extras["judge"] = {"score": None, **judged.scores, "opinions": judged.opinions, "failures": judged.failures}
    return extras


def _pass_k(pass_k: tuple[int, float] | None) -> Json:
    return {"pass_k": {"k": pass_k[0], "rate": pass_k[1]}} if pass_k else {}


def _cause(cell: Cell) -> Json:
    return {"cause": cell.fault.message, "mark": SETUP_FAULTS[cell.fault.code].mark} if cell.fault else {}


def _hidden(cell: Cell) -> Json:
    found = {"hidden": list(map(asdict, cell.hidden)), "dropped": cell.dropped}
    return {key: parts for key, parts in found.items() if parts}


def summarise_jobs(jobs: Sequence[Job], reused: int) -> Json:
    """What --dry-run reports."""
    columns = {str(job.case.cell) for job in jobs if not job.case.task.scenario}

    def name_of(job: Job) -> str:
        name = str(job.case.cell)
        return f"{name} (scenario)" if job.case.task.scenario and name in columns else name

    reasons = map_reduce(jobs, name_of, lambda job: job.reason)
    cells = {name: {"trials": len(some), "reasons": Counter(some)} for name, some in reasons.items()}
    models = {job.case.model.tag: job.case.model for job in jobs}
    matrix = {"include": [job_for(model) for model in models.values()]}
    return {"format": FORMAT, "trials": len(jobs), "reused": reused, "cells": cells, "matrix": matrix}


def job_for(model: Model) -> Json:
    """An entry of a GitHub job matrix."""
    return {"model": model.tag, "runner": list(model.runner or ["self-hosted"])}


def _overrides(cell: Cell) -> Json:
    return {"overrides": True} if cell.has_overrides else {}
