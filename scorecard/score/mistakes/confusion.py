"""Which tool was called where another was expected. Only steps that list their calls take part."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from more_itertools import map_reduce

from scorecard.grade.route import Calls
from scorecard.score.mistakes import Mistake, Swap, ToolKey, once_each, tasks_by
from scorecard.score.mistakes.reading import current_mistakes
from scorecard.score.row import Row


@dataclass(frozen=True, slots=True)
class Confusion:
    swaps: dict[Swap, list[Row]]  # The worst come first.
    extras: dict[ToolKey, list[Row]]  # calls beyond those that were expected
    right: dict[ToolKey | None, list[Row]]  # by expected tool: the tasks that always got it

    @property
    def expected(self) -> list[ToolKey | None]:
        """Every expected tool, those with the most mistakes first."""
        wrong = Counter(wanted for (wanted, _), rows in self.swaps.items() for _ in rows)
        return sorted({*wrong, *self.right}, key=lambda key: (-wrong[key], str(key)))

    @property
    def called(self) -> list[ToolKey | None]:
        """What was called by mistake, in the order of the worst mistakes."""
        return list(dict.fromkeys(called for _, called in self.swaps))

    def tasks_with(self, wanted: ToolKey | None, called: Iterable[ToolKey | None]) -> list[Row]:
        """The tasks that got any of these in place of `wanted`."""
        return once_each(row for key in called for row in self.swaps.get((wanted, key), ()))


def confusion(rows: list[Row]) -> Confusion:
    mistakes = current_mistakes(rows)
    missed = {(m.row.case, m.wanted and m.wanted.key) for m in mistakes if m.swap or m.habit == "unreadable_call"}
    got = ((key, row) for row in rows for key in set(_expected(row)) if (row.case, key) not in missed)
    right = map_reduce(got, lambda entry: entry[0], lambda entry: entry[1])
    return Confusion(tasks_by(mistakes, lambda mistake: mistake.swap), tasks_by(mistakes, _extra), right)


def _extra(mistake: Mistake) -> ToolKey | None:
    return mistake.called if mistake.habit in ("extra_call", "invented_tool") and not mistake.took_request else None


def _expected(row: Row) -> Iterator[ToolKey | None]:
    """Mistakes are read up to the first step that went wrong, so later steps are left out here too."""
    last = min((miss.step for miss in row.misses if miss.step), default=None)
    for check in (check for step in row.case.task.steps[:last] for check in step.checks_of(Calls)):
        yield from (tool.key for call in check.calls for tool in row.case.tools(call.tool)[:1])
        if not check.calls:
            yield None
