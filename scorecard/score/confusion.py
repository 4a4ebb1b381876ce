"""Which tool was called where another was expected."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

from scorecard.grade import gather
from scorecard.grade.route import Calls, harmless
from scorecard.score.card import Row

Swap = tuple[str | None, str | None]  # the expected tool and the called tool; None stands for no call


@dataclass(frozen=True, slots=True)
class Confusion:
    expected: list[str | None]
    called: list[str | None]
    counts: Counter[Swap]
    rows_left_out: int
    overflows: bool  # Some of the called tools have no column.

    def elsewhere(self, expected: str | None) -> int:
        """The calls of a row that went to tools without a column."""
        return sum(n for (row, column), n in self.counts.items() if row == expected and column not in self.called)


def confusion(rows: Iterable[Row], most: int) -> Confusion:
    """Keeps the `most` expected tools with the most mistakes, and up to `most` further called tools."""
    counts = _count(rows)
    mistakes: Counter[str | None] = Counter()
    for (wanted, called), number in counts.items():
        mistakes[wanted] += 0 if wanted == called else number
    expected = sorted((name for name, _ in mistakes.most_common(most)), key=_no_call_last)
    strays: Counter[str | None] = Counter()
    for (wanted, called), number in counts.items():
        if wanted in expected and called not in expected:
            strays[called] += number
    further = sorted((name for name, _ in strays.most_common(most)), key=_no_call_last)
    return Confusion(expected, expected + further, counts, len(mistakes) - len(expected), len(strays) > most)


def _count(rows: Iterable[Row]) -> Counter[Swap]:
    """Only tasks that list their expected calls take part. A call that a task allows is no mistake."""
    counts: Counter[Swap] = Counter()
    for row in rows:
        steps = (
            pair for graded in row.graded for pair in gather(row.case.task, graded.registry, graded.trial.transcript)
        )
        for check, evidence in ((check, evidence) for step, evidence in steps for check in step.checks_of(Calls)):
            made = Counter(attempt.name for attempt in evidence.attempts)
            # Among several right tools, the tool that the model chose is taken as the expected one.
            wanted = Counter(
                max(options, key=lambda one: one.tool in made).tool for options in check.as_shown(evidence)
            )
            strays = [name for name in (made - wanted).elements() if name not in harmless(evidence)]
            pairs: list[Swap] = [(name, name) for name in (wanted & made).elements()]
            pairs += zip_longest((wanted - made).elements(), strays)
            counts.update(pairs or [(None, None)])
    return counts


def _no_call_last(name: str | None) -> tuple[bool, str]:
    return name is None, name or ""
