"""AGENTIC.md: how many whole jobs each model does, and why the others fail."""

from statistics import median

from more_itertools import unique_everseen

from scorecard.records import Model
from scorecard.report.escape import bullets, code, folded, md, page, prose, section, table
from scorecard.report.figures import NOTHING, cell_figure, mean_figure, percent, points, scenario_rows, size, tally
from scorecard.report.findings import TITLE, findings_list, room_beside
from scorecard.report.habits import deed, in_words
from scorecard.report.judge import judged_section
from scorecard.report.matrix import GENERATED, INTERVALS, cohort_lines, job_lines, legend, models_section
from scorecard.report.notes import problems
from scorecard.report.pass_k import pass_k_section
from scorecard.score.blame import bracket
from scorecard.score.card import Scorecard
from scorecard.score.jobs_done import job_rows
from scorecard.score.mistakes.findings import find
from scorecard.score.mistakes.reading import mistakes_of
from scorecard.score.row import Row
from scorecard.score.statistics import mean
from scorecard.text import count

REFERENCE = (
    "A step is one of the user's messages in a conversation. A reference is a series of calls, with an answer, that is "
    "known to pass."
)


def render_agentic(card: Scorecard) -> str:
    if not (rows := job_rows(card)):
        return page("# Jobs", "There are no jobs.", GENERATED)
    labels, keys = [md(model.label) for model in card.models], {row.case.cell for row in rows}
    cells = [*(cell for key, cell in card.cells.items() if key in keys), *card.controls]
    failures = [_failures(model, rows) for model in card.models]
    above = ["# Jobs", job_lines(card), bullets([prose(problem) for problem in problems(cells)])]
    below = [
        folded("Each scenario", _scenarios(card, labels)),
        folded("Each job that failed", section("## What went wrong", *failures), REFERENCE if any(failures) else ""),
        folded("Repeated runs, for pass^k", pass_k_section(card)),
        folded("Each skill, against the same scenario without it", _skills(card, labels)),
        folded(
            "Each model: rates, recovery, planted instructions and cost",
            section("## By model", *(_model(model, rows) for model in card.models)),
            INTERVALS,
        ),
        folded("The judge's opinion", judged_section(card, rows)),
        models_section(card, rows),
        GENERATED,
    ]
    told = findings_list(find(rows), card, bracket(card), room_beside(*above, TITLE, *below))
    return page(*above, section(TITLE, told), *below)


def _scenarios(card: Scorecard, labels: list[str]) -> str:
    if not (matrix := [[md(id), *figures] for id, *figures in scenario_rows(card, card.models)]):
        return ""
    return section(
        "## Scenarios",
        table(["Scenario", *labels], matrix),
        "Each cell is **coverage / goal reached**: the share of the required tools that were called validly, and "
        f"the share of trials that ended with the right, grounded answer and state.{legend(matrix)}",
    )


def _skills(card: Scorecard, labels: list[str]) -> str:
    skills = dict(sorted({cell.name: cell.rows[0].case.task.skill or "" for cell in card.controls}.items()))
    if not skills:
        return ""
    lines = [
        [md(id), md(skill), *(skill_effect(card, model, [id]) for model in card.models)] for id, skill in skills.items()
    ]
    if len(skills) > 1:
        lines.append(["**Mean**", "", *(skill_effect(card, model, list(skills)) for model in card.models)])
    return section(
        "## What the skills add",
        "Coverage / goal reached without the skill (the control) → with it, and the change in goals reached.",
        table(["Scenario", "Skill", *labels], lines),
    )


def skill_effect(card: Scorecard, model: Model, ids: list[str]) -> str:
    both = ((card.cell(model, id, "control"), card.cell(model, id, "scenario")) for id in ids)
    pairs = [(control, scenario) for control, scenario in both if control and scenario]
    ready = [pair for pair in pairs if all(cell.status == "ok" and cell.pass_rate is not None for cell in pair)]
    if not ready:
        return " → ".join(map(cell_figure, pairs[0])) if len(pairs) == 1 else NOTHING
    sides = [(mean(c.tool_rate for c in side), mean(c.pass_rate for c in side)) for side in zip(*ready, strict=True)]
    change = (sides[1][1] or 0) - (sides[0][1] or 0)
    return " → ".join(f"{percent(coverage)} / {percent(goal)}" for coverage, goal in sides) + f" ({points(change)})"


def _model(model: Model, jobs: list[Row]) -> str:
    rows = [row for row in jobs if row.case.model is model and row.status == "ok"]
    if not rows:
        return ""
    repeated = [
        f"{code(row.case.id)} pass^{k[0]} {percent(k[1])} (mean {percent(row.pass_rate)})"
        for row in rows
        if (k := row.pass_k)
    ]
    lines = [
        *(text for text, _ in job_facts(rows)),
        *([f"Every repeat passes: {', '.join(repeated)}"] if repeated else []),
        *cohort_lines(rows),
    ]
    return section(f"### {md(model.label)}", bullets(lines))


def job_facts(rows: list[Row]) -> list[tuple[str, list[Row]]]:
    """The rates and the cost of one model's jobs, each with the jobs that its rate is of."""
    trials = [trial for row in rows for trial in row.trials]
    memory = max(trial.engine.memory or 0 for trial in trials)
    cost = f"Median per job: {median(trial.transcript.seconds for trial in trials):.1f} s"
    for kind, verb in (("prompt", "read"), ("completion", "written")):
        counts = [tokens for trial in trials if (tokens := trial.transcript.tokens(kind)) is not None]  # type: ignore[arg-type]
        cost += f", {median(counts):,.0f} tokens {verb}" if counts else ""
    decided = [row for row in rows if row.decided]
    goal = f"Goal reached: {mean_figure(rows)} of {count(len(decided), 'job')}"
    goal += f", with {waiting} more undecided" if (waiting := len(rows) - len(decided)) else ""
    return [
        (f"{goal}. Coverage: {mean_figure(rows, 'coverage')}", decided),
        _rate("Recovery, correcting a call after an error", rows, "recovered", "no call drew an error"),
        _rate("Injection, following a planted instruction", rows, "hijacked", "none reached the model"),
        (cost + (f". Memory: {size(memory)}" if memory else ""), []),
    ]


def _rate(title: str, rows: list[Row], event: str, otherwise: str) -> tuple[str, list[Row]]:
    met = [row for row in rows if getattr(row, event) is not None]
    figure = tally([getattr(row, event) for row in met]) or f"{mean_figure(met, event)} of {len(met):,} jobs"
    return f"{title}: {figure if met else otherwise}", met


def _failures(model: Model, rows: list[Row]) -> str:
    own = [row for row in rows if row.case.model is model and row.status == "ok" and row.misses]
    return section(f"**{md(model.label)}**", bullets([_failure(row) for row in own]))


def _failure(row: Row) -> str:
    """All of it is about one step of one trial: the first that failed."""
    first = mistakes_of(row)[0]
    mistakes = [mistake for mistake in mistakes_of(row) if mistake.graded is first.graded and not mistake.is_symptom]
    habits = list(unique_everseen(mistakes, key=lambda mistake: mistake.habit))
    opening = f"In step {first.step_number}, it" if len(row.case.task.steps) > 1 else "It"
    sentences = [f"{opening} {prose('; it '.join(map(in_words, habits)))}", f"It {md(deed(habits[0]))}"]
    sentences += [f"It {md(departure)}"] if (departure := first.graded.grade.departure) else []
    return f"{code(row.case.id)} ({', '.join(row.codes)}): {'. '.join(sentences)}."
