"""Groups mistakes by the tool that they concern, and ranks the tools that blame falls on."""

from collections.abc import Iterable
from dataclasses import dataclass

from more_itertools import map_reduce

from scorecard.records.catalog import SKILLS
from scorecard.score.blame import Bracket
from scorecard.score.card import Scorecard
from scorecard.score.mistakes import Mistake, ToolKey, once_each
from scorecard.score.mistakes.reading import current_mistakes


@dataclass(frozen=True, slots=True)
class Suspect:
    """A tool, and all that went wrong on it."""

    server: str
    tool: str  # as listed
    mistakes: list[Mistake]
    failures: int
    suspect_tasks: int  # the tasks among them that both the lower and the upper model fail


def tool_concerned(mistake: Mistake) -> ToolKey | None:
    """The tool that lost the request, or else the one that was misused or left out."""
    tool = (mistake.took_request and mistake.wanted) or mistake.tool or mistake.wanted
    return tool.key if tool and tool.server != SKILLS else None


def suspects(card: Scorecard, found: Bracket) -> list[Suspect]:
    """The tools behind the suspect tasks, worst first. Where blame is withheld, every tool with a failure is one."""
    mistakes = (mistake for mistake in current_mistakes(card.rows) if not mistake.unseen)
    every = [
        Suspect(*key, own, len(once_each(mistake.row for mistake in own)), _suspect_tasks(own, found))
        for key, own in map_reduce(mistakes, tool_concerned).items()
        if key
    ]
    blamed = (suspect for suspect in every if found.withheld or suspect.suspect_tasks)
    return sorted(blamed, key=lambda s: (-s.suspect_tasks, -s.failures, s.server, s.tool))


def _suspect_tasks(mistakes: Iterable[Mistake], found: Bracket) -> int:
    cases = (mistake.row.case for mistake in mistakes if not mistake.row.case.task.scenario)
    return len({case.task.key for case in cases if found.blames.get((case.registry.name, case.id)) == "suspect"})
