"""Plain sentences about the set-up: why a cell has no figure, and what to know before trusting a figure."""

from collections.abc import Iterable, Iterator, Sequence

from more_itertools import map_reduce

from scorecard.grade.route import AnyCall
from scorecard.plan.request import sampling
from scorecard.records import Model
from scorecard.records.engine_schemas import tally_hidden_keywords
from scorecard.report.figures import size
from scorecard.score.card import Cell, Row, newest_engine
from scorecard.score.changes import stale_since
from scorecard.text import count, listed


def problems(cells: Iterable[Cell]) -> list[str]:
    """A sentence for each cause of an `err`, `ctx!`, `schema!` or stale figure, with the cells that it hit."""
    causes: dict[tuple[str, str], list[str]] = {}
    for cell in cells:
        if cause := _cause(cell):
            name = f"{cell.name} without its skill" if cell.key.kind == "control" else cell.name
            causes.setdefault((cell.model.label, cause), []).append(name)
    return [f"{label} on {', '.join(dict.fromkeys(names))}: {cause}" for (label, cause), names in causes.items()]


def _cause(cell: Cell) -> str | None:
    failed = {f.code: (f, t.engine) for row in cell.rows[::-1] for t in row.failed if (f := t.transcript.fault)}
    for code in ("context_overflow", "schema_rejected", "outage"):
        if code in failed:
            fault, engine = failed[code]
            said = fault.message.rstrip(".")
            if code == "outage":
                return f"{said}. The next sweep tries again."
            said = f"the request does not fit the window ({said})" if code == "context_overflow" else said
            return f"{said}. {engine.remedy(code, tools_unsupported=fault.tools_unsupported)}"
    if error := cell.rows[0].case.registry.error:
        return f"{error.rstrip('.')}."
    changes = list(dict.fromkeys(change for row in cell.rows for change in stale_since(row)))
    return f"stale since a change to: {listed(changes)}." if changes else None


def cautions(model: Model, rows: Sequence[Row]) -> Iterator[str]:
    """What a reader should know about one model's figures."""
    if retries := sum(row.retries for row in rows):
        yield f"{count(retries, 'request')} behind its figures had to be retried."
    if (engine := newest_engine(rows)) is None:
        return
    graded = [graded for row in rows for graded in row.graded]
    wanted_calls = any(row.graded and (row.case.task.needed_tools or row.case.task.has(AnyCall)) for row in rows)
    if wanted_calls and not any(g.trial.transcript.calls for g in graded):
        yield f"It never emitted a native tool call. {engine.parser_hint}"
    elif as_text := sum("call_as_text" in g.verdict.codes for g in graded):
        yield f"{count(as_text, 'trial')} held a call as text. {engine.parser_hint}"
    if any(len(row.graded) > 1 for row in rows) and sampling(model).get("temperature") == 0:
        yield "Its repeats ran at temperature 0, so they show only the engine's noise."
    for name, some in map_reduce(rows, lambda row: row.case.cell.name).items():
        if len(used := {trial.engine.label for row in some for trial in row.trials}) > 1:
            yield f"Its figure for {name} mixes engines: {', '.join(sorted(used))}. `sweep --force` measures it on one."
    registries = dict.fromkeys(g.registry for g in graded if g.trial.engine.name == "ollama")
    tools = {tool.key: tool for registry in registries for tool in registry.tools}
    if words := tally_hidden_keywords("ollama", tools.values()):
        yield f"Ollama hides these schema keywords from the model: {words}. Repeat what matters in the descriptions."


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
