"""Plain sentences about the set-up: why a cell has no figure, and what to know before trusting one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from scorecard.plan.request import sampling
from scorecard.plan.trial_index import changed_inputs
from scorecard.records.engine import Engine
from scorecard.records.engine_schemas import hidden_keywords, parser_hint, window_remedy
from scorecard.records.model import Model
from scorecard.report.figures import size
from scorecard.score.card import Row
from scorecard.score.compare import describe_changes
from scorecard.text import count

ENGINE_NAMES = {
    "ollama": "Ollama",
    "vllm": "vLLM",
    "lmstudio": "LM Studio",
    "embedded": "the embedded engine",
    "openai": "an OpenAI-compatible endpoint",
}


def problems(rows: Iterable[Row]) -> list[str]:
    """A sentence for each cause of an `err`, `ctx!`, `schema!` or stale figure, with the cells that it hit."""
    causes: dict[tuple[str, str], dict[str, None]] = {}
    by_cell: dict[tuple[str, bool], list[Row]] = {}
    for row in rows:
        by_cell.setdefault((row.case.cell, row.case.control), []).append(row)
    for members in by_cell.values():
        if cause := _cause(members):
            case = members[0].case
            name = case.id + " without its skill" * case.control if case.task.scenario else case.registry.name
            causes.setdefault((case.model.label, cause), {})[name] = None
    return [f"{label} on {', '.join(names)}: {cause}" for (label, cause), names in causes.items()]


def _cause(rows: Sequence[Row]) -> str | None:
    failed = {t.transcript.fault.code: t for row in rows[::-1] for t in row.failed if t.transcript.fault}
    for code in ("context_overflow", "schema_rejected", "outage"):
        if (trial := failed.get(code)) and trial.transcript.fault:
            said = trial.transcript.fault.message.rstrip(".")
            if code == "context_overflow":
                return f"the request does not fit the window ({said}). {window_remedy(trial.engine)}"
            if code == "schema_rejected":
                remedy = "Simplify that schema; `scorecard lint` may show how."
                return f"{said}. {remedy if said.startswith('the engine rejects') else parser_hint(trial.engine)}"
            return f"{said}. The next sweep tries again."
    if error := rows[0].case.registry.error:
        return f"{error.rstrip('.')}."
    changes = dict.fromkeys(
        change
        for row in rows
        for old in row.graded[: row.status == "stale"]
        for change in describe_changes(
            changed_inputs(old.trial.inputs, row.case.inputs), old.registry, row.case.registry
        )
    )
    return f"stale since a change to: {listed(list(changes))}." if changes else None


def cautions(model: Model, rows: Sequence[Row]) -> Iterator[str]:
    """What a reader should know about one model's figures."""
    graded = [graded for row in rows for graded in row.graded]
    if retries := sum(row.retries for row in rows):
        yield f"{count(retries, 'request')} behind its figures had to be retried."
    if not graded:
        return
    engine = max((g.trial for g in graded), key=lambda trial: trial.at).engine
    as_text = sum("call_as_text" in g.verdict.codes for g in graded)
    wanted_calls = any(row.graded and (row.case.task.needed_tools or row.case.task.any_call) for row in rows)
    if wanted_calls and not any(g.trial.transcript.calls for g in graded):
        yield f"It never emitted a native tool call. {parser_hint(engine)}"
    elif as_text:
        yield f"{count(as_text, 'trial')} held a call as text. {parser_hint(engine)}"
    if any(len(row.graded) > 1 for row in rows) and sampling(model).get("temperature") == 0:
        yield "Its repeats ran at temperature 0, so they show only the engine's noise."
    yield from _mixed_engines(rows)
    registries = dict.fromkeys(g.registry for g in graded if g.trial.engine.name == "ollama")
    tools = {(tool.server, tool.listed_name): tool for registry in registries for tool in registry.tools}
    hidden = Counter(word for tool in tools.values() for word in hidden_keywords("ollama", tool.parameters))
    if hidden:
        words = ", ".join(f"{word} ({count(number, 'tool')})" for word, number in sorted(hidden.items()))
        yield f"Ollama hides these schema keywords from the model: {words}. Repeat what matters in the descriptions."


def _mixed_engines(rows: Sequence[Row]) -> Iterator[str]:
    engines: dict[str, set[str]] = {}
    for row in rows:
        name = row.case.id if row.case.task.scenario else row.case.registry.name
        engines.setdefault(name, set()).update(engine_name(graded.trial.engine) for graded in row.graded)
    for name, used in engines.items():
        if len(used) > 1:
            yield f"Its figure for {name} mixes engines: {', '.join(sorted(used))}. `sweep --force` measures it on one."


def engine_name(engine: Engine) -> str:
    return f"{ENGINE_NAMES.get(engine.name, engine.name)} {engine.version or ''}".strip()


def served_by(rows: Sequence[Row]) -> str | None:
    """What the engine revealed at the newest trial."""
    trials = [graded.trial for row in rows for graded in row.graded]
    if not trials:
        return None
    engine = max(trials, key=lambda trial: trial.at).engine
    facts = (
        engine_name(engine),
        engine.window and f"window {engine.window:,} tokens",
        engine.memory and f"memory {size(engine.memory)}",
        engine.digest and f"digest {engine.digest.removeprefix('sha256:')[:12]}",
    )
    return f"Served by {', '.join(fact for fact in facts if isinstance(fact, str) and fact)}."


def listed(items: Sequence[str], most: int = 6) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")
