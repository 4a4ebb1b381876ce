"""Plain text for a terminal or a log."""

import shlex
from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Any

from tabulate import tabulate

from scorecard.jsontext import dump
from scorecard.records import Transcript, Trial, Turn
from scorecard.records.transcript import OverrideCall
from scorecard.report.escape import line
from scorecard.report.figures import jobs_done, matrix_rows, scenario_rows
from scorecard.report.findings import by_owner
from scorecard.report.habits import tell
from scorecard.report.notes import cautions, problems
from scorecard.report.pass_k import pass_k_rows
from scorecard.report.trials import describe_override_call
from scorecard.report.triggers import TRIGGER_HEADER, trigger_rows
from scorecard.score.blame import bracket
from scorecard.score.card import Scorecard, rows_of
from scorecard.score.jobs_done import job_rows, job_totals, task_rows
from scorecard.score.mistakes.findings import MOST_FINDINGS, Finding, find
from scorecard.score.row import Graded, Row
from scorecard.text import count, shorten


def columns(rows: Sequence[Sequence[str]]) -> str:
    return tabulate([list(map(line, row)) for row in rows], tablefmt="plain", disable_numparse=True)


def render_matrices(card: Scorecard) -> str:
    present = {key.tag for key in card.cells}
    models = [model for model in card.models if model.tag in present]
    blocks = []
    if card.matrix:
        blocks.append(columns([["tools / arguments", *card.columns], *matrix_rows(card, models)]))
    if card.scenarios:
        blocks.append(columns([["coverage / goal", *(model.label for model in models)], *scenario_rows(card, models)]))
    if sampled := pass_k_rows(card):
        blocks.append(columns(sampled))
    if skills := trigger_rows(card):
        blocks.append(columns([TRIGGER_HEADER, *skills]))
    rows, notes = card.rows, problems([*card.matrix, *card.scenarios, *card.controls, *card.sampled])
    for model in models:
        notes += (f"{model.label}: {note}" for note in cautions(model, [r for r in rows if r.case.model is model]))
    totals = [f"{total.model.label}: {jobs_done(total)}" for total in job_totals(card)]
    lead = ["\n".join(map(line, lines)) for lines in (totals, notes) if lines]
    return "\n\n".join(filter(None, [*lead, render_findings(find(job_rows(card)), card, MOST_FINDINGS), *blocks]))


def render_findings(findings: Sequence[Finding], card: Scorecard, most: int | None = None) -> str:
    """An edit is replayed on all of `card`, whichever rows the findings come from."""
    if not findings:
        return ""
    found, lines = bracket(card), list[str]()
    for title, group in by_owner([tell(finding, card, found) for finding in findings[:most]]):
        lines.append(f"{title}:")
        for rank, told in enumerate(group, 1):
            details = [f"Asked {told.request}, it {told.deed}.", f"{told.advice}.", f"Try: {told.command}"]
            lines += [line(f"{rank}. {told.pattern} {told.cost}"), *(f"   {line(text)}" for text in details)]
    if most is not None and findings[most:]:
        lines.append(f"`scorecard show --findings` has {len(findings) - most:,} more.")
    return "\n".join(lines)


def render_next(card: Scorecard, whole: Scorecard) -> str:
    """The costliest finding of the selected tasks, and the command that goes on. Those of jobs stand above."""
    found = bracket(card)
    jobs, tasks = ([tell(top, whole, found) for top in find(of(card))[:1]] for of in (job_rows, task_rows))
    lines = []
    for told in tasks:
        lines += [f"Top finding{' of the other tasks' if jobs else ''}: {told.pattern} {told.cost}"]
        lines += [f"Asked {told.request}, it {told.deed}.", f"{told.advice}."]
    if jobs or tasks:
        return "\n".join(map(line, [*lines, f"Next: {(jobs or tasks)[0].command}"]))
    if any(cell.fault for cell in card.cells.values()):
        return "Next: scorecard doctor"
    sampled = rows_of(card.sampled)
    for row in (*card.suite_rows, *sampled):
        # Some failures give no finding, such as those of repeated runs.
        if row.misses and row.status != "stale":
            return line(f"Next: {shlex.join(['scorecard', 'show', row.case.model.tag])}")
    if any(row.status not in ("ok", "left_out") or row.undecided for row in (*card.rows, *sampled)):
        return "Nothing has failed so far."
    return "Nothing failed. Harder tasks would show more.\nNext: scorecard draft"


def render_jobs(plan: dict[str, Any]) -> str:
    rows = [
        [key, count(cell["trials"], "trial"), ", ".join(f"{why} ({n})" for why, n in cell["reasons"].items())]
        for key, cell in plan["cells"].items()
    ]
    total = f"{count(plan['trials'], 'trial')} to run, {plan['reused']:,} reused."
    return f"{columns(rows)}\n{total}" if rows else total


def render_cost(trials: Sequence[Trial], reused: int, seconds: float) -> str:
    sent = [trial for trial in trials if not trial.skipped]
    usages = [turn.usage for trial in sent for turn in trial.transcript.turns]
    text = f"Ran {count(len(sent), 'trial')} and reused {reused:,} in {seconds:.1f} s."
    if read := sum(usage.prompt or 0 for usage in usages):
        counted = [usage for usage in usages if usage.cached is not None and usage.prompt]
        share = sum(u.cached or 0 for u in counted) / sum(u.prompt or 0 for u in counted) if counted else None
        cache = "the engine does not say how many from cache" if share is None else f"{share:.0%} from cache"
        text += f" Tokens: {read:,} read ({cache}), {sum(usage.completion or 0 for usage in usages):,} written."
    return text


def render_result(row: Row) -> str:
    """A line for a task, as `run` prints it."""
    why = [f"{miss.code}: {miss.detail}" for miss in row.misses] + [f"{f.code}: {f.message}" for f in row.faults]
    mark = "ERROR" if row.faults else "FAIL " if row.misses else "?    " if row.undecided else "pass "
    repeats = f" {row.passes}/{len(row.graded)}" if row.planned > 1 else ""
    return line(f"{mark}{repeats} {_name(row)}{f': {shorten(why[0], 200)}' if why else ''}")


def render_row(row: Row, *, passing: bool) -> str:
    """Expected against actual, with the transcript of each failing repeat. `passing` adds the passing repeats."""
    task = row.case.task
    head = f"{row.case.model.tag}::{row.case.registry.name}  {_name(row)}"
    head = head if row.status == "ok" else f"{head}  [{row.status}]"
    lines = [f"prompt:   {task.prompt}", *(f"expected: {text}" for text in task.expectations)]
    lines += [f"measured: {old.trial.prompt}" for old in row.graded[:1] if old.trial.prompt != task.prompt]
    for graded in row.graded:
        if passing or not graded.grade.passed:
            lines += _repeat(graded)
    for trial in row.failed:
        lines += [f"repeat {trial.repeat + 1}: not scored", *(indent(text, "  ") for text in narrate(trial.transcript))]
    lines += [f"error:    {row.case.registry.error}"] if row.case.registry.error else []
    return f"{line(head)}\n" + indent("\n".join(lines), "  ")


def _repeat(graded: Graded) -> list[str]:
    grade, opinion = graded.grade, graded.opinion
    outcome = "passed" if grade.passed else "undecided" if grade.undecided else "failed"
    body = [*narrate(graded.trial.transcript), *(f"{miss.code}: {miss.detail}" for miss in grade.misses)]
    body += [f"It {grade.departure}."] if grade.departure else []
    body += [f"judge:   {opinion.failure or f'{opinion.reason} {dump(opinion.scores)}'}"] if opinion else []
    return [f"repeat {graded.trial.repeat + 1}: {outcome}", *(f"  {text}" for text in body)]


def _name(row: Row) -> str:
    return f"{row.case.id} (without its skill)" if row.case.control else row.case.id


def narrate(transcript: Transcript) -> Iterator[str]:
    for prompt, part in transcript.steps:
        if prompt is not None:
            yield f"user:    {shorten(prompt, 2000)}"
        yield from (text for turn in part.turns for text in _narrate_turn(turn))
    if transcript.fault:
        yield f"{transcript.fault.code}: {transcript.fault.message}"


def _narrate_turn(turn: Turn) -> Iterator[str]:
    yield from map(_narrate_override, turn.override_calls)
    if turn.reasoning:
        yield f"thinks:  {shorten(turn.reasoning, 400)}"
    if turn.content or not turn.calls:
        yield f"says:    {shorten(turn.content, 2000) or '(nothing)'}"
    for position, call in enumerate(turn.calls):
        yield f"calls:   {shorten(call.name)}({shorten(call.arguments, 1000)})"
        if turn.results:
            yield from map(_narrate_override, turn.results[position].override_calls)
            yield f"gets:    {shorten(turn.results[position].text, 1000)}"


def _narrate_override(call: OverrideCall) -> str:
    return f"{call.key + ':':<9}{shorten(describe_override_call(call), 1000)}"
