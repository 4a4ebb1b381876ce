"""Which tool was called where another was expected. The unit is the task, however often it made a mistake."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from scorecard.grade import gather
from scorecard.grade.route import Calls, harmless
from scorecard.score.row import Row

Swap = tuple[str | None, str | None]  # the expected tool and the called tool; None stands for no call


@dataclass(frozen=True, slots=True)
class Confusion:
    swaps: dict[Swap, list[Row]] = field(default_factory=dict)  # A tool that is paired with itself was rightly called.
    extras: dict[str, list[Row]] = field(default_factory=dict)  # by tool: calls beyond those that were expected

    @property
    def mistakes(self) -> list[Swap]:
        """The worst come first."""
        wrong = (swap for swap in self.swaps if swap[0] != swap[1])
        return sorted(wrong, key=lambda swap: (-len(self.swaps[swap]), swap[1] is None, str(swap)))

    @property
    def expected(self) -> list[str | None]:
        """Every expected tool, those with the most mistakes first."""
        wrong = Counter(wanted for wanted, called in self.mistakes for _ in self.swaps[wanted, called])
        return sorted({wanted for wanted, _ in self.swaps}, key=lambda name: (-wrong[name], name is None, name))

    @property
    def called(self) -> list[str | None]:
        """What was called by mistake, in the order of the worst mistakes."""
        return list(dict.fromkeys(called for _, called in self.mistakes))

    def tasks_with(self, wanted: str | None, called: Iterable[str | None]) -> int:
        """The tasks that got any of these in place of `wanted`."""
        return len({id(row) for name in called if name != wanted for row in self.swaps.get((wanted, name), ())})


def confusion(rows: Iterable[Row]) -> Confusion:
    found = Confusion()
    for row in rows:
        for swap, is_extra in dict.fromkeys(_swaps(row)):
            (found.extras.setdefault(swap[1] or "", []) if is_extra else found.swaps.setdefault(swap, [])).append(row)
    return found


def _swaps(row: Row) -> Iterator[tuple[Swap, bool]]:
    """Only tasks that list their expected calls take part. A call that a task allows is no mistake."""
    steps = (pair for graded in row.graded for pair in gather(row.case.task, graded.registry, graded.trial.transcript))
    for check, evidence in ((check, evidence) for step, evidence in steps for check in step.checks_of(Calls)):
        made = Counter(attempt.name for attempt in evidence.attempts)
        # Among several right tools, the tool that the model chose is taken as the expected one.
        wanted = Counter(max(options, key=lambda one: one.tool in made).tool for options in check.as_shown(evidence))
        strays = [name for name in (made - wanted).elements() if name not in harmless(evidence)]
        pairs: list[Swap] = [(name, name) for name in (wanted & made).elements()]
        pairs += zip_longest((wanted - made).elements(), strays)
        for position, pair in enumerate(pairs or [(None, None)]):
            yield pair, position > 0 and pair[0] is None
