"""The pages that list the failures behind a count."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from more_itertools import map_reduce

from scorecard.jsontext import hash_of
from scorecard.report.glossary import CODES
from scorecard.report.habits import Told, tell
from scorecard.score.blame import Bracket
from scorecard.score.card import Cell, Scorecard
from scorecard.score.mistakes import Swap, ToolKey, once_each, tasks_by
from scorecard.score.mistakes.confusion import Confusion, confusion
from scorecard.score.mistakes.findings import MOST_FINDINGS, find
from scorecard.score.mistakes.reading import current_mistakes
from scorecard.score.mistakes.suspects import tool_concerned
from scorecard.score.row import Row


@dataclass(frozen=True)
class Failures:
    anchor: str
    label: str  # short enough for a link
    title: str
    rows: list[Row]

    @property
    def by_model(self) -> dict[str, list[Row]]:
        return map_reduce(self.rows, lambda row: row.case.model.label)


@dataclass(frozen=True)
class ConfusionPages:
    counts: Confusion
    swaps: dict[Swap, Failures]
    extras: list[Failures]


class Lists:
    """Each mapping has its longest list first."""

    def __init__(self, card: Scorecard, found: Bracket) -> None:
        rows = [row for row in card.rows if row.status == "ok" and not row.case.control]
        self._uses = Counter(tool.listed_name for tool in card.plan.tools)
        self.pages: list[Failures] = []
        self.findings: list[tuple[Told, Failures]] = []
        for rank, finding in enumerate(find(rows)[:MOST_FINDINGS], 1):
            told = tell(finding, card, found)
            self.findings.append((told, self._add("finding", rank, "", told.pattern.replace("`", ""), finding.rows)))
        codes = {code for row in rows for code in row.codes}
        by_code = {code: once_each(row for row in rows if code in row.codes) for code in sorted(codes)}
        self.codes = {
            code: self._add("code", code, code, f"{code}: the model {CODES.get(code, 'failed')}", some)
            for code, some in sorted(by_code.items(), key=lambda group: -len(group[1]))
        }
        self.tools = {
            key: self._add("tool", self.name(key), self.name(key), f"Failures on {self.name(key)}", some)
            for key, some in tasks_by(current_mistakes(rows), tool_concerned).items()
        }
        self.everywhere = self._confusion(rows)
        self.in_cell = {cell.key: self._confusion(list(cell.rows), cell) for cell in card.matrix if cell.status == "ok"}

    def name(self, key: ToolKey) -> str:
        """A tool's own name, after its server's where several servers have a tool of that name."""
        server, name = key
        return f"{server}__{name}" if server and self._uses[name] > 1 else name

    def _confusion(self, rows: list[Row], cell: Cell | None = None) -> ConfusionPages:
        """A cell gets pages of its own, so that each of its counts opens a list of that length."""
        counts, swaps = confusion(rows), {}
        for swap, some in counts.swaps.items():
            names = [self.name(key) if key else None for key in swap]
            wanted, called = (name or "no call" for name in names)
            title = f"Expected {wanted}, got {called}"
            swaps[swap] = self._add("swap", tuple(names), f"{wanted} → {called}", title, some, cell)
        extras = [
            self._add("extra", self.name(key), self.name(key), f"An extra call to {self.name(key)}", some, cell)
            for key, some in counts.extras.items()
        ]
        return ConfusionPages(counts, swaps, extras)

    def _add(
        self, kind: str, key: Hashable, label: str, title: str, rows: list[Row], cell: Cell | None = None
    ) -> Failures:
        if cell:
            key, title = (key, str(cell.key)), f"{title} in {cell.name}"
        self.pages.append(Failures(f"{kind}-{hash_of(key)}", label, title, rows))
        return self.pages[-1]
