"""Plain sentences about the set-up: why a cell has no figure, and what to know before trusting a figure."""

from collections.abc import Iterator, Sequence

from more_itertools import map_reduce

from scorecard.compare.changes import stale_since
from scorecard.faults.remedies import SETUP_FAULTS, TRIMMED_AWAY, remedy, trim_remedy
from scorecard.faults.token_limits import oversized_result
from scorecard.grade.route import AnyCall
from scorecard.plan.cases import Case
from scorecard.plan.request import cap_of, sampling
from scorecard.records import Engine, Fault, Model, Trial
from scorecard.records.engine_schemas import tally_hidden_keywords
from scorecard.report.figures import percent, size
from scorecard.report.hidden import DATED, DATED_REMEDY, name_hidden, remedy_for_hidden
from scorecard.score.card import Cell, newest_engine, rows_of
from scorecard.score.row import Row
from scorecard.score.unparsed import rate_if_parsed
from scorecard.text import count, listed


def problems(cells: Sequence[Cell]) -> list[str]:
    """Sentences that name the cells with a fault of the set-up, with a stale figure, or with overrides."""
    groups = map_reduce(cells, lambda cell: (cell.model.label, _cause(cell)))
    causes = [
        f"{label} on {', '.join(dict.fromkeys(map(_name, hit)))}: {cause}{_if_parsed(hit)}{_if_trimmed(hit)}"
        for (label, cause), hit in groups.items()
        if cause
    ]
    return [*causes, *_left_out(cells), *_hidden(cells), *_without_values(cells), *_overrides_in(cells)]


def _name(cell: Cell) -> str:
    return f"{cell.name} without its skill" if cell.key.kind == "control" else cell.name


def _cause(cell: Cell) -> str | None:
    if error := cell.rows[0].case.registry.error:
        return f"{error.rstrip('.')}."
    if (fault := cell.fault) and not fault.leaves_task_out:
        return _explain(fault, cell.rows)
    changes = list(dict.fromkeys(change for row in cell.rows for change in stale_since(row)))
    return f"stale since a change to: {listed(changes)}." if changes else None


def _explain(fault: Fault, rows: Sequence[Row]) -> str:
    """A fault that one of the rows met, with its remedy."""
    trial, case = _trial_with(fault, rows)
    said = SETUP_FAULTS[fault.code].sentence.format(fault.message.rstrip("."))
    if oversized := oversized_result(trial, case):
        tool, characters = oversized
        said += f". {tool.listed_name} returned {characters:,} characters, which its override can cut with "
        said += "`result: {max_chars: N}`"
    advice = remedy(fault.code, trial.engine, case.registry.tokens, tools_unsupported=fault.tools_unsupported)
    return f"{said}. {advice}"


def _trial_with(fault: Fault, rows: Sequence[Row]) -> tuple[Trial, Case]:
    return next((trial, row.case) for row in rows for trial in row.failed if trial.transcript.fault is fault)


def _left_out(cells: Sequence[Cell]) -> Iterator[str]:
    """A sentence for each reason why a model's tasks are left out, with those tasks."""
    explained = ((row.case, _explain(row.left_out_by, [row])) for row in rows_of(cells) if row.left_out_by)
    groups = map_reduce(explained, lambda entry: (entry[0].model.label, entry[1]), lambda entry: entry[0])
    for (label, why), cases in groups.items():
        columns, ids = dict.fromkeys(case.registry.name for case in cases), dict.fromkeys(case.id for case in cases)
        yield f"{label} on {', '.join(columns)} leaves out {listed(list(ids), 20)}: {why}"


def _hidden(cells: Sequence[Cell]) -> Iterator[str]:
    """A sentence for each model whose chat template hides something."""
    for own in map_reduce((c for c in cells if c.hidden or c.dropped), lambda cell: cell.model.tag).values():
        hidden, dropped = [part for c in own for part in c.hidden], [part for c in own for part in c.dropped]
        advice = remedy_for_hidden(hidden, dropped, newest_engine(rows_of(own)) or Engine())
        where = f"{own[0].model.label} on {listed(list(dict.fromkeys(map(_name, own))), 20)}"
        yield f"{where}: hidden from the model: {name_hidden(hidden, dropped)}. {advice}"


def _without_values(cells: Sequence[Cell]) -> Iterator[str]:
    """Names the tasks that met an `enum` whose call gave no values, because `serve` may well have some."""
    failed = (
        (call, row.case.id)
        for row in rows_of(cells)
        if row.status == "ok"
        for trial in row.trials
        for turn in trial.transcript.turns[:1]
        for call in turn.override_calls
        if call.failure
    )
    for (name, failure), ids in map_reduce(failed, lambda f: (f[0].name, f[0].failure), lambda f: f[1]).items():
        tasks = listed(list(dict.fromkeys(ids)))
        yield f"An `enum` was offered without values in {tasks}: {name} was asked, but {failure}."


def _if_parsed(cells: Sequence[Cell]) -> str:
    rates = ((cell, *rate_if_parsed(cell)) for cell in cells)
    scores = [f"{percent(rate)} on {count(tasks, 'task')} of {_name(cell)}" for cell, rate, tasks in rates if tasks]
    return f" Had its calls been parsed, it would have scored {', '.join(scores)}." if scores else ""


def _if_trimmed(cells: Sequence[Cell]) -> str:
    """No override reaches the tools that a task brings along itself."""
    cases = (cell.rows[0].case for cell in cells if _trim_would_help(cell))
    columns = dict.fromkeys(case.registry.name for case in cases if case.task.setup.tools is None)
    return f" {trim_remedy(columns)}" if columns else ""


def _trim_would_help(cell: Cell) -> bool:
    """Smaller tools are no remedy where one result filled the window."""
    fault = cell.fault
    return bool(fault and fault.code in TRIMMED_AWAY and not oversized_result(*_trial_with(fault, cell.rows)))


def cautions(model: Model, rows: Sequence[Row]) -> Iterator[str]:
    """What a reader should know about one model's figures."""
    if retries := sum(row.retries for row in rows):
        yield f"{count(retries, 'request')} behind its figures had to be retried."
    if (engine := newest_engine(rows)) is None:
        return
    graded = [graded for row in rows for graded in row.graded]
    yield from _missing_calls(rows, engine)
    cap, current = cap_of(model), (trial for row in rows if row.status != "stale" for trial in row.trials)
    if cap and (cut := sum(turn.finish == "length" for trial in current for turn in trial.transcript.turns)):
        yield f"Its cap of {cap:,} tokens cut {cut:,} of its replies, which count as misses."
    if any(len(row.graded) > 1 for row in rows) and sampling(model).get("temperature") == 0:
        yield "Its repeats ran at temperature 0, so they show only the engine's noise."
    for name, some in map_reduce(rows, lambda row: row.case.cell.name).items():
        if len(used := {trial.engine.label for row in some for trial in row.trials if not trial.skipped}) > 1:
            yield f"Its figure for {name} mixes engines: {', '.join(sorted(used))}. `sweep --force` measures it on one."
    if any(g.view and g.view.dated for g in graded):
        yield f"{DATED} {DATED_REMEDY.format(engine.template_setting)}"
    registries = dict.fromkeys(g.registry for g in graded if g.trial.engine.name == "ollama" and not g.view)
    tools = {tool.key: tool for registry in registries for tool in registry.tools}
    if words := tally_hidden_keywords("ollama", tools.values()):
        yield f"Ollama hides these schema keywords from the model: {words}. Repeat what matters in the descriptions."


def _missing_calls(rows: Sequence[Row], engine: Engine) -> Iterator[str]:
    """Points at the parser only if it has never worked, and only for replies that were not cut before their call."""
    transcripts = [trial.transcript for row in rows for trial in (*row.trials, *row.failed)]
    wanting = (row for row in rows if row.case.task.needed_tools or row.case.task.has(AnyCall))
    missed = any("token_limit" not in graded.grade.codes for row in wanting for graded in row.graded)
    if missed and not any(transcript.calls for transcript in transcripts):
        yield f"It never emitted a native tool call. {engine.parser_hint} Then run `sweep --force`."


def served_by(rows: Sequence[Row]) -> str | None:
    """What the engine revealed at the newest trial."""
    if (engine := newest_engine(rows)) is None:
        return None
    facts = (
        engine.label,
        engine.window and f"window {engine.window:,} tokens",
        engine.memory and f"memory {size(engine.memory)}",
        engine.digest and f"digest {engine.digest.removeprefix('sha256:')[:12]}",
    )
    return f"Served by {', '.join(fact for fact in facts if isinstance(fact, str) and fact)}."


def _overrides_in(cells: Sequence[Cell]) -> list[str]:
    """A sentence that names the cells in which the model did not see the servers' own tools, if there are any."""
    names = dict.fromkeys(cell.name for cell in cells if cell.has_overrides)
    instructed = dict.fromkeys(cell.name for cell in cells if cell.has_override_instructions)
    caveat = f" Any gain from `$instructions` in {listed(list(instructed), 20)} needs a client that sends them."
    return [f"Measured with overrides: {listed(list(names), 20)}.{caveat if instructed else ''}"] if names else []
