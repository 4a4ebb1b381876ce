"""Which tool was called where another was expected."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

from scorecard.grade.calls import names
from scorecard.score.card import Row

Pair = tuple[str | None, str | None]  # expected and called; None is no call


@dataclass(frozen=True, slots=True)
class Confusion:
    expected: list[str | None]
    called: list[str | None]
    counts: Counter[Pair]
    rows_left_out: int
    overflows: bool  # some called tools have no column

    def elsewhere(self, expected: str | None) -> int:
        """The calls of a row that went to tools without a column."""
        return sum(n for (row, column), n in self.counts.items() if row == expected and column not in self.called)


def confusion(rows: Iterable[Row], most: int) -> Confusion:
    """Keeps the `most` expected tools with the most mistakes, and as many further columns."""
    counts = _count(rows)
    mistakes: Counter[str | None] = Counter()
    for (wanted, called), number in counts.items():
        mistakes[wanted] += number * (wanted != called)
    expected = sorted((name for name, _ in mistakes.most_common(most)), key=_no_call_last)
    strays: Counter[str | None] = Counter()
    for (wanted, called), number in counts.items():
        if wanted in expected and called not in expected:
            strays[called] += number
    further = sorted((name for name, _ in strays.most_common(most)), key=_no_call_last)
    return Confusion(expected, expected + further, counts, len(mistakes) - len(expected), len(strays) > most)


def _count(rows: Iterable[Row]) -> Counter[Pair]:
    """Only tasks that say which calls they expect take part, and calls that they allow are no mistakes."""
    counts: Counter[Pair] = Counter()
    for row in rows:
        task = row.case.task
        for graded in row.graded if task.calls is not None else ():
            wanted = Counter(min(names([c.tool], task, graded.registry), default=c.tool) for c in task.calls or ())
            made = Counter(call.name for call in graded.trial.transcript.calls)
            harmless = names((*task.allow_tools, *task.required_tools), task, graded.registry)
            strays = [name for name in (made - wanted).elements() if name not in harmless]
            pairs: list[Pair] = [(name, name) for name in (wanted & made).elements()]
            pairs += zip_longest((wanted - made).elements(), strays)
            counts.update(pairs or [(None, None)])
    return counts


def _no_call_last(name: str | None) -> tuple[bool, str]:
    return name is None, name or ""
