"""The "What to fix" section of SCORECARD.md."""

from collections import Counter

from scorecard.lint.tools import lint_tool
from scorecard.report.escape import bullets, code, md, section
from scorecard.report.figures import percent
from scorecard.score.blame import Blame, Bracket, Suspect, bracket, cheapest, suspects
from scorecard.score.card import Scorecard, rows_of
from scorecard.text import count, listed, shorten

MOST_SUSPECTS = 12
BLAMES: dict[Blame, str] = {
    "suspect": "**Suspect the interface** or the task (both fail)",
    "model_limit": "**Model limit, leave it** (only the lower fails)",
    "odd": "**Odd** (only the upper fails)",
    "sound": "**Sound** (both pass)",
}


def what_to_fix(card: Scorecard) -> str:
    if not any(row.status == "ok" for row in rows_of(card.matrix)):
        return ""
    found = bracket(card)
    ranked = suspects(card, found)
    lines = [
        f"{rank}. {_evidence(suspect)}{_defects(suspect, card)}"
        for rank, suspect in enumerate(ranked[:MOST_SUSPECTS], 1)
    ]
    lead = "Where the failures lie, without blame:" if found.withheld else "Suspect tools, worst first:"
    return section(
        "## What to fix",
        _reading(found),
        bullets(_blames(found)),
        lead if ranked else "No tool stands out.",
        "\n".join(lines),
        f"{count(len(ranked) - MOST_SUSPECTS, 'more tool')} failed less often." if len(ranked) > MOST_SUSPECTS else "",
        _good_enough(card),
    )


def _reading(found: Bracket) -> str:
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
            lines.append(
                f"{title}: {count(len(tasks), 'task')}" + ("" if blame == "sound" else f": {listed(tasks, 10)}")
            )
    return lines


def _evidence(suspect: Suspect) -> str:
    def tallied(counter: Counter[str]) -> str:
        ranked = sorted(counter.items(), key=lambda item: (-item[1], item[0]))
        return listed([f"{code(shorten(name, 64))} ×{times}" for name, times in ranked], 4)

    evidence = (
        ("Confused with", suspect.confused_with),
        ("Arguments that go wrong:", suspect.arguments),
        ("Invented names:", suspect.invented),
        ("Codes:", suspect.codes),
    )
    facts = " ".join(f"{label} {tallied(counter)}." for label, counter in evidence if counter)
    return f"{code(suspect.tool)} ({md(suspect.server)}), {count(len(suspect.tasks), 'task')}. {facts}"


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
        f"{md(column)}: {md(pick[0].model.label)} at {percent(pick[0].pass_rate)}, {pick[1]}"
        for column, pick in picks.items()
        if pick
    ]
    if not lines:
        return f"No model reaches the target of {target} on any server."
    if unmet := [md(column) for column, pick in picks.items() if not pick]:
        lines.append(f"{', '.join(unmet)}: none")
    return f"Models that reach the target of {target}:\n\n{bullets(lines)}"
