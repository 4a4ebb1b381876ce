"""The pages that list the failures behind a count, across models and columns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from more_itertools import map_reduce, unique_everseen

from scorecard.jsontext import hash_of
from scorecard.report.glossary import CODES
from scorecard.report.habits import Told, tell
from scorecard.score.blame import Bracket
from scorecard.score.card import Scorecard, rows_of
from scorecard.score.mistakes.confusion import confusion
from scorecard.score.mistakes.findings import find
from scorecard.score.row import Row

MOST_FINDINGS = 5


@dataclass(frozen=True)
class Failures:
    anchor: str
    label: str  # short enough for a link
    title: str
    rows: list[Row]

    @property
    def by_cell(self) -> dict[tuple[str, str], list[Row]]:
        return map_reduce(self.rows, lambda row: (row.case.model.label, row.case.registry.name))


class Lists:
    """Each mapping has its longest list first."""

    def __init__(self, card: Scorecard, found: Bracket) -> None:
        rows = [row for row in rows_of([*card.matrix, *card.scenarios]) if row.status == "ok"]
        failing, confused = [row for row in rows if row.misses], confusion(rows)
        self.pages: list[Failures] = []
        self.findings: list[tuple[Told, Failures]] = []
        for rank, finding in enumerate(find(rows)[:MOST_FINDINGS], 1):
            told, behind = (
                tell(finding, card, found),
                unique_everseen((mistake.row for mistake in finding.mistakes), key=id),
            )
            self.findings.append((told, self._add("finding", rank, "", told.pattern.replace("`", ""), list(behind))))
        self.codes = {
            code: self._add("code", code, code, f"{code}: the model {CODES.get(code, 'failed')}", some)
            for code, some in _ranked([(code, row) for row in failing for code in row.codes])
        }
        self.tools = {
            name: self._add("tool", name, name, f"Failures that needed or called {name}", some)
            for name, some in _ranked([(name, row) for row in failing for name in _tools_of(row)])
        }
        self.swaps = {}
        for swap in confused.mistakes:
            wanted, called = ("no call" if name is None else name or "(unnamed)" for name in swap)
            title = f"Expected {wanted}, got {called}"
            self.swaps[swap] = self._add("swap", swap, f"{wanted} → {called}", title, confused.swaps[swap])
        self.extras = {
            name: self._add("extra", name, name, f"An extra call to {name}", some)
            for name, some in confused.extras.items()
        }

    def _add(self, kind: str, key: Hashable, label: str, title: str, rows: list[Row]) -> Failures:
        self.pages.append(Failures(f"{kind}-{hash_of(key)}", label, title, rows))
        return self.pages[-1]


def _ranked(entries: Sequence[tuple[str, Row]]) -> list[tuple[str, list[Row]]]:
    groups = map_reduce(entries, lambda entry: entry[0], lambda entry: entry[1])
    return sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))


def _tools_of(row: Row) -> list[str]:
    needed = [tool.name for tool in row.case.tools(*row.case.task.needed_tools)]
    return list(dict.fromkeys([*needed, *(name for miss in row.misses for name in (miss.tool, miss.called) if name)]))
