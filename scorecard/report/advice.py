"""The advice of SCORECARD.md: what to fix, and which model to use."""

from collections import Counter
from statistics import median

from more_itertools import map_reduce

from scorecard.lint.tools import lint_tool
from scorecard.records import Model
from scorecard.report.escape import bullets, code, folded, md, page, prose, section, unfolded_words
from scorecard.report.figures import percent, size
from scorecard.report.findings import TITLE, findings_list
from scorecard.report.habits import habit_of
from scorecard.score.blame import Blame, Bracket, bracket, cheapest
from scorecard.score.card import Scorecard, rows_of
from scorecard.score.jobs_done import task_rows
from scorecard.score.mistakes import Mistake, once_each, tasks_by
from scorecard.score.mistakes.findings import Finding, find
from scorecard.score.mistakes.suspects import Suspect, suspects
from scorecard.score.row import Row
from scorecard.score.statistics import mean
from scorecard.text import count, listed, shorten

MOST_MODELS_UNFOLDED = 3
MOST_SUSPECTS = 12
BLAMES: dict[Blame, str] = {
    "suspect": "**Suspect the interface** or the task (both fail)",
    "model_limit": "**Model limit** (only the lower fails)",
    "odd": "**Odd** (only the upper fails)",
    "sound": "**Sound** (both pass)",
}


def what_to_fix(card: Scorecard, room: int) -> str:
    """The findings of the tasks that are no jobs, and the model to use, in about `room` words."""
    rows = [row for row in card.suite_rows if row.status == "ok"]
    if not any(row.status == "ok" for row in rows_of(card.matrix)):
        return ""
    found, findings = bracket(card), find(task_rows(card))
    has_failures = any(row.misses for row in rows)
    advice = bullets([text for model in card.models if (text := _for_model(model, card, findings))])
    rest = [
        _whose_fault(found),
        folded("Blame, and the failures by tool", *_by_tool(card, found)) if has_failures else "",
        "## Which model",
        _good_enough(card),
        advice if len(card.models) <= MOST_MODELS_UNFOLDED else folded("Advice for each model", advice),
    ]
    nothing = "Only jobs fail, and AGENTIC.md has their findings." if has_failures else "Nothing fails."
    told = findings_list(findings, card, found, room - unfolded_words(page(TITLE, *rest)))
    return section(TITLE, told or nothing, *rest)


def _whose_fault(found: Bracket) -> str:
    if not found.blames:
        return ""
    tasks = Counter(found.blames.values())
    return (
        f"Of {count(tasks.total(), 'task')}, the lower and the upper model both fail {tasks['suspect']}, so the "
        f"tools are suspect there. "
        f"Only the lower fails {tasks['model_limit']}, and only the upper {tasks['odd']}."
    )


def _for_model(model: Model, card: Scorecard, findings: list[Finding]) -> str:
    """Its tasks count once each, so a column that joins servers has a rate of its own."""
    cells = [cell for cell in card.matrix if cell.model is model]
    rows = [row for row in rows_of(cells) if row.status == "ok"]
    alone = [row for row in rows if not row.case.registry.is_joined]
    own = alone or once_each(rows)
    if not own:
        return ""
    by_source = sorted(map_reduce(own, lambda row: row.case.task.source).items(), reverse=True)
    rates = [
        f"{percent(mean(r.pass_rate for r in some))} of {count(len(some), f'{source} task')}"
        for source, some in by_source
    ]
    joined = [
        f"{percent(cell.pass_rate)} in {code(cell.name)}"
        for cell in cells
        if alone and cell.status == "ok" and cell.rows[0].case.registry.is_joined
    ]
    text = f"**{md(model.label)}** passes {' and '.join(rates)}, {_cost(own)}."
    text += f" Among other servers' tools: {', '.join(joined)}." if joined else ""
    if len(card.models) <= MOST_MODELS_UNFOLDED:  # The findings themselves then say what costs each model most.
        return text
    habits = (finding.of(model) for finding in findings if not finding.example.unseen)
    worst = max((habit for habit in habits if habit.mistakes), key=lambda habit: len(habit.rows), default=None)
    return f"{text} Its costliest habit: it {prose(habit_of(worst))}." if worst else text


def _cost(rows: list[Row]) -> str:
    """Medians, rounded so that a new sweep seldom changes them."""
    trials = [trial for row in rows for trial in row.trials]
    seconds = median(trial.transcript.seconds for trial in trials)
    counts = [(t.transcript.tokens("prompt") or 0) + (t.transcript.tokens("completion") or 0) for t in trials]
    memory = max(trial.engine.memory or 0 for trial in trials)
    text = f"at {f'{seconds:.0f}' if seconds >= 1 else 'under 1'} s"
    text += f" and {round(median(counts), -1):,.0f} tokens" if all(counts) else ""
    return f"{text} a task" + (f", in {size(memory)}" if memory else "")


def _by_tool(card: Scorecard, found: Bracket) -> list[str]:
    ranked = suspects(card, found)
    lines = [
        f"{rank}. {_evidence(suspect)}{_defects(suspect, card)}"
        for rank, suspect in enumerate(ranked[:MOST_SUSPECTS], 1)
    ]
    lead = "Where the failures lie, without blame:" if found.withheld else "Suspect tools, worst first:"
    return [
        _about_bracket(found),
        bullets(_blames(found)),
        f"Below, a task counts once for each model. {lead}" if ranked else "",
        "\n".join(lines),
        f"{count(len(ranked) - MOST_SUSPECTS, 'more tool')} failed less often." if len(ranked) > MOST_SUSPECTS else "",
    ]


def _about_bracket(found: Bracket) -> str:
    sentences = []
    if found.lower:
        lower, upper = (", ".join(md(model.label) for model in side) for side in (found.lower, found.upper))
        sentences.append(f"The bracket is {lower} (lower) and {upper} (upper).")
    if found.derived:
        sentences.append("These roles are derived from the scores; set `role` in models.yaml to fix them.")
    if found.cross_checked:
        sentences.append("The upper model ran only where the lower failed, and is presumed to pass the rest.")
    if found.withheld:
        reason = " A model that fails most of a sound interface proves nothing about it." if found.lower else ""
        sentences.append(f"No blame is given: {found.withheld}.{reason}")
    return " ".join(sentences)


def _blames(found: Bracket) -> list[str]:
    lines = []
    for blame, title in BLAMES.items():
        tasks = [code(f"{column}/{id}") for (column, id), given in found.blames.items() if given == blame]
        if tasks:
            named = "" if blame == "sound" else f": {listed(tasks, 10)}"
            lines.append(f"{title}: {count(len(tasks), 'task')}{named}")
    return lines


def _evidence(suspect: Suspect) -> str:
    def taker(mistake: Mistake) -> str | None:
        if not (mistake.tool and mistake.swap and mistake.took_request and mistake.wanted):
            return None
        return mistake.tool.listed_name if mistake.tool.server == suspect.server else "__".join(mistake.tool.key)

    evidence = {
        "Confused with": tasks_by(suspect.mistakes, taker),
        "Arguments that go wrong:": tasks_by(suspect.mistakes, lambda mistake: mistake.argument),
        "Invented names:": tasks_by(suspect.mistakes, lambda m: m.tried_name if m.habit == "invented_tool" else None),
        "Codes:": tasks_by(suspect.mistakes, lambda mistake: mistake.code),
    }
    facts = [f"{code(suspect.tool)} ({md(suspect.server)}) ×{suspect.failures}."]
    if suspect.suspect_tasks:
        facts.append(f"Both models fail {count(suspect.suspect_tasks, 'task')}.")
    for label, groups in evidence.items():
        if times := [f"{code(shorten(name, 64))} ×{len(rows)}" for name, rows in groups.items()]:
            facts.append(f"{label} {listed(times, 4)}.")
    return " ".join(facts)


def _defects(suspect: Suspect, card: Scorecard) -> str:
    """What lint finds in the tool, as a nested list. Hidden keywords are left to the notes on each model."""
    tools = card.plan.tools
    return "".join(
        f"\n    - {code(finding.code)}: {md(finding.fact)} {md(finding.rule.remedy)}"
        for tool in tools
        if tool.key == (suspect.server, suspect.tool)
        for finding in lint_tool(tool, tools)
        if finding.code != "hidden_keywords"
    )


def _good_enough(card: Scorecard) -> str:
    target = percent(card.project.settings.target)
    picks = {column: cheapest(card, column) for column in card.columns}
    lines = [
        f"{md(column)}: {md(pick[0].model.label)} at {percent(pick[0].pass_rate)}, {pick[1]}, {_cost(pick[0].counted)}"
        for column, pick in picks.items()
        if pick
    ]
    if not lines:
        return f"No model reaches the target of {target} on any server."
    if unmet := [md(column) for column, pick in picks.items() if not pick]:
        lines.append(f"{', '.join(unmet)}: none")
    return f"Models that reach the target of {target}:\n\n{bullets(lines)}"
