"""The tools and servers that take the requests of others in a joined column, and what turning each off would bring."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from more_itertools import map_reduce

from scorecard.commands.fit.rules.single_edits import TAKING_REQUESTS
from scorecard.commands.fit.subject import Edits
from scorecard.plan.cases import Case
from scorecard.score.mistakes import Mistake
from scorecard.score.mistakes.reading import mistakes_of
from scorecard.score.row import Row
from scorecard.score.statistics import mean

MOST_COMPETITORS = 4
FEWEST_TAKEN = 2


@dataclass(frozen=True)
class CompetingTool:
    server: str
    tool: str | None  # None for the whole server
    edits: Edits  # the edits that turn it off
    takes: int  # the requests of others that it got

    @property
    def name(self) -> str:
        return f"{self.server}__{self.tool}" if self.tool else f"the server {self.server}"


@dataclass(frozen=True)
class TurnOff:
    competitor: CompetingTool
    before: float  # the rate with it, on the tasks that can do without it
    after: float
    compared: int
    lost: list[str]  # the tasks that need it
    tokens: int | None  # what each request saves, as the engine counts

    @property
    def gain(self) -> float:
        return self.after - self.before


def competitors(rows: Sequence[Row]) -> list[CompetingTool]:
    """The tools that take the most requests. A server is named too if several of its tools take from other servers."""
    taken = [m for row in rows for m in mistakes_of(row) if m.habit in TAKING_REQUESTS and m.tool]
    by_tool = map_reduce(taken, attrgetter("tool.key"))
    found = [CompetingTool(key[0], key[1], {(*key, "hide"): True}, _tasks(own)) for key, own in by_tool.items()]
    from_others = [m for m in taken if m.tool and m.tool.server != m.row.case.task.home]
    for server, own in map_reduce(from_others, attrgetter("tool.server")).items():
        if len({mistake.called for mistake in own}) > 1:
            edits: Edits = {(*t.key, "hide"): True for t in rows[0].case.registry.tools if t.server == server}
            found.append(CompetingTool(server, None, edits, _tasks(own)))
    return sorted((t for t in found if t.takes >= FEWEST_TAKEN), key=lambda tool: -tool.takes)[:MOST_COMPETITORS]


def measure_gain(tool: CompetingTool, today: Sequence[Row], without: Sequence[Row], cases: Sequence[Case]) -> TurnOff:
    """`cases` are those of both halves, with the tool turned off."""
    pairs = [(before, after) for before, after in zip(today, without, strict=True) if not after.case.hidden_tool]
    before, after = (mean(pair[side].proven_rate for pair in pairs) or 0 for side in (0, 1))
    sizes = [(_first_prompt(before), _first_prompt(after)) for before, after in zip(today, without, strict=True)]
    saved = mean(was - now for was, now in sizes if was and now)
    lost = list(dict.fromkeys(case.id for case in cases if case.hidden_tool))
    compared = len({row.case.id for row, _ in pairs})
    return TurnOff(tool, before, after, compared, lost, None if saved is None else round(saved))


def _tasks(mistakes: Sequence[Mistake]) -> int:
    return len({mistake.row.case.id for mistake in mistakes})


def _first_prompt(row: Row) -> int | None:
    return next((turn.usage.prompt for trial in row.trials for turn in trial.transcript.turns), None)
