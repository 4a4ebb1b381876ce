"""What `improve` found: for a terminal, and as JSON. The gain is always the figure of the held-out tasks."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from scorecard.commands.fit.experiment import Experiment, HeldOutTest, tasks_in
from scorecard.records.trial import FORMAT
from scorecard.report.comparison import change_figures, change_json
from scorecard.report.escape import line
from scorecard.report.figures import percent
from scorecard.report.terminal import columns
from scorecard.score.statistics import fewest_flips
from scorecard.score.verdicts import CellChange
from scorecard.text import count, listed, shorten


def experiment_json(experiment: Experiment) -> dict[str, Any]:
    varied, parts, best, test = experiment.varied, experiment.parts, experiment.best, experiment.test
    about = {"server": varied.tool.server, "tool": varied.name} if varied.tool else {"skill": varied.name}
    return {
        "format": FORMAT,
        "verdict": experiment.ruling,
        "reason": _reason(experiment),
        **about,
        "part": varied.part,
        "before": varied.text,
        "after": best.text if best and experiment.ruling == "improved" else None,
        "tasks": {part: list(dict.fromkeys(case.id for case in cases)) for part, cases in vars(parts).items()},
        "selection": {"before": experiment.today, "candidates": [asdict(c) for c in experiment.candidates]},
        "chosen": best.text if best else None,
        "held_out": _cells_json(test.held_out if test else {}),
        "neighbours": _cells_json(test.neighbours if test else {}),
        "level": test.level if test else None,
        "calls": experiment.calls,
        "budget": experiment.budget,
        "notes": list(_notes(experiment)),
    }


def experiment_text(experiment: Experiment) -> str:
    varied, best, test = experiment.varied, experiment.best, experiment.test
    rows = [["today", percent(experiment.today), shorten(varied.text, 70) or "(none)"]]
    rows += [
        [f"{c.source} (chosen)" if c is best else c.source, percent(c.rate), shorten(c.text, 70)]
        for c in experiment.candidates
    ]
    blocks = [
        columns([[f"Choosing, on {count(tasks_in(experiment.parts.choosing), 'task')}", "Passes", "Text"], *rows])
    ]
    blocks += [_judging(test)] if test else []
    blocks.append(
        "\n".join(map(line, [*_notes(experiment), f"Spent {experiment.calls:,} of {experiment.budget:,} calls."]))
    )
    blocks.append(line(f"{experiment.ruling.capitalize()}: {_reason(experiment)}"))
    if best and experiment.ruling == "improved":
        blocks += [line(f"Make this {varied.label}, then run `scorecard sweep`:"), best.text]
    return "\n\n".join(blocks)


def _judging(test: HeldOutTest) -> str:
    rows = [
        [f"{tag}, {part}", str(len(cell.pairs)), *change_figures(cell)]
        for part, cells in (("held out", test.held_out), ("neighbours", test.neighbours))
        for tag, cell in cells.items()
    ]
    return columns([["Judging", "Tasks", "Before", "After", "Worse", "Better", "Verdict"], *rows])


def _reason(experiment: Experiment) -> str:
    test = experiment.test
    if experiment.failure:
        return experiment.failure
    if test is None:
        if experiment.today == 1:
            return "today's text passes every task of the selection, so there is nothing to gain."
        return "no candidate beat today's text, so none was judged. Keep it."
    if test.ruling == "harmful":
        return f"{'; '.join(test.harms)}. Keep today's text."
    if test.ruling == "improved":
        gaining = [tag for tag, cell in test.held_out.items() if cell.verdict == "improved"]
        return f"on tasks that had no part in the choice, the gain of {listed(gaining)} is more than noise explains."
    return (
        "the chosen text helped on the tasks that chose it, but not provably on the held-out ones, where at least "
        f"{fewest_flips(test.level)} would have to get better. Keep today's text."
    )


def _notes(experiment: Experiment) -> Iterator[str]:
    yield from experiment.notes
    if (test := experiment.test) is None:
        return
    for cells in (test.held_out, test.neighbours):
        for tag, cell in cells.items():
            if cell.worse:
                yield f"Worse for {tag}: {listed([pair.task for pair in cell.worse])}."
    if experiment.varied.tool and not test.neighbours:
        yield "No other task meets this tool, so nothing shows whether the text draws calls that are not meant for it."
    if test.looks > 1:
        yield f"The held-out tasks have now judged {test.looks} texts, so a gain needs p ≤ {test.level:.2g}."


def _cells_json(cells: dict[str, CellChange]) -> dict[str, Any]:
    return {
        tag: {
            **change_json(cell),
            "worse": [pair.task for pair in cell.worse],
            "better": [pair.task for pair in cell.better],
        }
        for tag, cell in cells.items()
    }
