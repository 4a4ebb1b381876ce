"""A list of findings, as SCORECARD.md and AGENTIC.md both show it, and as JSON."""

from collections.abc import Sequence
from typing import Any

from more_itertools import map_reduce

from scorecard.records.trial import FORMAT
from scorecard.report.escape import folded, md, page, prose, unfolded_words
from scorecard.report.habits import Told, tell
from scorecard.score.blame import Bracket, bracket
from scorecard.score.card import Scorecard
from scorecard.score.mistakes.findings import MOST_FINDINGS, Finding, Owner
from scorecard.text import count

TITLE = "## What to fix"
OWNERS: dict[Owner, str] = {"server": "For the server's author", "model": "For whoever runs the model"}
MOST_WORDS = 600  # of a report, outside its folds
FEWEST_UNFOLDED, MOST_FOLDED = 3, 25
_MARKER_WORDS = 15  # for the line that follows the generated text


def by_owner(told: Sequence[Told]) -> list[tuple[str, list[Told]]]:
    """The findings under the title of whoever can mend them. The group with the first finding comes first."""
    return list(map_reduce(told, lambda one: OWNERS[one.owner]).items())


def room_beside(*blocks: str) -> int:
    """The words that a report with these blocks has left."""
    return MOST_WORDS - _MARKER_WORDS - unfolded_words(page(*blocks))


def findings_list(findings: Sequence[Finding], card: Scorecard, found: Bracket, room: int) -> str:
    """The first findings that fit `room` words, and a fold with the rest."""
    told = [tell(finding, card, found) for finding in findings[: MOST_FINDINGS + MOST_FOLDED]]
    beyond = f"`scorecard show --findings` has {len(findings) - len(told):,} more." if findings[len(told) :] else ""

    def showing(number: int) -> str:
        rest = folded(count(len(findings) - number, "more finding"), *_lists(told[number:]), beyond)
        return page(*_lists(told[:number]), rest).rstrip("\n")

    fitting = (
        number for number in range(MOST_FINDINGS, FEWEST_UNFOLDED, -1) if unfolded_words(showing(number)) <= room
    )
    return showing(next(fitting, FEWEST_UNFOLDED))


def _lists(told: Sequence[Told]) -> list[str]:
    return [
        f"{title}:\n\n" + "\n".join(_item(rank, one) for rank, one in enumerate(group, 1))
        for title, group in by_owner(told)
    ]


def _item(rank: int, told: Told) -> str:
    return (
        f"{rank}. **{prose(told.pattern)}** {md(told.cost)}\n"
        f"    - Asked {md(told.request)}, it {md(told.deed)}.\n"
        f"    - {prose(f'{told.advice}.')} {prose(f'Try `{told.command}`.')}"
    )


def findings_json(findings: Sequence[Finding], card: Scorecard) -> dict[str, Any]:
    found = bracket(card)
    return {"format": FORMAT, "findings": [_as_json(finding, tell(finding, card, found)) for finding in findings]}


def _as_json(finding: Finding, told: Told) -> dict[str, Any]:
    entry = {
        "key": told.key,
        "habit": finding.habit,
        "owner": told.owner,
        "pattern": told.pattern,
        "tasks": {model.tag: [row.case.id for row in finding.of(model).rows] for model, _ in finding.costs},
        "advice": told.advice,
        "command": told.command,
    }
    replay = told.replay
    return entry | ({"edit": replay.edit, "mends": len(replay.mends), "breaks": len(replay.breaks)} if replay else {})
