"""What a search found: for a terminal, and as JSON. The gain is always the figure of the held-out tasks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from more_itertools import flatten

from scorecard.adapter.further_calls import reachable_tools
from scorecard.commands.fit.experiment import PRUNED, Candidate, Experiment, tasks_in
from scorecard.commands.fit.harm import KINDS, amount
from scorecard.commands.fit.interface import Interface, nested
from scorecard.commands.fit.proof import HeldOutTest
from scorecard.commands.fit.subject import Edits
from scorecard.commands.fit.texts import VariedText
from scorecard.commands.fit.turn_off import TurnOff
from scorecard.compare.pairs import Change
from scorecard.grade.route import expects_no_call
from scorecard.jsontext import dump
from scorecard.plan.cases import Case
from scorecard.records.overrides import INSTRUCTIONS
from scorecard.records.trial import FORMAT
from scorecard.report.comparison import change_figures, change_json
from scorecard.report.escape import line
from scorecard.report.figures import percent, points
from scorecard.report.terminal import columns
from scorecard.score.statistics import fewest_flips
from scorecard.text import count, listed, shorten


def improve_json(experiment: Experiment, varied: VariedText) -> dict[str, Any]:
    proven, test = experiment.proven, experiment.test
    return {
        **_shared_json(experiment, "text", lambda edits: edits[varied.slot]),
        **({"server": varied.tool.server, "tool": varied.name} if varied.tool else {"skill": varied.name}),
        "part": varied.part,
        "before": varied.text,
        "after": proven.edits[varied.slot] if proven else None,
        "held_out": _cells_json(test.held_out if test else {}),
    }


def fit_json(experiment: Experiment, interface: Interface) -> dict[str, Any]:
    """`held_out` is that of the model with the clearest gain. It has no rates if no candidate was judged."""
    test = experiment.test
    cells = test.held_out if test else {}
    tag = min(cells, key=lambda t: (len(cells[t].better) <= len(cells[t].worse), cells[t].p_value), default=None)
    cell = cells[tag] if tag else Change()
    figures = {"before": cell.before, "after": cell.after, "tasks": len(cell.pairs), "p": cell.p_value}
    return {
        **_shared_json(experiment, "overrides", interface.overrides),
        "server": interface.name,
        "overrides": interface.overrides(experiment.proven.edits) if experiment.proven else {},
        "held_out": {"model": tag, **figures},
        "models": _cells_json(cells),
        "jobs": _cells_json(test.jobs if test else {}),
        "first_calls": _cells_json(test.first_calls if test else {}),
        "minutes": round(experiment.clock.spent / 60, 1),
        "turn_off": [_turn_off_json(entry) for entry in _ranked(experiment)],
    }


def _shared_json(experiment: Experiment, key: str, value: Callable[[Edits], Any]) -> dict[str, Any]:
    """A candidate is given under `key`, as the `value` of its edits."""
    test, budget = experiment.test, experiment.budget
    candidates = [
        {"source": c.proposal.source, key: value(c.edits), "rate": c.rate, "lost": _why_lost(c)}
        for c in experiment.candidates
    ]
    return {
        "format": FORMAT,
        "verdict": experiment.verdict,
        "reason": _reason(experiment),
        "tasks": experiment.parts.ids,
        "selection": {"before": experiment.today, "candidates": candidates},
        "chosen": value(experiment.best.edits) if experiment.best else None,
        "neighbours": _cells_json(test.neighbours if test else {}),
        "harm": _harm_json(test) if test else {},
        "level": test.level if test else None,
        "budget": budget.limit,
        budget.unit: budget.spent,
        "notes": list(_notes(experiment)),
    }


def _why_lost(candidate: Candidate) -> str | None:
    if candidate.rate is not None:
        return None
    return "refuted" if candidate.is_refuted else "did harm" if candidate.harms else "given up"


def _harm_json(test: HeldOutTest) -> dict[str, Any]:
    before, after = test.harm_done
    return {
        tag: {kind: {"before": amount(before, kind, tag), "after": amount(after, kind, tag)} for kind in KINDS}
        for tag in test.held_out
    }


def improve_text(experiment: Experiment, varied: VariedText) -> str:
    texts = [(candidate, shorten(candidate.edits[varied.slot], 70)) for candidate in experiment.candidates]
    blocks = [_choosing(experiment, "Text", shorten(varied.text, 70) or "(none)", texts), *_outcome(experiment)]
    if best := experiment.proven:
        blocks += [line(f"Make this {varied.label}, then run `scorecard sweep`:"), best.edits[varied.slot]]
    return "\n\n".join(blocks)


def fit_text(experiment: Experiment) -> str:
    """Pruning takes many steps, of which only the last matters to the reader."""
    shown = [c for c in experiment.candidates if c.proposal.source != PRUNED or c is experiment.best]
    table = _choosing(experiment, "Tools", "", [(candidate, _tools(candidate)) for candidate in shown])
    legend = "\nEach row builds on the best one above it, and is given up as soon as it cannot win." if shown else ""
    return "\n\n".join([*_turn_off(experiment), table + legend, *_outcome(experiment)])


def _tools(candidate: Candidate) -> str:
    is_pruned = candidate.proposal.source == PRUNED
    names = list(dict.fromkeys(slot[1] for slot in (candidate.edits if is_pruned else candidate.proposal.edits)))
    return ("keeps those to " if is_pruned else "") + listed(names, 4)


def _choosing(experiment: Experiment, title: str, today: str, details: list[tuple[Candidate, str]]) -> str:
    rows = [["today", percent(experiment.today), today]]
    for candidate, detail in details:
        source = candidate.proposal.source + (" (chosen)" if candidate is experiment.best else "")
        rows.append([source, _why_lost(candidate) or percent(candidate.rate), detail])
    return columns([[f"Choosing, on {count(tasks_in(experiment.parts.choosing), 'task')}", "Passes", title], *rows])


def _outcome(experiment: Experiment) -> Iterator[str]:
    budget = experiment.budget
    if experiment.test:
        yield _judging(experiment.test)
    yield "\n".join(map(line, [*_notes(experiment), f"Spent {budget.spent:,} of {budget.limit:,} {budget.unit}."]))
    yield line(f"{experiment.verdict.capitalize()}: {_reason(experiment)}")


def _ranked(experiment: Experiment) -> list[TurnOff]:
    return sorted(experiment.turn_off, key=lambda entry: (-entry.gain, len(entry.lost)))


def _turn_off_json(entry: TurnOff) -> dict[str, Any]:
    competitor = entry.competitor
    rates = {"before": entry.before, "after": entry.after, "gain": entry.gain, "compared": entry.compared}
    costs = {"tasks": entry.lost, "tokens": entry.tokens, "overrides": nested(competitor.edits)}
    return {"server": competitor.server, "tool": competitor.tool, "takes": competitor.takes, **rates, **costs}


def _turn_off(experiment: Experiment) -> Iterator[str]:
    titles = "Requests taken", "Gain on the others", "Tasks lost", "Tokens saved", "Override"
    rows = [[f"Turning off, in {experiment.subject.name}", *titles]]
    for entry in _ranked(experiment):
        tool, gain = entry.competitor, f"{points(entry.gain)} on {count(entry.compared, 'task')}"
        tokens = "" if entry.tokens is None else f"{entry.tokens:,}"
        rows.append([tool.name, str(tool.takes), gain, str(len(entry.lost)), tokens, dump(nested(tool.edits))])
    if experiment.turn_off:
        yield f"{columns(rows)}\nThese gains were measured on the tasks that choose, so they are not yet proof."


def _judging(test: HeldOutTest) -> str:
    parts = {"held-out jobs" if test.jobs and not test.first_calls else "held out": test.held_out}
    if test.jobs and test.first_calls:
        parts |= {"of those, jobs": test.jobs, "of those, first calls": test.first_calls}
    rows = [
        [f"{tag}, {part}", str(len(cell.pairs)), *change_figures(cell)]
        for part, cells in (parts | {"neighbours": test.neighbours}).items()
        for tag, cell in cells.items()
    ]
    return columns([["Judging", "Tasks", "Before", "After", "Worse", "Better", "Verdict"], *rows])


def _reason(experiment: Experiment) -> str:
    test, noun = experiment.test, experiment.method.noun
    if experiment.failure:
        return experiment.failure
    if test is None:
        if experiment.today == 1:
            return f"today's {noun} passes every task of the selection, so there is nothing to gain."
        return f"no candidate beat today's {noun}, so none was judged. Keep it."
    if test.verdict == "harmful":
        return f"{'; '.join(test.harms)}. Keep today's {noun}."
    if test.verdict == "improved":
        gaining = [tag for tag, cell in test.held_out.items() if cell.verdict == "improved"]
        return f"on tasks that had no part in the choice, the gain of {listed(gaining)} is more than noise explains."
    return (
        f"the chosen {noun} helped on the tasks that chose it, but not provably on the held-out ones, "
        f"where at least {fewest_flips(test.level)} would have to get better and the rate rise. Keep today's {noun}."
    )


def _notes(experiment: Experiment) -> Iterator[str]:
    yield from dict.fromkeys(experiment.notes)
    for candidate in (c for c in experiment.candidates if c.harms and c.proposal.source != PRUNED):
        yield f"Under '{candidate.proposal.source}', {'; '.join(candidate.harms)}."
    if isinstance(experiment.subject, Interface) and experiment.verdict == "unproven":
        yield from _unmarked_tools(experiment.parts.choosing)
    if (test := experiment.test) is None:
        return
    for cells in (test.held_out, test.neighbours):
        for tag, cell in cells.items():
            if cell.worse:
                yield f"Worse for {tag}: {listed([pair.task for pair in cell.worse])}."
    subject, judging = experiment.subject, experiment.parts.judging
    if isinstance(subject, VariedText) and subject.tool and not test.neighbours:
        yield "No other task meets this tool, so nothing shows whether the text draws calls that are not meant for it."
    if isinstance(subject, Interface) and not any(expects_no_call(case.task) for case in judging):
        yield "No held-out task expects no call, so none would show a model that now calls too readily. Write some."
    if isinstance(subject, Interface) and experiment.best:
        yield from _what_it_takes(subject, experiment.best.edits)
    if test.earlier_looks:
        yield f"After {count(test.earlier_looks, 'earlier look')} at these tasks, a gain needs p ≤ {test.level:.2g}."


def _unmarked_tools(cases: Sequence[Case]) -> Iterator[str]:
    routes = [case.route for case in cases if case.task.reference]
    if any(len(route) > 1 for route in routes) and not any(tool.read_only for tool in flatten(routes)):
        yield (
            "The server marks none of the jobs' tools as read-only (`readOnlyHint`), so no rule could propose a call "
            "to one. Try your own `follow` or `enum` with --candidates."
        )


def _what_it_takes(interface: Interface, edits: Edits) -> Iterator[str]:
    registry = interface.apply(interface.today, edits).registries[interface.name]
    reached = {tool.key for tool in reachable_tools(registry)}
    hidden = (slot[:2] for slot, value in edits.items() if slot[2:] == ("hide",) and value)
    if gone := [name for server, name in hidden if (server, name) not in reached]:
        yield f"With these edits, a client can no longer use {listed(gone, 12)}."
    if any(slot[1] == INSTRUCTIONS for slot in edits):
        yield f"These edits have `{INSTRUCTIONS}`, so the gain needs a client that sends them to its model."


def _cells_json(cells: Mapping[str, Change]) -> dict[str, Any]:
    return {
        tag: change_json(cell) | {"worse": [p.task for p in cell.worse], "better": [p.task for p in cell.better]}
        for tag, cell in cells.items()
    }
